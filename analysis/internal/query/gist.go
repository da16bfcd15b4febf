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

// A gist is the one figure that stands for an answer: the sum of its main column, or else the maximum.
// A comparison's headline leads with its change, and pinning writes a budget on it.
type gist struct {
	column clause.Column // Zero if the answer has no main quantity.
	term   string

	value, change, rows *any // Cells that hold nil where the figure is unknown.
}

func newGist(p *plan) *gist {
	g := &gist{value: new(any), change: new(any), rows: new(any)}
	main, _ := p.columns.Named(p.side.Main)
	if instead, nested := p.columns.Named(main.SumOf); nested {
		main = instead
	}
	if !clause.IsQuantity(main.Type) || main.Late && !p.whole {
		return g
	}
	function := "max"
	if main.Additive {
		function = "sum"
	}
	g.column, g.term = main, fmt.Sprintf("%s(%s)", function, p.columns.Short(main))
	return g
}

// ask adds the gist's figures to a statement. They are measured as budgets are, so that a pin is met.
func (g *gist) ask(s *summary, p *plan) {
	measure := func(term string, cell **any) {
		if c, err := clause.Parse(clause.Expect, term+" < 0"); err == nil {
			if m, err := p.measure(c); err == nil {
				*cell = s.add(m.SQL)
			}
		}
	}
	measure(clause.RowsTerm, &g.rows)
	measure(g.term, &g.value)
	if p.baseline != nil {
		measure(clause.ChangeCall+"("+g.term+")", &g.change)
	}
}

// read takes the gist from rows in Go. Total is nil unless the column is additive.
func (g *gist) read(rows [][]any, column int, total any) {
	for _, row := range rows {
		if cell := row[column]; cell != nil && (*g.value == nil || human.Float(cell) > human.Float(*g.value)) {
			*g.value = cell
		}
	}
	if *g.value != nil && total != nil {
		*g.value = total
	}
}

// pin returns a budget that the answer meets with some headroom.
func (g *gist) pin(table *result.Table) string {
	finite := func(cell any) bool { return cell != nil && math.Abs(human.Float(cell)) < math.MaxInt64/2 }
	switch value := human.Float(*g.value); {
	case table.Matched > 0 && *g.value != nil && finite(*g.change):
		return fmt.Sprintf("%s(%s) < %s", clause.ChangeCall, g.term, roundedUp(result.Percent, math.Ceil(max(0, human.Float(*g.change)))+pinPoints))
	case finite(*g.value):
		return fmt.Sprintf("%s <= %s", g.term, roundedUp(g.column.Type, value+math.Abs(value)*pinHeadroom))
	case *g.rows != nil:
		return fmt.Sprintf("%s == %d", clause.RowsTerm, *g.rows)
	}
	return fmt.Sprintf("%s == %d", clause.RowsTerm, table.Matched)
}

// changes says what a comparison found: the change that a budget is about, or else the gist's, and the row that moved most.
func (g *gist) changes(p *plan, table *result.Table) (lead, mover string) {
	if *g.change != nil {
		lead = p.columns.Short(g.column) + " " + show(result.Percent, *g.change, true)
	}
	// So that the verdict and the figure agree, a budget on a change takes the lead: the first that is missed, or else the first on this column.
	for _, leads := range []func(*budget) bool{
		func(b *budget) bool { return b.column.Name == g.column.Name },
		func(b *budget) bool { return human.Float(*b.missed) > 0 },
	} {
		for _, b := range slices.Backward(p.budgets) {
			if b.Signed && !b.eachRow && *b.measured != nil && leads(b) {
				lead = clause.Unquote(b.Term.Name.Text) + " " + show(b.Kind, *b.measured, true)
			}
		}
	}
	name, delta := p.rowName(table, 0), table.Cell(0, clause.DeltaObject+"."+p.side.Main)
	if name == "" || len(p.sortBy) > 0 || table.Matched < 2 || human.Float(delta) == 0 {
		return lead, ""
	}
	main, _ := p.columns.Named(p.side.Main)
	moved := show(main.Type, delta, true)
	room := human.HintWidth - len([]rune("✗ "+lead+" ·  "+moved))
	return lead, human.Name(name, max(room, 12)) + " " + moved
}
