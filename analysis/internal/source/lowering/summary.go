package lowering

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

var summaryVerb = source.Verb{
	Name: "summary",
	Doc:  "Counts the operators, their origins, and those that lowering added.",
	Bind: source.Funcs{
		Plan:     planSummary,
		Headline: func(_ schema.Args, t source.Trace, _ *result.Table) string { return t.Headline() },
	}.Bind,
}

func planSummary(_ context.Context, _ schema.Args, from source.Trace) (relation.Relation, error) {
	t := from.(*trace)
	rel := relation.Relation{Columns: []relation.Column{keyColumn}, Rows: [][]any{{"summary"}}, Main: "records", Identity: relation.Ident(keyColumn.Name)}
	add := func(name, doc string, n int) {
		rel.Columns = append(rel.Columns, relation.Col(name, result.Number, doc))
		rel.Rows[0] = append(rel.Rows[0], int64(n))
	}
	distinct := func(value func(*record) string) int { return len(tallyBy(t.records, value)) }
	count := func(is func(*record) bool) (n int) {
		for _, r := range t.records {
			if is(r) {
				n++
			}
		}
		return n
	}
	add("records", "The TOSA operators that have a record. Constants have none.", len(t.records))
	add("tosa_ops", "The kinds of TOSA operator.", distinct((*record).tosaOp))
	add("calls", "The calls in the model that they come from.", distinct(func(r *record) string { return r.call.v }))
	add("modules", "The innermost modules that they come from.", distinct((*record).modulePath))
	add("lines", "The innermost lines of your code that they come from.", distinct(t.names.line))
	add("rescales", "The RESCALE operators.", count(func(r *record) bool { return r.tosaOp() == "RESCALE" }))
	add("transposes", "The TRANSPOSE operators.", count(func(r *record) bool { return r.tosaOp() == "TRANSPOSE" }))
	add("inserted_transposes", "Those of them that lowering added.", count((*record).insertedTranspose))
	add("without_source", "The operators with no frame in your code.", count(func(r *record) bool { return r.stack.user() == nil }))
	return rel, nil
}
