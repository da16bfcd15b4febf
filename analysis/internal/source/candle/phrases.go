package candle

import (
	"strconv"
	"unicode/utf8"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
)

func duration(ns uint64) string { return human.Duration(float64(ns)) }

func size(bytes uint64) string { return human.Bytes(bytes) }

func number(x float64) string { return strconv.FormatFloat(x, 'g', 3, 64) }

// known writes a figure after its title, and nothing for an unknown one.
func known(title string, figure *uint64, write func(uint64) string) string {
	if figure == nil {
		return ""
	}
	return title + write(*figure)
}

// fitted puts a name between two texts, shortened so that the whole fits in a hint.
func fitted(before string, name any, after string) string {
	const shortest = 12
	text, _ := name.(string)
	return before + human.Abbreviated(text, max(human.HintWidth-utf8.RuneCountInString(before+after), shortest)) + after
}

// largest returns the row that has the most in a column, or -1 if it is unknown in all.
func largest(table *result.Table, column string) int {
	best := -1
	for row := range table.Rows {
		if cell := table.Cell(row, column); cell != nil && (best < 0 || human.Float(cell) > human.Float(table.Cell(best, column))) {
			best = row
		}
	}
	return best
}
