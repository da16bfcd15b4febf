package trace

import (
	"context"
	"math"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Step is one step of one rank, in one file.
type Step struct {
	interval.Interval
	File   *File
	Number int64
	Rank   tables.Packed
	// Whole is false only for an empty last step, which the loop's last call of prof.step() opened.
	Whole bool

	empty bool   // It holds no operator, and launched nothing.
	name  string // Known only for the profiler's own steps.

	// These are known only for the user's steps.
	event      int64
	lastAnchor int64 // The last time at which an event of the step can begin. Where two steps touch, that time is the later one's.
}

// findSteps lists the profiler's steps, or else the events that match glob.
func (t *Trace) findSteps(ctx context.Context, glob string) error {
	if glob != "" {
		return t.findCustomSteps(ctx, glob)
	}
	for _, f := range t.Files {
		t.Steps = append(t.Steps, f.profilerSteps()...)
	}
	return nil
}

// profilerSteps returns the steps that the file itself has, in order.
func (f *File) profilerSteps() []Step {
	steps := make([]Step, len(f.Steps))
	for i, s := range f.Steps {
		span := interval.Interval{Start: s.Start + f.base, End: s.End + f.base}
		steps[i] = Step{Interval: span, File: f, Number: s.Number, Rank: s.Rank, name: s.Name, empty: s.Empty}
	}
	markWhole(steps)
	return steps
}

// A rankOfFile is one rank in one file.
type rankOfFile struct {
	file *File
	rank tables.Packed
}

func (s Step) rankOfFile() rankOfFile { return rankOfFile{s.File, s.Rank} }

// markWhole sets Whole in some steps, of which those of one file are in order. Where no step holds anything,
// as when only annotations were recorded, the last is as good as the others.
func markWhole(steps []Step) {
	last, working := map[rankOfFile]int{}, map[rankOfFile]bool{}
	for i, s := range steps {
		key := s.rankOfFile()
		steps[i].Whole, last[key], working[key] = true, i, working[key] || !s.empty
	}
	for key, i := range last {
		steps[i].Whole = !steps[i].empty || !working[key]
	}
}

// QueuedBeforeSteps is the condition on a row of Work that it was queued before its file's first step.
func (t *Trace) QueuedBeforeSteps() relation.SQL {
	const noSteps = math.MaxInt64
	firstStarts := slices.Repeat([]int64{noSteps}, len(t.Files))
	for _, s := range t.Steps {
		firstStarts[s.File.Index] = min(firstStarts[s.File.Index], s.Start)
	}
	first := relation.Q("([?]::BIGINT[])[file + 1]", firstStarts)
	return relation.Q("(step = 0 AND ? != ? AND (since_anchor_end = ? OR start - since_anchor_start < ?))", first, int64(noSteps), tables.NoAnchor, first)
}

// admits reports whether a step passes the filter's files, rank, step and window.
func (f Filter) admits(s Step) bool {
	return f.AdmitsStep(tables.Pack(s.Number)) && (!s.Rank.Present() || f.AdmitsRank(s.Rank)) && f.admitsFile(s.File) &&
		(f.Window == nil || s.Overlaps(*f.Window))
}

// StepNumbers returns the distinct numbers, in order, of the steps that a filter's rank, step and window admit.
func (t *Trace) StepNumbers(f Filter) (numbers []int64) {
	for _, s := range t.Steps {
		if f.admits(s) {
			numbers = append(numbers, s.Number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// StepPositions returns a function that names a step by its place in its rank, as a baseline needs.
func (t *Trace) StepPositions() func(step tables.Packed) string {
	positions := map[tables.Packed]int{}
	for _, steps := range groupBy(t.Steps, Step.rankOfRun) {
		numbers := make([]int64, len(steps))
		for i, s := range steps {
			numbers[i] = s.Number
		}
		slices.Sort(numbers)
		for position, number := range slices.Compact(numbers) {
			positions[tables.Pack(number)] = max(positions[tables.Pack(number)], position)
		}
	}
	return func(step tables.Packed) string {
		if position, found := positions[step]; found {
			return "#" + strconv.Itoa(position)
		}
		return step.String()
	}
}
