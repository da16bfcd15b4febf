package result

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// namedShares is how many rows get a part of their own. The chart has eight fills, and the last is for all the rest.
const namedShares = 7

// sharesChart draws the rows as the parts of one stacked bar, and with a baseline of two.
func (a Answer) sharesChart() *report.Bars {
	t := a.Table
	if len(t.Chart.Values) != 1 || !t.hasColumns(t.Chart.Values...) {
		return nil
	}
	column, count := t.Chart.Values[0], min(len(t.Rows), namedShares)
	labels, _ := a.rowLabels(count, t.namingColumns())
	bar := report.BarRow{Label: spaced(title(column)), Full: t.Columns[t.index(column)].Doc}
	rest, restBefore := human.Float(t.Totals[column]), human.Float(t.Totals[baselinePrefix+column])
	for row := range count {
		values, before := t.sides(row, t.Chart.Values)
		bar.Values, bar.Before = append(bar.Values, values...), append(bar.Before, before...)
		rest, restBefore = rest-human.Float(t.Cell(row, column)), restBefore-human.Float(t.Cell(row, baselinePrefix+column))
	}
	if others := t.matched() - int64(count); others > 0 {
		labels, bar.Values = append(labels, human.Plural(others, "other")), append(bar.Values, rest)
		if bar.Before != nil {
			bar.Before = append(bar.Before, restBefore)
		}
	}
	return &report.Bars{Unit: a.unit(column), Parts: labels, Rows: []report.BarRow{bar}}
}
