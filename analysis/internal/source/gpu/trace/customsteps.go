package trace

import (
	"context"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/internal/spelling"
)

// HasCustomSteps reports whether the user named the events that stand in for steps.
func (t *Trace) HasCustomSteps() bool { return t.customSteps != nil }

// findCustomSteps lists the outermost events that match glob, numbered from 0 in each rank of each file.
func (t *Trace) findCustomSteps(ctx context.Context, glob string) error {
	matching := t.Names.IDs(func(n *Name) bool { return n.Types&EnclosingTypes != 0 && source.MatchGlob(glob, n.Text) })
	if len(matching) == 0 {
		t.warnOfUnmatchedSteps(glob)
	}
	var s Step
	var file int64
	var matches []Step
	err := t.Store.Scan(ctx, relation.Q(`SELECT file, rank, event, start, start + duration FROM ? WHERE ? AND ? AND duration > 0
		ORDER BY file, start, duration DESC, type, event`, t.Events(t.Files), relation.In("name", matching), EnclosingTypes.Test("type")),
		[]any{&file, &s.Rank, &s.event, &s.Start, &s.End}, func() error {
			s.File = t.Files[file]
			matches = append(matches, s)
			return nil
		})
	if err != nil {
		return err
	}
	for _, ofFile := range groupBy(matches, func(s Step) *File { return s.File }) {
		t.Steps = append(t.Steps, numberSteps(ofFile)...)
	}
	if t.customSteps, err = t.Store.Load(ctx, customStepFields.Columns(), customStepFields.Cells(t.Steps)); err != nil {
		return err
	}
	return t.findEmptyCustomSteps(ctx)
}

// numberSteps makes steps of the outermost of one file's matches, which are in order of start.
// If the file holds several ranks and each match names one, each rank has steps of its own.
func numberSteps(matches []Step) (steps []Step) {
	f := matches[0].File
	// A process that only serves the ranks, such as a data loader, may have ranges of the same name.
	hasNoRank := func(s Step) bool { return !s.Rank.Present() }
	if ranked := slices.DeleteFunc(slices.Clone(matches), hasNoRank); len(f.Ranks) > 1 && len(groupBy(ranked, func(s Step) tables.Packed { return s.Rank })) == len(f.Ranks) {
		matches = ranked
	}
	f.stepsByRank = len(f.Ranks) > 1 && !slices.ContainsFunc(matches, hasNoRank)
	latest := map[tables.Packed]int{} // The index of each rank's latest step.
	for _, s := range matches {
		if !f.stepsByRank {
			s.Rank = f.Rank
		}
		if at, ok := latest[s.Rank]; ok {
			earlier := &steps[at]
			if s.Start < earlier.End {
				continue
			}
			s.Number, earlier.lastAnchor = earlier.Number+1, min(earlier.End, s.Start-1)
		}
		s.lastAnchor = s.End
		latest[s.Rank], steps = len(steps), append(steps, s)
	}
	return steps
}

// findEmptyCustomSteps finds out which of the user's steps hold an operator or device work, and so which are whole.
// Mostly the last steps do, and then the others need no look.
func (t *Trace) findEmptyCustomSteps(ctx context.Context) error {
	lastStart := int64(math.MaxInt64)
	for _, steps := range groupBy(t.Steps, Step.rankOfFile) {
		lastStart = min(lastStart, steps[len(steps)-1].Start)
	}
	if err := t.markEmptySince(ctx, lastStart); err != nil {
		return err
	}
	if slices.ContainsFunc(t.Steps, func(s Step) bool { return !s.Whole }) {
		return t.markEmptySince(ctx, math.MinInt64)
	}
	return nil
}

// markEmptySince finds the empty steps among those that begin at a time or later. It takes the earlier ones to hold work.
func (t *Trace) markEmptySince(ctx context.Context, since int64) error {
	type stepEvent struct{ file, event int64 }
	var key stepEvent
	working := map[stepEvent]bool{}
	events := relation.Q("(SELECT * FROM ? e WHERE ? AND ? >= ?)",
		t.Scan(t.Files, tables.EventsFile), (DeviceTypes | TypesOf(tables.Operator)).Test("type"), relation.Q(eventAnchor.start), since)
	statement := relation.Q("SELECT DISTINCT file, step_event FROM ?", t.withCustomSteps(events, t.customSteps.Name(), eventAnchor, customStepEvent))
	err := t.Store.Scan(ctx, statement, []any{&key.file, &key.event}, func() error {
		working[key] = true
		return nil
	})
	for i, s := range t.Steps {
		t.Steps[i].empty = s.Start >= since && !working[stepEvent{s.File.Index, s.event}]
	}
	markWhole(t.Steps)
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
	relation.Integer("rank", func(s Step) any { return int64(s.File.stepRank(s.Rank)) }),
	relation.Integer("event", func(s Step) any { return s.event }),
	relation.Integer("start", func(s Step) any { return s.Start }),
	relation.Integer("last", func(s Step) any { return s.lastAnchor }),
	relation.Integer("finish", func(s Step) any { return s.End }),
	relation.Integer("step", func(s Step) any { return int64(tables.Pack(s.Number)) }),
}

