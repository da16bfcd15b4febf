package verbs

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// total returns the sum of an additive column over all matched rows.
func total(table *result.Table, column string) float64 { return human.Float(table.Totals[column]) }

// largest returns the row with the most in a column.
func largest(table *result.Table, column string) int {
	best := 0
	for row := range table.Rows {
		if human.Float(table.Cell(row, column)) > human.Float(table.Cell(best, column)) {
			best = row
		}
	}
	return best
}

// finding writes facts and then a name, which gets what room a hint has left, and its share.
func (q *boundQuery) finding(facts, name, share string) string {
	const fewest = 12
	room := human.HintWidth - len([]rune(facts+" · "+share)) - min(len(share), 1)
	if q.args.Has("expect") {
		room -= len([]rune("✓ "))
	}
	return human.Join(facts, strings.TrimSpace(human.Abbreviated(name, max(room, fewest))+" "+share))
}

// noun says what the query's events are.
func (q *boundQuery) noun() string {
	return cmp.Or(map[trace.TypeSet]string{
		trace.TypesOf(tables.Kernel): "kernel", trace.TypesOf(tables.Operator): "op", trace.TypesOf(tables.Step): "step", trace.TypesOf(tables.Python): "call",
		trace.TypesOf(tables.Annotation): "range", trace.TypesOf(tables.Runtime): "call", trace.TypesOf(tables.Memcpy): "transfer",
	}[q.filter.Types], "event")
}

// time writes a time that the engine may have divided.
func (q *boundQuery) time(ns float64) string {
	if q.perStep() {
		return human.Duration(ns) + "/step"
	}
	return human.Duration(ns)
}
