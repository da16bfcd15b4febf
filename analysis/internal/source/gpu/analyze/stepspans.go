package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A StepSpan is the time from a step's start on the host until both it and all the work that it launched have ended.
type StepSpan struct {
	interval.Interval
	Number  int64
	HasWork bool // It launched device work.
	Whole   bool // See trace.Step.
}

// StepSpans returns the spans of the steps of the filter's rank, or of all ranks together, in order of their number.
// The spans are on the shared clock.
func StepSpans(ctx context.Context, t *trace.Trace, filter trace.Filter, clocks Clocks) ([]StepSpan, error) {
	spans := map[int64]StepSpan{}
	cover := func(shift, number int64, part interval.Interval, isWork, isWhole bool) {
		part.Start, part.End = part.Start+shift, part.End+shift
		if known, ok := spans[number]; ok {
			part.Start, part.End = min(part.Start, known.Start), max(part.End, known.End)
			isWork, isWhole = isWork || known.HasWork, isWhole || known.Whole
		}
		spans[number] = StepSpan{part, number, isWork, isWhole}
	}
	files := t.FilesOf(filter)
	for _, step := range t.Steps {
		if slices.Contains(files, step.File) && (!step.Rank.Present() || filter.AdmitsRank(step.Rank)) {
			cover(clocks.Offset(step.File, step.Rank), step.Number, step.Interval, false, step.Whole)
		}
	}
	var file, device int64
	var step tables.Packed
	var work interval.Interval
	err := t.Store.Scan(ctx, relation.Q("SELECT file, device_index, step, min(start), max(start + duration) FROM ? WHERE step != 0 GROUP BY ALL", t.Work(files)),
		[]any{&file, &device, &step, &work.Start, &work.End}, func() error {
			if on := t.WorkDevice(file, device); filter.AdmitsDevice(on.Device) {
				cover(clocks.Offset(on.File, on.Rank), step.Value(), work, true, true)
			}
			return nil
		})
	return slices.SortedFunc(maps.Values(spans), func(a, b StepSpan) int { return cmp.Compare(a.Number, b.Number) }), err
}

// TypicalStep returns the step of median length. While it has a choice, it passes over the steps that are empty or launch nothing,
// the first, which warms up, and the last, which the end of the recording may have cut.
func TypicalStep(steps []StepSpan) (StepSpan, bool) {
	if len(steps) == 0 {
		return StepSpan{}, false
	}
	steps = slices.Clone(steps)
	for _, suits := range []func(StepSpan) bool{func(s StepSpan) bool { return s.Whole }, func(s StepSpan) bool { return s.HasWork }} {
		if slices.ContainsFunc(steps, suits) {
			steps = slices.DeleteFunc(steps, func(s StepSpan) bool { return !suits(s) })
		}
	}
	if len(steps) > 1 {
		steps = steps[1:]
	}
	if len(steps) > 1 {
		steps = steps[:len(steps)-1]
	}
	slices.SortStableFunc(steps, func(a, b StepSpan) int { return cmp.Compare(a.Length(), b.Length()) })
	return steps[len(steps)/2], true
}
