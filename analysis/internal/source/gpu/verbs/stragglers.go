package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var stragglerFields = relation.Fields[*analyze.Straggler]{
	relation.Of(keyColumn, func(r *analyze.Straggler) any { return "stragglers|rank:" + r.Rank.String() }),
	relation.Of(rankColumn, func(r *analyze.Straggler) any { return r.Rank.Cell() }),
	relation.Of(relation.Col("late_count", result.Number, "The collectives in which other ranks waited for it.").Summed(),
		func(r *analyze.Straggler) any { return r.Late }),
	relation.Of(relation.Col("matched_count", result.Number, "The collectives in which it could be compared with other ranks.").Summed(),
		func(r *analyze.Straggler) any { return r.Matched }),
	relation.Of(relation.Col("wait_ns", result.Duration, "The time that it spent waiting in them.").Summed(),
		func(r *analyze.Straggler) any { return r.Wait }),
	relation.Of(relation.Col("caused_wait_ns", result.Duration, "The time that the other ranks waited for it, summed over them.").Summed(),
		func(r *analyze.Straggler) any { return r.CausedWait }),
	relation.Of(relation.Col("before_recording_ns", result.Duration, "The part of that from before its own recording began. Absent if there is none.").Summed(),
		func(r *analyze.Straggler) any { return orNil(r.BeforeRecording) }),
	relation.Of(relation.Col("suspect", result.Text, "The operator or annotation whose self time most exceeds the other ranks' median, "+
		"if by at least a quarter of what another rank waited for this one."),
		func(r *analyze.Straggler) any { return orNil(r.Suspect.Name) }),
	relation.Of(relation.Col("suspect_excess_ns", result.Duration, "By how much.").Summed(),
		func(r *analyze.Straggler) any { return orNil(r.Suspect.Excess) }),
	relation.Of(relation.Col("held_up_by", result.ID, "For a rank that is late only because it waited in another group, the rank with which that began."),
		func(r *analyze.Straggler) any { return r.HeldUpBy.Cell() }),
	relation.Of(relation.Col("clock_offset_ns", result.Duration, "What was added to its times to put them on the lowest rank's clock. Absent if the clocks agree.").Detailed(),
		func(r *analyze.Straggler) any { return orNil(r.ClockOffset) }),
}

var codeLateRecording = Codes.Add(diagnostics.Warning, "gpu.late-recording", "Some of the waiting for a rank is from before that rank's recording began.",
	"Starting the profiler takes from milliseconds to seconds, and not equally long on every rank. The ranks that are ready first "+
		"then wait in their first collective, which says nothing of the job. `before_recording_ns` is that part of `caused_wait_ns`. "+
		"Ask about a later `step`, give the schedule a `warmup` step, or call `torch.distributed.barrier()` once the profiler has started.")

func stragglersVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Rows are by rank in any case.", Choices: []schema.Choice{{Value: "rank", Doc: "The rank."}}}
	return verb{
		Verb: source.Verb{
			Name: "stragglers", Doc: "Finds the ranks that the others wait for, and what they were doing.", Limit: 100,
			Fields: slices.Concat([]schema.Field{stepField, groupBy}, rankFields),
		},
		shapes: [][]relation.Column{stragglerFields.Columns()},
		check: func(q *boundQuery) {
			if q.checkAxes(groupBy); q.trace != nil && !q.trace.MultiRank() {
				q.report(source.NewProblem(codeNoCollectives, "", "stragglers compares ranks, and the trace has only one: "+
					"export a trace on every rank, for the same steps, and name their folder"))
			}
		},
		plan: planStragglers,
		headline: func(q *boundQuery, table *result.Table) string {
			top := largest(table, "caused_wait_ns")
			if table.Cell(top, "late_count") == int64(0) && table.Matched > 1 {
				return "no rank is late"
			}
			late := fmt.Sprintf("rank %s late %s/%s", label(table.Cell(top, "rank")),
				human.Count(human.Float(table.Cell(top, "late_count"))), human.Count(human.Float(table.Cell(top, "matched_count"))))
			if 2*human.Float(table.Cell(top, "before_recording_ns")) > human.Float(table.Cell(top, "caused_wait_ns")) {
				return human.Join(late, "began recording late")
			}
			if origin := table.Cell(top, "held_up_by"); origin != nil {
				return human.Join(late, "held up by rank "+label(origin))
			}
			return q.finding(late, text(table.Cell(top, "suspect")), "")
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			args := q.carried("step")
			args["rank"], args["type"], args["sort"] = table.Cell(row, "rank"), []string{"cpu-op", "annotation"}, []string{"self:desc"}
			return source.Starter{Name: "in-rank-" + label(args["rank"]), Verb: "stats", Args: args}, true
		},
	}
}

func planStragglers(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	found, err := analyze.Stragglers(ctx, q.trace, q.filter)
	if err != nil {
		return relation.Relation{}, err
	}
	if found.Matched == 0 && !q.filter.Step.Present() {
		return relation.Relation{}, source.NewProblem(codeNoCollectives, "", "no collective can be matched across the ranks (%d are unmatched): "+
			"capture the same steps on every rank, with %s", found.Unmatched, q.trace.HowToCapture(tables.DeviceOption))
	}
	rel := answer(q, stragglerFields, found.Ranks, "caused_wait_ns")
	rel.Identity = relation.Ident(keyColumn.Name)
	rel.Auxiliary = struct {
		Matched      int64   `json:"matched"`
		Unmatched    int64   `json:"unmatched"`
		MissingRanks []int64 `json:"missing_ranks"`
	}{found.Matched, found.Unmatched, append([]int64{}, found.MissingRanks...)}
	if found.Matched > 0 && found.Unmatched > 0 {
		rel.Warnings = append(rel.Warnings, source.NewProblem(codeUnmatched, "", "left out %s without a match on another rank; %d matched",
			human.Plural(found.Unmatched, "collective event"), found.Matched).Note)
	}
	if found.Matched > 0 && len(found.MissingRanks) > 0 {
		rel.Warnings = append(rel.Warnings, source.NewProblem(codeUnmatched, "", "the comparison lacks %s (%s), and the latest may be among them",
			human.Plural(len(found.MissingRanks), "rank"), human.List(found.MissingRanks)).Note)
	}
	rel.Warnings = append(rel.Warnings, lateRecordings(found.Ranks)...)
	return rel, nil
}

// lateRecordings warns if waiting for a profiler to start is at least 1% of all the waiting.
func lateRecordings(ranks []*analyze.Straggler) []result.Note {
	var caused, early int64
	for _, r := range ranks {
		caused, early = caused+r.CausedWait, early+r.BeforeRecording
	}
	if early == 0 || 100*early < caused {
		return nil
	}
	most := slices.MaxFunc(ranks, func(a, b *analyze.Straggler) int { return cmp.Compare(a.BeforeRecording, b.BeforeRecording) })
	return []result.Note{source.NewProblem(codeLateRecording, "", "%s of the %s that others waited for rank %s is from before its recording began",
		human.Duration(most.BeforeRecording), human.Duration(most.CausedWait), most.Rank).
		WithHint("it may only have started its profiler later; ask about a later `step`").Note}
}
