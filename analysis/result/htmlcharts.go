package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// The functions of this file take a table with rows. Each chart is nil if the table has another, or lacks its columns.

const (
	stackedRows  = 1024 // A job of many ranks has only the bars of its spread.
	comparedRows = 12   // The rows that changed most come first; the table has the rest.

	partialColumn = "partial" // Marks a bar that is short only because the recording began in it.
)

// barChart draws stacked bars, or the main column before and after.
func (a Answer) barChart() *report.Bars {
	t := a.Table
	if t.Chart.Kind == Shares {
		return a.sharesChart()
	}
	parts, most := t.Chart.parts(), stackedRows
	if t.Chart.Kind == "" && t.compared() != "" {
		parts, most = []string{t.compared()}, comparedRows
	}
	if !t.hasColumns(parts...) {
		return nil
	}
	count := min(len(t.Rows), most)
	chart := &report.Bars{Unit: a.unit(parts[0]), Parts: legend(parts), Note: partOf(count, t)}
	limit := ""
	if t.Chart.Kind == Capacity {
		limit = t.Chart.Values[len(parts)]
		chart.Limit = spaced(title(limit))
	}
	drawn := make([]drawnRow, count)
	for row := range drawn {
		drawn[row].row = row
	}
	if t.hasManyRanks() {
		count = len(t.Rows)
		drawn, chart.Note = t.spreadRows(parts)
	}
	labels, wholeLabels := a.rowLabels(count, t.namingColumns())
	for _, d := range drawn {
		row := d.row
		bar := report.BarRow{Row: row, Label: labels[row], Full: wholeLabels[row], Tail: human.EndTells(wholeLabels[row]), Limit: human.Float(t.Cell(row, limit))}
		if t.Cell(row, partialColumn) == true {
			bar.Label, bar.Full = bar.Label+" (partial)", bar.Full+" (partial)"
		}
		if d.reason != "" {
			bar.Label, bar.Full = bar.Label+" ("+d.reason+")", bar.Full+" ("+d.reason+")"
		}
		bar.Values, bar.Before = t.sides(row, parts)
		chart.Rows = append(chart.Rows, bar)
	}
	return chart
}

func (a Answer) seriesChart() *report.Series {
	t := a.Table
	if t.Chart.Kind != Series || !t.hasColumns(t.Chart.Labels...) || !t.hasColumns(t.Chart.Values...) {
		return nil
	}
	time := func(row, label int) int64 {
		ns, _ := t.Cell(row, t.Chart.Labels[label]).(int64)
		return ns
	}
	var rows []int
	for row := range t.Rows {
		if _, ok := t.Cell(row, t.Chart.Labels[0]).(int64); ok {
			rows = append(rows, row)
		}
	}
	hasEnds := len(t.Chart.Labels) > 1
	if len(rows) == 0 || len(rows) == 1 && !hasEnds {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(time(a, 0), time(b, 0)) })
	first := time(rows[0], 0)
	when := func(ns int64) string { return a.Format(Column{Type: Timestamp}, ns) }
	chart := &report.Series{
		Time:  report.Unit{Format: human.Duration[float64]},
		Unit:  a.unit(t.Chart.Values[0]),
		Lanes: legend(t.Chart.Values),
		Note:  partOf(len(rows), t),
	}
	var bucket report.Bucket
	for i, row := range rows {
		// Subtract first: a float64 cannot hold nanoseconds since the epoch.
		start := time(row, 0)
		bucket = report.Bucket{Row: row, Start: float64(start - first), When: "from " + when(start)}
		switch {
		case hasEnds:
			bucket.End, bucket.When = float64(max(start, time(row, 1))-first), when(start)+" to "+when(time(row, 1))
		case i+1 < len(rows):
			bucket.End = float64(time(rows[i+1], 0) - first)
		default:
			bucket.End = 1.02 * bucket.Start // Enough to see the last value.
		}
		bucket.Values, bucket.Before = t.sides(row, t.Chart.Values)
		chart.Buckets = append(chart.Buckets, bucket)
	}
	offset := float64(first)
	if a.TraceSpan != nil {
		offset = float64(first - a.TraceSpan.Origin)
	}
	// The axis has the trace's time, unless its labels' three digits could not tell that apart.
	if 0 <= offset && offset <= 10*bucket.End {
		chart.Offset = offset
	} else {
		chart.Note += " Time counts from " + when(first) + " into the trace."
	}
	return chart
}

