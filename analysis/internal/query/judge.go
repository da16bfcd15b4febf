package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
)

// A budget is measured for every pair of a run of the trace and a run of its baseline. A trace that is one run,
// and a baseline that is absent, each count as run 0. One of those readings then stands for them all.

// A pair is a run of the trace and a run of its baseline, by their numbers.
type pair struct{ run, baselineRun int64 }

func (p pair) test() relation.SQL {
	return relation.Q("? = ? AND ? = ?", runNumber, p.run, baselineRunNumber, p.baselineRun)
}

// A reading is what a budget measured in one pair.
type reading struct {
	pair
	known   int64 // The rows that had something to judge.
	present int64 // The rows that the trace has, and not only its baseline.
	missed  int64 // The rows that miss a budget on each row; for another budget 1 or 0.

	value    any // For a budget on each row, the worst row's.
	now, was any // The two figures that a change or a delta of an aggregate compares.
}

// A judgement is the readings of a budget, and what follows from them.
type judgement struct {
	reading               // The one that decides.
	all      []reading    // Of every pair.
	rows     relation.SQL // Selects the rows that it was read from.
	bestMeet bool         // The trace's best run meets the budget.
}

// A choice picks one of a trace's runs by its place in their order from the worst to the best, counted from 1.
type choice struct{ ofTrace, ofBaseline int }

// choose returns the runs that decide a budget: of declared runs the median, which of an even number is the worse of
// the middle two; otherwise the worst, so that the budget holds for each.
func (p *plan) choose(b *budget) choice {
	place := func(s *side) int {
		if !b.judgesMedian(s) {
			return 1
		}
		return (len(s.runs) + 1) / 2
	}
	return choice{place(&p.side), place(p.baseline)}
}

// judgesMedian reports whether the budget takes the median run of a side, which may be nil.
// Timing noise excuses no row and no byte of memory.
func (b *budget) judgesMedian(s *side) bool {
	return s != nil && s.declared && !s.Exact && !b.JudgesRows()
}

// best returns the same choice, but of the trace's best run.
func (p *plan) best(c choice) choice { return choice{len(p.side.eachRun()), c.ofBaseline} }

// pick returns the chosen one of some values, which are by pair in order. Worse orders two of them, the worse one first.
func pick[T any](values []T, c choice, baselineRuns int, worse func(a, b T) int) T {
	var ofRuns []T
	for ofRun := range slices.Chunk(values, baselineRuns) {
		ofRuns = append(ofRuns, slices.SortedStableFunc(slices.Values(ofRun), worse)[c.ofBaseline-1])
	}
	return slices.SortedStableFunc(slices.Values(ofRuns), worse)[c.ofTrace-1]
}

// worse orders two readings, the worse one first.
func (b *budget) worse(x, y reading) int {
	byValue := cmp.Compare(human.Float(x.value), human.Float(y.value))
	if b.isUpperBound() {
		byValue = -byValue
	}
	return cmp.Or(cmp.Compare(min(y.missed, 1), min(x.missed, 1)), byValue)
}

func (p *plan) baselineRuns() int {
	if p.baseline == nil {
		return 1
	}
	return len(p.baseline.eachRun())
}

// severalRuns reports whether there is more than one pair.
func (p *plan) severalRuns() bool { return p.side.runs != nil || p.baselineRuns() > 1 }

// summarizePairs computes a summary for each pair in order, also for one without rows, and calls visit when its cells are filled.
func (p *plan) summarizePairs(ctx context.Context, db *store.Store, s *summary, rows relation.SQL, visit func(pair)) error {
	if !p.severalRuns() {
		err := s.run(ctx, db, rows)
		if err == nil {
			visit(pair{})
		}
		return err
	}
	statement := relation.Q(`SELECT ?, ?, ? FROM (SELECT runs.range AS ?, others.range AS ? FROM range(?) runs, range(?) others)
		LEFT JOIN (?) USING (?, ?) GROUP BY 1, 2 ORDER BY 1, 2`, runNumber, baselineRunNumber, relation.Join(", ", s.aggregates...),
		runNumber, baselineRunNumber, len(p.side.eachRun()), p.baselineRuns(), rows, runNumber, baselineRunNumber)
	return db.Each(ctx, statement, func(row []any) error {
		s.fill(row[2:])
		visit(pair{row[0].(int64), row[1].(int64)})
		return nil
	})
}

