package query

import (
	"fmt"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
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

// ask adds the headline metric's figures to a statement. They are measured as budgets are, so that a pin is met.
func (metric *headlineMetric) ask(s *summary, p *plan) {
	measure := func(term string, cell **any) {
		if c, err := clause.Parse(clause.Expect, term+" < 0"); err == nil {
			if m, err := p.measure(c); err == nil {
				*cell = s.add(m.SQL)
			}
		}
	}
	measure(clause.RowsTerm, &metric.rows)
	measure(metric.term, &metric.value)
	if p.baseline != nil {
		measure(clause.ChangeCall+"("+metric.term+")", &metric.change)
	}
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
	case *metric.rows != nil:
		return fmt.Sprintf("%s == %d", clause.RowsTerm, *metric.rows)
	}
	return fmt.Sprintf("%s == %d", clause.RowsTerm, table.Matched)
}

// changes says what a comparison found: the change that a budget is about, or else the headline metric's, and the row that moved most.
func (metric *headlineMetric) changes(p *plan, table *result.Table) (overall, largestChange string) {
	if *metric.change != nil {
		overall = p.columns.Short(metric.column) + " " + show(result.Percent, *metric.change, true)
	}
	// So that the verdict and the figure agree, a budget on a change comes first: the first that is missed, or else the first on this column.
	for _, prefer := range []func(*budget) bool{
		func(b *budget) bool { return b.column.Name == metric.column.Name },
		func(b *budget) bool { return human.Float(*b.missed) > 0 },
	} {
		for _, b := range slices.Backward(p.budgets) {
			if b.Signed && !b.eachRow && *b.measured != nil && prefer(b) {
				overall = clause.Unquote(b.Term.Name.Text) + " " + show(b.Kind, *b.measured, true)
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
	return overall, human.Name(name, max(room, 12)) + " " + moved
}
