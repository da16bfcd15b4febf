package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The room that a pinned budget leaves.
const (
	pinHeadroom = 0.1 // Of the measured value.
	pinPoints   = 5   // Percentage points of change.
)

// A headlineMetric is the one figure that stands for an answer: the sum of its main column, or else the maximum.
// A comparison's headline leads with its change, and pinning writes a budget on it.
type headlineMetric struct {
	column clause.Column // Zero if the answer has no main quantity.
	term   string

	value, change, rows *any // Cells that hold nil where the figure is unknown.

	// These are for several runs.
	meanChange any    // The change of their mean, which is what the rows show; nil if it is unknown.
	spread     string // Of the change, or else of the value as a share of itself.
	rowsVary   bool   // They have different numbers of rows.
}

func newHeadlineMetric(p *plan) *headlineMetric {
	metric := &headlineMetric{value: new(any), change: new(any), rows: new(any)}
	main, _ := p.columns.Named(p.side.Main)
	if instead, nested := p.columns.Named(main.SumOf); nested {
		main = instead
	}
	if !clause.IsQuantity(main.Type) || main.Late && !p.whole {
		return metric
	}
	function := "max"
	if main.Additive {
		function = "sum"
	}
	metric.column, metric.term = main, fmt.Sprintf("%s(%s)", function, p.columns.Short(main))
	return metric
}

// terms returns the metric's terms as budgets that are never reported: the rows, the value and its change. Each may be nil.
// They are measured as budgets are, so that a pin is met.
func (metric *headlineMetric) terms(p *plan) (rows, value, change *budget) {
	budgetOn := func(term string) *budget {
		if c, err := clause.Parse(clause.Expect, term+" < 0"); err == nil {
			if b, err := p.budget(c); err == nil {
				return b
			}
		}
		return nil
	}
	if p.baseline != nil {
		change = budgetOn(clause.ChangeCall + "(" + metric.term + ")")
	}
	return budgetOn(clause.RowsTerm), budgetOn(metric.term), change
}

// ask adds the headline metric's figures to a statement.
func (metric *headlineMetric) ask(s *summary, p *plan) {
	add := func(term *budget, cell **any) {
		if term != nil {
			*cell = s.add(term.SQL)
		}
	}
	rows, value, change := metric.terms(p)
	add(rows, &metric.rows)
	add(value, &metric.value)
	add(change, &metric.change)
}

// judgeRuns replaces the figures of the rows that are shown with those that a budget would judge, and notes their spread.
func (metric *headlineMetric) judgeRuns(ctx context.Context, db *store.Store, p *plan, pairs relation.SQL) error {
	rows, value, change := metric.terms(p)
	terms := slices.DeleteFunc([]*budget{rows, value, change}, func(term *budget) bool { return term == nil })
	if err := p.judge(ctx, db, terms, pairs); err != nil {
		return err
	}
	metric.rowsVary = slices.ContainsFunc(rows.judgement.all, func(r reading) bool { return r.value != rows.judgement.value })
	if *metric.rows = rows.judgement.value; value == nil {
		return nil
	}
	*metric.value = value.judgement.value
	spread, known := value.judgement.spread()
	if mean := value.judgement.mean(func(r reading) any { return r.value }); known && mean != 0 {
		metric.spread = "±" + human.Percent(100*spread/math.Abs(mean))
	}
	if change != nil {
		j := change.judgement
		*metric.change, metric.spread = j.value, ""
		if now, was := j.mean(func(r reading) any { return r.now }), j.mean(func(r reading) any { return r.was }); was != 0 {
			metric.meanChange = 100 * (now - was) / math.Abs(was)
		}
		if spread, known := j.spread(); known {
			metric.spread = "±" + human.Percent(spread)
		}
	}
	return nil
}

// read takes the headline metric from rows in Go. Total is nil unless the column is additive.
func (metric *headlineMetric) read(rows [][]any, column int, total any) {
	for _, row := range rows {
		if cell := row[column]; cell != nil && (*metric.value == nil || human.Float(cell) > human.Float(*metric.value)) {
			*metric.value = cell
		}
	}
	if *metric.value != nil && total != nil {
		*metric.value = total
	}
}

// pin returns a budget that the answer meets with some headroom.
func (metric *headlineMetric) pin(table *result.Table) string {
	finite := func(cell any) bool { return cell != nil && math.Abs(human.Float(cell)) < math.MaxInt64/2 }
	switch value := human.Float(*metric.value); {
	case table.Matched > 0 && *metric.value != nil && finite(*metric.change):
		return fmt.Sprintf("%s(%s) < %s", clause.ChangeCall, metric.term, roundedUp(result.Percent, math.Ceil(max(0, human.Float(*metric.change)))+pinPoints))
	case finite(*metric.value):
		return fmt.Sprintf("%s <= %s", metric.term, roundedUp(metric.column.Type, value+math.Abs(value)*pinHeadroom))
	case metric.rowsVary:
		return fmt.Sprintf("%s <= %d", clause.RowsTerm, *metric.rows)
	case *metric.rows != nil:
		return fmt.Sprintf("%s == %d", clause.RowsTerm, *metric.rows)
	}
	return fmt.Sprintf("%s == %d", clause.RowsTerm, table.Matched)
}

// changes says what a comparison found: the change that a budget is about, or else the headline metric's, and the row that moved most.
func (metric *headlineMetric) changes(p *plan, table *result.Table, verdicts []result.Budget) (overall, largestChange string) {
	if change := cmp.Or(metric.meanChange, *metric.change); change != nil {
		overall = strings.TrimSpace(p.columns.Short(metric.column) + " " + show(result.Percent, change, true) + " " + metric.spread)
	}
	// So that the verdict and the figure agree, a budget on a change comes first: the first that is missed, or else the first on this column.
	for _, prefer := range []func(*budget) bool{
		func(b *budget) bool { return b.column.Name == metric.column.Name },
		func(b *budget) bool { return b.judgement.missed > 0 },
	} {
		for i, b := range slices.Backward(p.budgets) {
			if b.Signed && !b.eachRow && verdicts[i].Measured != "" && prefer(b) {
				overall = clause.Unquote(b.Term.Name.Text) + " " + verdicts[i].Figure()
			}
		}
	}
	name, delta := p.rowName(table, 0), table.Cell(0, clause.DeltaObject+"."+p.side.Main)
	if name == "" || len(p.sortBy) > 0 || table.Matched < 2 || human.Float(delta) == 0 {
		return overall, ""
	}
	main, _ := p.columns.Named(p.side.Main)
	moved := show(main.Type, delta, true)
	room := human.HintWidth - len([]rune("✗ "+overall+" ·  "+moved))
	return overall, human.Abbreviated(name, max(room, 12)) + " " + moved
}