// flameCharts draws a graph for the chart's first value, and for each other one that the rows have.
// The tree is built on the first; another may count one thing under two roots.
func (a Answer) flameCharts() []*report.Flame {
	t := a.Table
	if t.Chart.Kind != Flame || len(t.Chart.Labels) < 3 || !t.hasColumns(t.Chart.Labels...) {
		return nil
	}
	id := func(row, label int) string { return fmt.Sprint(t.Cell(row, t.Chart.Labels[label])) }
	rowOf := map[string]int{}
	for row := range t.Rows {
		rowOf[id(row, 0)] = row
	}
	frames, partial := make([]report.Frame, len(t.Rows)), t.matched() > int64(len(t.Rows))
	for row, name := range a.texts(t.index(t.Chart.Labels[2]), len(t.Rows)) {
		parent, ok := rowOf[id(row, 1)]
		if !ok {
			parent, partial = -1, partial || t.Cell(row, t.Chart.Labels[1]) != nil
		}
		frames[row] = report.Frame{Parent: parent, Label: human.Leading(name, htmlNameWidth), Full: human.Cut(name, htmlCellWidth)}
	}
	var charts []*report.Flame
	for i, name := range t.Chart.Values {
		column := t.index(name)
		if column < 0 || i > 0 && !t.anyCell(column, func(cell any) bool { return magnitude(cell) > 0 }) {
			continue
		}
		chart := &report.Flame{
			Name: spaced(title(name)), Doc: t.Columns[column].Doc,
			Unit: a.unit(name), Frames: slices.Clone(frames), NoTotal: partial || i > 0 && !t.Chart.RootsSum, Note: partOf(len(t.Rows), t),
		}
		for row := range frames {
			values, before := t.sides(row, []string{name})
			if chart.Frames[row].Value = values[0]; before != nil {
				chart.Frames[row].Before, chart.Compared = before[0], true
			}
		}
		charts = append(charts, chart)
	}
	if len(charts) == 1 {
		charts[0].Name = ""
	}
	return charts
}

// sides returns a row's numbers in some columns, and the baseline's if the table has them.
// An unknown number is NaN, but a side that lacks the row counts as 0.
func (t *Table) sides(row int, columns []string) (values, before []float64) {
	number := func(column, absent string) float64 {
		cell := t.Cell(row, column)
		if cell == nil && t.Cell(row, statusColumn) != absent {
			return math.NaN()
		}
		return human.Float(cell)
	}
	compared := t.hasColumns(baselinePrefix + columns[0])
	for _, name := range columns {
		values = append(values, number(name, "removed"))
		if compared {
			before = append(before, number(baselinePrefix+name, "added"))
		}
	}
	return values, before
}

// namingColumns returns the columns that label a bar: the chart's, or else the names and ids before the first figure.
// It leaves out a column that is the same in every row, and an id that follows from those before, as a rank's device does.
func (t *Table) namingColumns() []string {
	names := t.Chart.Labels
	if len(names) == 0 {
		for _, column := range t.shown() {
			if column.Type.numeric() && column.Type != ID && len(names) > 0 {
				break
			}
			if (column.Type == Text || column.Type == ID) && column.Name != statusColumn {
				names = append(names, column.Name)
			}
		}
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !t.hasColumns(name) })
	var telling []string
	labels, distinct := make([]string, len(t.Rows)), 1
	for _, name := range names {
		own, joined := map[string]bool{}, map[string]bool{}
		for row := range labels {
			cell := fmt.Sprint(t.Cell(row, name))
			labels[row] += "\x00" + cell
			own[cell], joined[labels[row]] = true, true
		}
		if len(joined) > distinct || len(own) > 1 && t.Columns[t.index(name)].Type != ID {
			telling = append(telling, name)
		}
		distinct = len(joined)
	}
	if len(telling) == 0 {
		return names
	}
	return telling
}

// rowLabels names the first rows by some of their cells, such as "rank 3 · step 7": shortened, and whole.
func (a Answer) rowLabels(rows int, columns []string) (short, whole []string) {
	short, whole = make([]string, rows), make([]string, rows)
	for _, name := range columns {
		index := a.Table.index(name)
		texts := a.texts(index, rows)
		someID := a.Table.Columns[index].Type == ID && a.Table.anyCell(index, func(cell any) bool { return cell != nil })
		for row, text := range texts {
			if text == "" && someID {
				texts[row] = "no " + title(name)
			} else if text != "" && (a.Table.Columns[index].Type.numeric() || strings.Trim(text, "0123456789") == "") {
				texts[row] = strings.TrimSuffix(title(name), "_id") + " " + text
			}
		}
		for row, text := range human.Names(texts, htmlNameWidth) {
			short[row], whole[row] = human.Join(short[row], text), human.Join(whole[row], texts[row])
		}
	}
	return short, whole
}

func (a Answer) unit(column string) report.Unit {
	kind := a.Table.Columns[a.Table.index(column)].Type
	return report.Unit{Binary: kind == Bytes, Format: func(v float64) string { return a.Format(Column{Type: kind}, v) }}
}

func legend(columns []string) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = spaced(title(column))
	}
	return names
}

// partOf warns that a chart pictures only some of the rows that matched.
func partOf(drawn int, t *Table) string {
	if count := rowCount(drawn, t); count != "" {
		return "Drawn: " + count + "."
	}
	return ""
}
