package verbs

import (
	"context"
	"errors"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/sandbox"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

const maxSQLRows = 100_000

func sqlVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "sql", Doc: "Runs one SELECT over the view `events`, or `events_full`.", Limit: 1000,
			Fields: []schema.Field{{Name: "sql", Required: true, Doc: "The SELECT, in DuckDB's dialect. " +
				"A column whose name ends in `_ns`, `bytes` or `_pct` is shown with that unit."}},
		},
		plan: planSQL,
		headline: func(_ *boundQuery, table *result.Table) string {
			if table.Matched > 1 {
				return human.Plural(table.Matched, "row")
			}
			var facts []string
			for _, column := range table.Columns {
				facts = append(facts, human.Plain(result.Answer{}.Format(column, table.Cell(0, column.Name))))
			}
			return human.Join(facts...)
		},
	}
}

func planSQL(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	query := viewQuery(q.trace)
	addView(query, q.trace, "events", eventColumns(q.trace))
	// Its tables take a scan of the trace to make, and a statement cannot read a view without spelling its name.
	if strings.Contains(strings.ToLower(q.args.Text("sql")), fullViewName) {
		if err := addFullView(ctx, query, q.trace); err != nil {
			return relation.Relation{}, err
		}
	}
	query.Text, query.Limit = q.args.Text("sql"), maxSQLRows
	columns, rows, err := sandbox.Run(ctx, q.trace.Store, query)
	if refused := (*sandbox.Error)(nil); errors.As(err, &refused) {
		code := map[sandbox.Fault]diagnostics.Code{
			sandbox.Invalid: codeSQLInvalid, sandbox.Forbidden: codeSQLForbidden, sandbox.TooSlow: codeSQLLimit, sandbox.TooLarge: codeSQLLimit,
		}[refused.Fault]
		err = source.NewProblem(code, "sql", "%s", refused.Message)
	}
	rel := relation.Relation{Columns: columns, Rows: rows}
	for i, c := range columns {
		switch {
		case c.Name == "start_ns" || c.Name == "end_ns":
			columns[i].Type = result.Timestamp
		case c.Type == result.Number && (c.Name == "rank" || c.Name == "step" || c.Name == "device_id" || c.Name == "stream_id"):
			columns[i].Type = result.ID
		case rel.Main == "" && (c.Type == result.Duration || c.Type == result.Bytes):
			rel.Main = c.Name
		}
	}
	return rel, err
}
