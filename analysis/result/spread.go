package result

import (
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/spread"
)

// outliersPerPart is the most outliers that a chart draws for each part of its bars.
const outliersPerPart = 4

// A drawnRow is a row that a chart draws, and why if it draws only some.
type drawnRow struct {
	row    int
	reason string
}

// hasManyRanks reports whether the table has stacked bars for too many ranks to draw each.
func (t *Table) hasManyRanks() bool {
	if t.Chart.Kind != Stacked || !slices.Contains(t.Chart.Labels, "rank") {
		return false
	}
	ranks := map[any]bool{}
	for row := range t.Rows {
		ranks[t.Cell(row, "rank")] = true
	}
	return len(ranks) >= spread.Many
}

// spreadRows chooses the rows that stand for all: the first, the median and both ends of the bars' length, and each part's outliers and maximum.
func (t *Table) spreadRows(parts []string) (drawn []drawnRow, note string) {
	var rows []int
	for row := range t.Rows {
		if t.Cell(row, partialColumn) != true && t.Cell(row, statusColumn) != "removed" {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		rows, _ = t.outline()
	}
	draw := func(row int, reason string) {
		if !slices.ContainsFunc(drawn, func(d drawnRow) bool { return d.row == row }) {
			drawn = append(drawn, drawnRow{row, reason})
		}
	}
	lengths, byPart := make([]float64, len(rows)), make([][]float64, len(parts))
	for p, part := range parts {
		for i, row := range rows {
			value := magnitude(t.Cell(row, part))
			byPart[p], lengths[i] = append(byPart[p], value), lengths[i]+value
		}
	}
	whole := spread.Of(lengths, 0)
	draw(rows[whole.Median], "median")
	noticeable := lengths[whole.Median] / 100
	for p, name := range legend(parts) {
		values := byPart[p]
		s := spread.Of(values, noticeable)
		for _, i := range s.Outliers[:min(len(s.Outliers), outliersPerPart)] {
			draw(rows[i], "outlier")
		}
		if values[s.Most]-values[s.Least] > noticeable {
			draw(rows[s.Most], "most "+name)
		}
	}
	draw(rows[whole.Most], "longest")
	draw(rows[whole.Least], "shortest")
	draw(0, "first row")
	return drawn, fmt.Sprintf("These %d of %s show the spread: the median, the extremes and the farthest outliers.", len(drawn), human.Plural(len(t.Rows), "row"))
}