// ask adds what reading the budget takes to a summary. It returns a function that makes a reading of the filled cells.
func (p *plan) ask(s *summary, b *budget) func(pair) reading {
	known, present := s.add(b.known), s.add(countRows(p.presentRows()))
	missed, value, now, was := new(any), new(any), new(any), new(any)
	if b.eachRow {
		worst := "min"
		if b.isUpperBound() {
			worst = "max"
		}
		missed = s.add(countRows(b.missedRows()))
		value = s.add(relation.Q("coalesce(?, ?)", aggregateOf(worst, b.Value, b.missedRows()).SQL, aggregateOf(worst, b.Value, judged).SQL))
	} else {
		missed, value = s.add(relation.Q("(NOT ?)::INTEGER", b.test)), s.add(b.SQL)
		if !b.now.Empty() {
			now, was = s.add(b.now), s.add(b.was)
		}
	}
	return func(of pair) reading {
		count := func(cell *any) int64 { return int64(human.Float(*cell)) }
		return reading{pair: of, known: count(known), present: count(present), missed: count(missed), value: *value, now: *now, was: *was}
	}
}

// presentRows is the condition on the judged rows that the trace itself has.
func (p *plan) presentRows() relation.SQL {
	if p.baseline == nil {
		return judged
	}
	return relation.And(judged, inTrace)
}

// judge gives each budget its judgement. Pairs selects the rows of every pair, after where.
func (p *plan) judge(ctx context.Context, db *store.Store, budgets []*budget, pairs relation.SQL) error {
	if len(budgets) == 0 {
		return nil
	}
	var s summary
	readers := make([]func(pair) reading, len(budgets))
	for i, b := range budgets {
		readers[i] = p.ask(&s, b)
	}
	err := p.summarizePairs(ctx, db, &s, pairs, func(of pair) {
		for i, b := range budgets {
			b.judgement.all = append(b.judgement.all, readers[i](of))
		}
	})
	for _, b := range budgets {
		if err == nil {
			err = p.decide(ctx, db, b, pairs)
		}
	}
	return err
}

// decide completes a judgement that has the readings of all pairs.
func (p *plan) decide(ctx context.Context, db *store.Store, b *budget, pairs relation.SQL) (err error) {
	j, chosen := &b.judgement, p.choose(b)
	matchable := !p.side.Listed && !p.side.Identity.Empty()
	read := func(c choice) (reading, relation.SQL, error) {
		if !b.eachRow || !matchable || c == (choice{1, 1}) {
			picked := pick(j.all, c, p.baselineRuns(), b.worse)
			return picked, relation.Q("SELECT * FROM (?) WHERE ?", pairs, picked.test()), nil
		}
		var s summary
		reader, rows := p.ask(&s, b), b.pickEachRow(pairs, c)
		err := s.run(ctx, db, rows)
		return reader(pair{}), rows, err
	}
	if j.reading, j.rows, err = read(chosen); err != nil || j.missed == 0 || !b.judgesMedian(&p.side) {
		return err
	}
	best, _, err := read(p.best(chosen))
	j.bestMeet = best.missed == 0
	return err
}

// pickEachRow is pick for a budget on each row: every row has a median of its own. Where a pair lacks a row, that pair
// counts as the best, so a row that most runs lack is not judged.
func (b *budget) pickEachRow(pairs relation.SQL, c choice) relation.SQL {
	worstFirst := relation.Q("? ASC, ? ?", b.test, b.SQL, b.worstFirst())
	return relation.Q(`SELECT * FROM (
			SELECT * FROM (SELECT * FROM (?) WHERE ? AND ? IS NOT NULL)
			QUALIFY row_number() OVER (PARTITION BY ?, ?, ? ORDER BY ?, ?) = ?)
		QUALIFY row_number() OVER (PARTITION BY ?, ? ORDER BY ?, ?) = ?`,
		pairs, judged, b.SQL, identity, repeat, runNumber, worstFirst, baselineRunNumber, c.ofBaseline, identity, repeat, worstFirst, runNumber, c.ofTrace)
}

// spread returns half the range of the values of several pairs. It reports false if that is not known.
func (j judgement) spread() (float64, bool) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range j.all {
		switch r.value.(type) {
		case int64, float64:
			low, high = min(low, human.Float(r.value)), max(high, human.Float(r.value))
		default:
			return 0, false
		}
	}
	return (high - low) / 2, len(j.all) > 1 && !math.IsInf(low, 0) && !math.IsInf(high, 0)
}

// mean returns the mean of one figure of the readings.
func (j judgement) mean(figure func(reading) any) (mean float64) {
	for _, r := range j.all {
		mean += human.Float(figure(r))
	}
	return mean / float64(len(j.all))
}
