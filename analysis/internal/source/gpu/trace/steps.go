package trace

import (
	"context"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/internal/spelling"
)

// A Step is one step of one file.
type Step struct {
	interval.Interval
	File   *File
	Number int64
	Rank   tables.Packed

	name  string // Known only for the profiler's own steps.
	event int64  // Known only for the user's.
}

// HasCustomSteps reports whether the user named the events that stand in for steps.
func (t *Trace) HasCustomSteps() bool { return t.customSteps != nil }

// findSteps lists the profiler's steps, or else the events that match glob.
func (t *Trace) findSteps(ctx context.Context, glob string) error {
	if glob != "" {
		return t.findCustomSteps(ctx, glob)
	}
	for _, f := range t.Files {
		for _, s := range f.Steps {
			span := interval.Interval{Start: s.Start + f.base, End: s.End + f.base}
			t.Steps = append(t.Steps, Step{Interval: span, File: f, Number: s.Number, Rank: s.Rank, name: s.Name})
		}
	}
	return nil
}

// findCustomSteps lists the outermost events that match glob, numbered from 0 in each file.
func (t *Trace) findCustomSteps(ctx context.Context, glob string) error {
	matching := t.Names.IDs(func(n *Name) bool { return n.Types&EnclosingTypes != 0 && source.MatchGlob(glob, n.Text) })
	if len(matching) == 0 {
		t.warnOfUnmatchedSteps(glob)
	}
	var s Step
	var file int64
	err := t.Store.Scan(ctx, relation.Q(`SELECT file, event, start, start + duration FROM ? WHERE ? AND ? AND duration > 0
		ORDER BY file, start, duration DESC, type, event`, t.Events(t.Files), relation.In("name", matching), EnclosingTypes.Test("type")),
		[]any{&file, &s.event, &s.Start, &s.End}, func() error {
			s.File, s.Rank, s.Number = t.Files[file], t.Files[file].Rank, 0
			if last := len(t.Steps) - 1; last >= 0 && t.Steps[last].File == s.File {
				if s.Start < t.Steps[last].End {
					return nil
				}
				s.Number = t.Steps[last].Number + 1
			}
			t.Steps = append(t.Steps, s)
			return nil
		})
	if err == nil {
		t.customSteps, err = t.Store.Load(ctx, customStepFields.Columns(), customStepFields.Cells(t.Steps))
	}
	return err
}

func (t *Trace) warnOfUnmatchedSteps(glob string) {
	problem := source.NewProblem(codeNoStepMatch, "steps", "no operator, annotation or frame of %s matches %q, so it has no steps", t.Path, glob)
	var candidates []string
	for _, n := range t.Names.List {
		if n.Types&EnclosingTypes != 0 {
			candidates = append(candidates, n.Text)
		}
	}
	if nearest, ok := spelling.Nearest(glob, candidates); ok {
		problem = problem.WithHint("did you mean %q?", nearest)
	}
	t.warn(problem)
}

var customStepFields = relation.Fields[Step]{
	relation.Integer("file", func(s Step) any { return s.File.Index }),
	relation.Integer("event", func(s Step) any { return s.event }),
	relation.Integer("start", func(s Step) any { return s.Start }),
	relation.Integer("finish", func(s Step) any { return s.End }),
	relation.Integer("step", func(s Step) any { return int64(tables.Pack(s.Number)) }),
}

// StepNumbers returns the distinct numbers, in order, of the steps that a filter's rank, step and window admit.
func (t *Trace) StepNumbers(f Filter) (numbers []int64) {
	for _, s := range t.Steps {
		if f.AdmitsStep(tables.Pack(s.Number)) && (!s.Rank.Present() || f.AdmitsRank(s.Rank)) && (f.Window == nil || s.Overlaps(*f.Window)) {
			numbers = append(numbers, s.Number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// StepPositions returns a function that names a step by its place in the trace, as a baseline needs.
func (t *Trace) StepPositions() func(step tables.Packed) string {
	numbers := t.StepNumbers(Filter{})
	return func(step tables.Packed) string {
		if at, found := slices.BinarySearch(numbers, step.Value()); found && step.Present() {
			return "#" + strconv.Itoa(at)
		}
		return step.String()
	}
}
