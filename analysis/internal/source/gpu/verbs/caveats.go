package verbs

import (
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file says where an answer is right, but could be taken for more than the capture shows.

var (
	codeAxisWithoutOperators = Codes.Add(diagnostics.Warning, "gpu.operators-not-recorded", "The query groups by operator or phase, and the trace has no operators.",
		"It has launch calls, so device work is tied to the host, but all of it falls into one row. The hint says how to record the operators. "+
			"Without them, group by `annotation` or by `class`.")
	codeNoElementTypes = Codes.Add(diagnostics.Warning, "gpu.element-types-not-recorded", "The trace has the operators' shapes, but not their element types.",
		"`roofline` can count FLOPs from shapes alone. Bytes, the peak that applies and so the efficiency need the types too, and are absent. "+
			"Nsight Systems never has them: capture with `torch.profiler`.")
	codeTimeBetweenSteps = Codes.Add(diagnostics.Warning, "gpu.time-between-steps", "Most of the time lies between the steps, and is not analysed.",
		"`critical-path`, `what-if` and `advise` look only inside the steps. A range in the body of `for batch in loader` leaves out the wait for "+
			"the loader, which may be the largest cost. Ask again without `steps`, or open the range before the batch is fetched. "+
			"For a server that was idle between requests, leaving that time out is right.")
)

// addCaveats adds what any verb's answer must say of the way in which the trace was recorded.
func (q *boundQuery) addCaveats(rel *relation.Relation) {
	for _, axis := range []string{"op", "phase"} {
		if q.groupsBy(axis) && !q.trace.HasOperatorEvents() {
			rel.Warnings = append(rel.Warnings, source.NewProblem(codeAxisWithoutOperators, "", "`group-by: %s` needs operators, and the trace has none: capture with %s",
				axis, q.trace.HowToCapture(tables.OperatorsOption)).Note)
			break
		}
	}
	showsRanks := slices.ContainsFunc(rel.Columns, func(c relation.Column) bool { return c.Name == rankColumn.Name })
	if q.trace.RanksAreNumbered() && (showsRanks || q.groupsBy("rank") || q.filter.Rank.Present()) {
		rel.Remarks = append(rel.Remarks, numberedRanks(q.trace))
	}
}

// numberedRanks says which process each rank is.
func numberedRanks(t *trace.Trace) string {
	pids := map[int64]int64{}
	for pid, ranks := range t.RanksByPID() {
		for _, rank := range ranks {
			if rank.Present() {
				pids[rank.Value()] = max(pids[rank.Value()], pid)
			}
		}
	}
	var processes []string
	for _, rank := range slices.Sorted(maps.Keys(pids)) {
		processes = append(processes, fmt.Sprintf("rank %d is pid %d", rank, pids[rank]))
	}
	return "The trace records no ranks, so its processes are numbered by file, device and pid: " + human.List(processes) + "."
}

// warnOfTimeBetweenSteps returns a warning if the windows that were analysed, whose lengths have this sum, are under half
// of the time from each rank's first step to its last.
func (q *boundQuery) warnOfTimeBetweenSteps(windows int64) []result.Note {
	if !q.trace.HasCustomSteps() || q.filter.Step.Present() {
		return nil
	}
	type owner struct {
		file *trace.File
		rank tables.Packed
	}
	spans := map[owner]interval.Interval{}
	for _, s := range q.trace.Steps {
		if key := (owner{s.File, s.Rank}); q.filter.AdmitsRank(s.Rank) {
			span, known := spans[key]
			if !known {
				span = s.Interval
			}
			spans[key] = interval.Interval{Start: min(span.Start, s.Start), End: max(span.End, s.End)}
		}
	}
	var whole int64
	for _, span := range spans {
		whole += span.Length()
	}
	if windows >= whole/2 {
		return nil
	}
	return []result.Note{source.NewProblem(codeTimeBetweenSteps, "", "the steps are only %s of the time from the first to the last, and what lies between them is not analysed",
		human.Percent(100*float64(windows)/float64(whole))).WithHint("data loading often lies there: ask `advise` of the same trace without `steps`").Note}
}

// warnOfNoElementTypes returns a warning if no operator has the types of its inputs.
func (q *boundQuery) warnOfNoElementTypes() []result.Note {
	signatures, _ := q.trace.Signatures() // The verb has read them already.
	for _, signature := range signatures {
		if signature[tables.ArgTypes] != "" {
			return nil
		}
	}
	return []result.Note{source.NewProblem(codeNoElementTypes, "", "bytes and efficiency need the operators' element types, and the trace has none: capture with %s",
		q.trace.HowToCapture(tables.ElementTypesOption)).Note}
}
