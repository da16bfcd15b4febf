package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"veloq-lsp/analysis/internal/human"
)

// A Layout says how much room a rendering for people has.
type Layout struct {
	Width int  // In terminal cells; 0 means 120.
	Rows  int  // The most rows to show of each answer; 0 shows all that it has.
	Color bool // Use ANSI colours. Markdown ignores it.
}

func (l Layout) width() int { return cmp.Or(max(l.Width, 0), 120) }

const (
	columnGap    = 2
	roomyText    = 40 // Columns are left out before a name gets narrower than this,
	narrowedText = 12 // and lines overflow before it gets narrower than this.
)

// A grid is a table fitted to a width. Text and Markdown draw the same grid.
type grid struct {
	columns []gridColumn
	rows    []int    // The table's rows, in the order shown.
	omitted []string // The titles of the columns that did not fit.
}

type gridColumn struct {
	shownColumn
	cells     []string // Whole until fit shortens them.
	indents   []int    // Of each cell, in a tree's name column.
	bars      []bar    // If set, the column is a picture and has no cells.
	width     int
	essential bool
}

func (c gridColumn) isText() bool { return c.bars == nil && !c.Type.numeric() }

func newGrid(a Answer, layout Layout) grid {
	t := a.Table
	rows, depths := t.outline()
	if layout.Rows > 0 && len(rows) > layout.Rows {
		rows = rows[:layout.Rows]
	}
	g := grid{rows: rows}
	named := false
	for _, shown := range t.shown() {
		column := gridColumn{shownColumn: shown}
		if depths != nil && shown.Name == t.Chart.Labels[2] {
			column.indents = depths
		}
		for _, row := range rows {
			cell := a.Format(shown.Column, t.Rows[row][shown.Index])
			if shown.Name == statusColumn && cell == inBoth { // Only the exceptions are worth reading.
				cell = ""
			}
			column.cells = append(column.cells, cell)
		}
		_, column.width = column.within(0)
		column.essential = shown.Name == t.Main || isComparison(shown.Name) || shown.Name == statusColumn || shown.Name == "name" ||
			strings.HasPrefix(shown.Name, "axes.") || slices.Contains(t.Chart.Labels, shown.Name) || !named && column.isText()
		named = named || column.isText()
		g.columns = append(g.columns, column)
	}
	g.addBars(t)
	g.fit(t, layout.width())
	return g
}

// within returns the column's cells as safe text of at most width, and the width that they and the title need.
// A width of 0 is no limit.
func (c gridColumn) within(width int) (cells []string, needed int) {
	if c.isText() && c.indents == nil {
		cells = human.Names(c.cells, width)
	} else {
		for i, cell := range c.cells {
			cells = append(cells, c.indented(i, cell, width))
		}
	}
	needed = ansi.StringWidth(c.Title)
	for _, cell := range cells {
		needed = max(needed, ansi.StringWidth(cell))
	}
	return cells, needed
}

func (c gridColumn) indented(i int, cell string, width int) string {
	if !c.isText() {
		return human.Plain(cell)
	}
	indent := c.indents[i]
	if width > 0 {
		indent = min(indent, width/2)
		width -= indent
	}
	return strings.Repeat(" ", indent) + human.Name(cell, width)
}

// addBars puts the picture after the main column and its comparison, or last if it has several parts.
func (g *grid) addBars(t *Table) {
	bars, width := t.bars(g.rows)
	if bars == nil {
		return
	}
	at := len(g.columns)
	if !t.Chart.isStacked() {
		at = 1 + slices.IndexFunc(g.columns, func(c gridColumn) bool { return c.Name == t.Main })
		if at == 0 {
			return
		}
		for at < len(g.columns) && isComparison(g.columns[at].Name) {
			at++
		}
	}
	g.columns = slices.Insert(g.columns, at, gridColumn{bars: bars, width: width, essential: t.Chart.isStacked()})
}

// leaveOut drops columns while names would be cramped: from the right, but the parts of a stacked bar last, and of those the smallest first.
func (g *grid) leaveOut(t *Table, width int) {
	weight := func(c gridColumn) float64 {
		if !t.Chart.isStacked() || !slices.Contains(t.Chart.Values, c.Name) {
			return -1
		}
		return math.Abs(human.Float(t.Totals[c.Name]))
	}
	all := slices.Clone(g.columns)
	for g.widthAt(min(roomyText, width/3)) > width {
		least := 0
		for i, column := range g.columns {
			if i > 0 && !column.essential && (least == 0 || weight(column) <= weight(g.columns[least])) {
				least = i
			}
		}
		if least == 0 {
			break
		}
		g.columns = slices.Delete(g.columns, least, least+1)
	}
	for _, column := range all {
		if column.bars == nil && !slices.ContainsFunc(g.columns, func(kept gridColumn) bool { return kept.Name == column.Name }) {
			g.omitted = append(g.omitted, column.Title)
		}
	}
}

// fit leaves out columns, and narrows names.
func (g *grid) fit(t *Table, width int) {
	g.leaveOut(t, width)
	limit := max(width, narrowedText)
	for limit > narrowedText && g.widthAt(limit) > width {
		limit--
	}
	for i := range g.columns {
		column := &g.columns[i]
		if column.bars != nil {
			continue
		}
		if column.isText() {
			column.Title = human.Name(column.Title, limit)
		}
		column.cells, column.width = column.within(limit)
	}
}

// widthAt returns the grid's width if no text were wider than limit.
func (g *grid) widthAt(limit int) int {
	total := -columnGap
	for _, column := range g.columns {
		if total += columnGap + column.width; column.isText() {
			total -= max(column.width-limit, 0)
		}
	}
	return total
}

// footer says what the grid leaves out of its table.
func (g *grid) footer(t *Table) string {
	omitted := ""
	if g.omitted != nil {
		omitted = "no room for " + strings.Join(g.omitted, ", ")
	}
	return human.Join(rowCount(len(g.rows), t), omitted)
}

// rowCount is empty if all the rows that matched are shown.
func rowCount(shown int, t *Table) string {
	switch {
	case t.AllClear:
	case t.matched() == 0:
		return "no rows"
	case int64(shown) < t.matched():
		return fmt.Sprintf("%s of %s", human.Count(shown), human.Plural(t.matched(), "row"))
	}
	return ""
}

// outline returns the rows in the order to show them. A flame table's rows follow their parents, and have depths.
func (t *Table) outline() (rows, depths []int) {
	if t.Chart.Kind != Flame || len(t.Chart.Labels) < 3 {
		for row := range t.Rows {
			rows = append(rows, row)
		}
		return rows, nil
	}
	id := func(row, label int) string { return fmt.Sprint(t.Cell(row, t.Chart.Labels[label])) }
	present, children := map[string]bool{}, map[string][]int{}
	for row := range t.Rows {
		present[id(row, 0)] = true
		children[id(row, 1)] = append(children[id(row, 1)], row)
	}
	seen := make([]bool, len(t.Rows))
	var visit func(row, depth int)
	visit = func(row, depth int) {
		if !seen[row] {
			seen[row], rows, depths = true, append(rows, row), append(depths, depth)
			for _, child := range children[id(row, 0)] {
				visit(child, depth+1)
			}
		}
	}
	for row := range t.Rows {
		if !present[id(row, 1)] {
			visit(row, 0)
		}
	}
	for row := range t.Rows { // What remains is its own ancestor.
		visit(row, 0)
	}
	return rows, depths
}
