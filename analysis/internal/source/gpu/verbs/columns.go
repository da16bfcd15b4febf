package verbs

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

// The columns that several verbs have.
var (
	keyColumn      = relation.Col("key", result.Text, "Names the row.").Detailed()
	rankColumn     = relation.Col("rank", result.ID, "The rank, if the trace says it.")
	deviceColumn   = relation.Col("device", result.ID, "The device's index within its rank.")
	stepColumn     = relation.Col("step", result.ID, "The step's number.")
	startColumn    = relation.Col("start_ns", result.Timestamp, "When it began.")
	durationColumn = relation.Col("duration_ns", result.Duration, "How long it lasted.").Summed()
	rowIDColumn    = relation.Col("row_id", result.Text, "The event's id, for `inspect` and `correlate`.")
	nameColumn     = relation.Col("name", result.Text, "The event's name.")
	identityColumn = relation.Col("identity", result.Text, "").Hide()
)

// A rowName names a row: by its key for users, and by its identity for a baseline. See relation.Relation.Identity.
// Row types embed it.
type rowName struct{ key, identity string }

func (n rowName) named() rowName { return n }

type namedRow interface{ named() rowName }

func keyField[T namedRow]() relation.Field[T] {
	return relation.Of(keyColumn, func(row T) any { return row.named().key })
}

func identityField[T namedRow]() relation.Field[T] {
	return relation.Of(identityColumn, func(row T) any { return row.named().identity })
}

// sortLargestFirst orders rows by a figure, and then by their keys.
func sortLargestFirst[T namedRow](rows []T, figure func(T) int64) {
	slices.SortFunc(rows, func(a, b T) int {
		if x, y := figure(a), figure(b); x != y {
			return cmp.Compare(y, x)
		}
		return strings.Compare(a.named().key, b.named().key)
	})
}

// answer returns the relation of some rows, with what most verbs say beside them. Main is the column that matters most.
func answer[T any](q *boundQuery, fields relation.Fields[T], rows []T, main string) relation.Relation {
	rel := fields.Tabulate(rows)
	rel.Main, rel.Steps, rel.Auxiliary = main, q.stepsInScope(), q.auxiliary()
	if slices.Contains(rel.Columns, identityColumn) {
		rel.Identity = relation.Ident(identityColumn.Name)
	}
	return rel
}

// nameIdentities returns a function that gives a name's identity. That is costly to work out, and only a baseline needs it.
func (q *boundQuery) nameIdentities() func(id int64) string {
	if q.args.Has("baseline") {
		return q.trace.Identities()
	}
	return q.trace.Names.Text
}
