package pytorch

import (
	"slices"

	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The columns that several verbs have.
var (
	keyColumn      = store.Col("key", result.Text, "Names the row.").Detailed()
	rankColumn     = store.Col("rank", result.ID, "The rank, if the trace says it.")
	deviceColumn   = store.Col("device", result.ID, "The device's index within its rank.")
	stepColumn     = store.Col("step", result.ID, "The step's number.")
	startColumn    = store.Col("start_ns", result.Timestamp, "When it began.")
	durationColumn = store.Col("duration_ns", result.Duration, "How long it lasted.").Summed()
	// identityColumn is for verbs that name their rows in Go. See store.Relation.Identity.
	identityColumn = hidden("identity", result.Text)
)

func hidden(name string, kind result.Type) store.Column {
	column := store.Col(name, kind, "")
	column.Hidden = true
	return column
}

// nested marks a column whose rows may lie inside each other.
func nested(column store.Column) store.Column {
	column.SumOf = "self_ns"
	return column
}

// without returns the relation less one column, which its rows have but the trace cannot fill.
func without(relation store.Relation, name string) store.Relation {
	at := slices.IndexFunc(relation.Columns, func(c store.Column) bool { return c.Name == name })
	relation.Columns = slices.Delete(slices.Clone(relation.Columns), at, at+1)
	for i, row := range relation.Rows {
		relation.Rows[i] = slices.Delete(row, at, at+1)
	}
	return relation
}

func late(column store.Column) store.Column {
	column.Late = true
	return column
}

// integers returns integer columns for a table that only SQL reads.
func integers(names ...string) []store.Column {
	columns := make([]store.Column, len(names))
	for i, name := range names {
		columns[i] = store.Col(name, result.Number, "")
	}
	return columns
}
