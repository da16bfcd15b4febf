package pytorch

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/spelling"
)

// A step is one step of one file.
type step struct {
	interval
	file, event int64 // The event is known only for the user's own steps.
	number      int64
	rank        *int64
}

// findSteps lists the profiler's steps, or else the events that match glob:
// the outermost ones, numbered from 0 in each file.
func (t *trace) findSteps(ctx context.Context, glob string) error {
	if glob == "" {
		for _, f := range t.files {
			for _, s := range f.Steps {
				t.steps = append(t.steps, step{interval: interval{s.Start + f.base, s.End + f.base}, file: f.index, number: s.Number, rank: s.Rank})
			}
		}
		return nil
	}
	matching := t.names.ids(func(n *name) bool { return n.types&enclosingTypes != 0 && source.MatchGlob(glob, n.text) })
	if len(matching) == 0 {
		problem := source.NewProblem(codeNoStepMatch, "steps", "no operator, annotation or frame of %s matches %q, so it has no steps", t.path, glob)
		if nearest, ok := spelling.Nearest(glob, schema.Values(t.nameChoices(enclosingTypes))); ok {
			problem = problem.WithHint("did you mean %q?", nearest)
		}
		t.warn(problem)
	}
	var rows [][]any
	err := t.store.Each(ctx, store.Q("SELECT file, event, start, start + duration FROM ? WHERE ? AND ? AND duration > 0 ORDER BY file, start, duration DESC, type, event",
		t.events(t.files), among("name", matching), enclosingTypes.test("type")), func(row []any) error {
		s := step{interval: interval{integer(row[2]), integer(row[3])}, file: integer(row[0]), event: integer(row[1])}
		if last := len(t.steps) - 1; last >= 0 && t.steps[last].file == s.file {
			if s.start < t.steps[last].end {
				return nil
			}
			s.number = t.steps[last].number + 1
		}
		s.rank = t.files[s.file].Rank
		t.steps, rows = append(t.steps, s), append(rows, s.row())
		return nil
	})
	if err == nil {
		t.customSteps, err = t.store.Load(ctx, customStepColumns, rows)
	}
	return err
}

var customStepColumns = integers("file", "event", "start", "finish", "step")

func (s step) row() []any { return []any{s.file, s.event, s.start, s.end, pack(s.number)} }

// stepNumbers returns the distinct numbers of some steps, in order.
func stepNumbers(steps []step) []int64 {
	numbers := make([]int64, len(steps))
	for i, s := range steps {
		numbers[i] = s.number
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// stepsInScope counts the distinct steps that the question's rank, step and window admit.
func (q *question) stepsInScope() int64 {
	return int64(len(stepNumbers(slices.DeleteFunc(slices.Clone(q.trace.steps), func(s step) bool {
		return !q.admits("step", &s.number) || s.rank != nil && !q.admits("rank", s.rank) || q.window != nil && !s.overlaps(*q.window)
	}))))
}

// stepPositions returns a function that names a step by its place in the trace, as a baseline needs.
func (t *trace) stepPositions() func(packed int64) string {
	numbers := stepNumbers(t.steps)
	return func(packed int64) string {
		if at, found := slices.BinarySearch(numbers, integer(unpack(packed))); found && packed != 0 {
			return "#" + label(int64(at))
		}
		return label(unpack(packed))
	}
}

// enclosingTypes are the events that work can be said to be under.
var enclosingTypes = typesOf(kineto.Step, kineto.Annotation, kineto.Operator, kineto.Python)
