package result

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// The functions of this file take a table with rows. Each chart is nil if the table has another, or lacks its columns.

const (
	stackedRows  = 1024 // A bar for each rank of a large job.
	comparedRows = 12   // The rows that changed most come first; the table has the rest.
)

// barChart draws stacked bars, or the main column before and after.
func (a Answer) barChart() *report.Bars {
	t := a.Table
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
		chart.Limit = legend([]string{limit})[0]
	}
	labels, wholeLabels := a.rowLabels(count, t.namingColumns())
	for row := range count {
		bar := report.BarRow{Row: row, Label: labels[row], Full: wholeLabels[row], Limit: human.Float(t.Cell(row, limit))}
		bar.Values, bar.Before = t.sides(row, parts)
		chart.Rows = append(chart.Rows, bar)
	}
	return chart
}

func (a Answer) seriesChart() *report.Series {
	t := a.Table
	if t.Chart.Kind != Series || len(t.Chart.Labels) < 2 || !t.hasColumns(t.Chart.Labels...) || !t.hasColumns(t.Chart.Values...) {
		return nil
	}
	var rows []int
	first := int64(math.MaxInt64)
	for row := range t.Rows {
		if start, ok := t.Cell(row, t.Chart.Labels[0]).(int64); ok {
			rows, first = append(rows, row), min(first, start)
		}
	}
	if rows == nil {
		return nil
	}
	chart := &report.Series{
		Time:  report.Unit{Format: human.Duration[float64]},
		Unit:  a.unit(t.Chart.Values[0]),
		Lanes: legend(t.Chart.Values),
		Note:  partOf(len(rows), t),
	}
	if a.TraceSpan != nil && first != a.TraceSpan.Origin {
		chart.Note += " Time counts from " + a.Format(Column{Type: Timestamp}, first) + " into the trace."
	}
	for _, row := range rows {
		// Subtract first: a float64 cannot hold nanoseconds since the epoch.
		start, _ := t.Cell(row, t.Chart.Labels[0]).(int64)
		end, _ := t.Cell(row, t.Chart.Labels[1]).(int64)
		bucket := report.Bucket{Row: row, Start: float64(start - first), End: float64(max(start, end) - first)}
		bucket.Values, bucket.Before = t.sides(row, t.Chart.Values)
		chart.Buckets = append(chart.Buckets, bucket)
	}
	return chart
}

func (a Answer) flameChart() *report.Flame {
	t := a.Table
	if t.Chart.Kind != Flame || len(t.Chart.Labels) < 3 || !t.hasColumns(t.Chart.Labels...) || !t.hasColumns(t.Chart.Values...) {
		return nil
	}
	id := func(row, label int) string { return fmt.Sprint(t.Cell(row, t.Chart.Labels[label])) }
	rowOf := map[string]int{}
	for row := range t.Rows {
		rowOf[id(row, 0)] = row
	}
	chart := &report.Flame{Unit: a.unit(t.Chart.Values[0]), Note: partOf(len(t.Rows), t)}
	labels, wholeLabels := a.rowLabels(len(t.Rows), t.Chart.Labels[2:3])
	for row := range t.Rows {
		frame := report.Frame{Parent: -1, Label: labels[row], Full: wholeLabels[row], Unknown: t.Cell(row, t.Chart.Values[0]) == nil}
		if parent, ok := rowOf[id(row, 1)]; ok {
			frame.Parent = parent
		}
		values, before := t.sides(row, t.Chart.Values[:1])
		if frame.Value = values[0]; before != nil {
			frame.Before, chart.Compared = before[0], true
		}
		chart.Frames = append(chart.Frames, frame)
	}
	return chart
}

// sides returns a row's numbers in some columns, and the baseline's if the table has them.
func (t *Table) sides(row int, columns []string) (values, before []float64) {
	compared := t.hasColumns(baselinePrefix + columns[0])
	for _, name := range columns {
		values = append(values, human.Float(t.Cell(row, name)))
		if compared {
			before = append(before, human.Float(t.Cell(row, baselinePrefix+name)))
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
		for row, text := range texts {
			if text != "" && (a.Table.Columns[index].Type.numeric() || strings.Trim(text, "0123456789") == "") {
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