// stepRank returns the rank by which the file's rows are joined with the user's steps. It is absent if all its ranks share them.
func (f *File) stepRank(rank tables.Packed) tables.Packed {
	return tables.PackIf(rank.Value(), f.stepsByRank && rank.Present())
}

// An anchor says how a row e of a cached table finds its step.
type anchor struct {
	start, end string                   // The stretch of time that the step must contain. See tables.EventRow.
	rank       func(*File) relation.SQL // The rank of a row of one file.
}

const storedAnchorStart, storedAnchorEnd = "e.start - e.since_anchor_start", "e.start + e.duration - e.since_anchor_end"

var (
	eventAnchor = anchor{storedAnchorStart, storedAnchorEnd, func(*File) relation.SQL { return relation.Q("e.rank") }}
	workAnchor  = anchor{storedAnchorStart, storedAnchorEnd, func(f *File) relation.SQL {
		return rankByIndex("e.device_index", f.Devices, func(d tables.Device) tables.Packed { return d.Rank })
	}}
	allocationAnchor = anchor{"e.start", "e.start", func(f *File) relation.SQL {
		return rankByIndex("e.pool", f.Pools, func(p tables.Pool) tables.Packed { return p.Rank })
	}}

	// What the user's steps change of an event, beside its step.
	customStepType  = relation.Q("CASE WHEN e.event = s.event THEN ? WHEN e.type = ? THEN ? ELSE e.type END AS type", tables.Step, tables.Step, tables.Annotation)
	customStepEvent = relation.Q("CASE WHEN ? THEN s.event ELSE -1 END AS step_event", eventAnchor.inStep())
)

// rankByIndex returns the expression for the rank of the item of a list whose index is in a column.
func rankByIndex[T any](column string, list []T, rank func(T) tables.Packed) relation.SQL {
	ranks := make([]int64, len(list))
	for i, item := range list {
		ranks[i] = int64(rank(item))
	}
	return relation.Q("([?]::BIGINT[])[? + 1]", ranks, relation.Q(column))
}

// inStep is the condition that the anchor ends within the step s in which it begins.
func (a anchor) inStep() relation.SQL { return relation.Q("? <= s.finish", relation.Q(a.end)) }

// withCustomSteps gives the rows of a table the user's step that contains their anchor, and replaces any more columns.
func (t *Trace) withCustomSteps(table, steps relation.SQL, a anchor, more ...relation.SQL) relation.SQL {
	owner := relation.Q("e.file = s.file")
	var ranks []relation.SQL
	for _, f := range t.Files {
		if f.stepsByRank {
			ranks = append(ranks, relation.Q("WHEN ? THEN ?", f.Index, a.rank(f)))
		}
	}
	if len(ranks) > 0 {
		owner = relation.Q("? AND s.rank = CASE e.file ? ELSE 0 END", owner, relation.Join(" ", ranks...))
	}
	step := relation.Q("CASE WHEN ? THEN s.step ELSE 0 END AS step", a.inStep())
	width, start := t.stepBucketWidth(), relation.Q(a.start)
	return relation.Q(`(SELECT e.* REPLACE (?) FROM ? e
		LEFT JOIN (SELECT *, unnest(generate_series(start // ?, last // ?)) AS bucket FROM ?) s
		ON ? AND (?) // ? = s.bucket AND ? >= s.start AND ? <= s.last)`,
		relation.Join(", ", append(more, step)...), table, width, width, steps, owner, start, width, start, start)
}

// stepBucketWidth returns the length of the buckets of time by which rows are joined with the user's steps.
// A step is listed in each bucket that it touches. So the rows stream through a hash join, where an ASOF join would sort them all.
func (t *Trace) stepBucketWidth() int64 {
	const bucketsPerStep, spareBuckets = 4, 2048
	var total int64
	for _, s := range t.Steps {
		total = interval.SaturatingAdd(total, s.Length())
	}
	return 1 + total/int64(bucketsPerStep*len(t.Steps)+spareBuckets)
}
