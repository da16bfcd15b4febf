package pytorch

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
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
func (q *question) finding(facts, name, share string) string {
	const fewest = 12
	room := human.HintWidth - len([]rune(facts+" · "+share)) - min(len(share), 1)
	if q.args.Has("expect") {
		room -= len([]rune("✓ "))
	}
	return human.Join(facts, strings.TrimSpace(human.Name(name, max(room, fewest))+" "+share))
}

// noun says what the question's events are.
func (q *question) noun() string {
	return cmp.Or(map[typeSet]string{
		typesOf(kineto.Kernel): "kernel", typesOf(kineto.Operator): "op", typesOf(kineto.Step): "step", typesOf(kineto.Python): "call",
		typesOf(kineto.Annotation): "range", typesOf(kineto.Runtime): "call", typesOf(kineto.Memcpy): "transfer",
	}[q.types], "event")
}

// time writes a time that the engine may have divided.
func (q *question) time(ns float64) string {
	if q.perStep() {
		return human.Duration(ns) + "/step"
	}
	return human.Duration(ns)
}
