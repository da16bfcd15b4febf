package pytorch

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

const maxSQLRows = 100_000

func sqlVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "sql", Doc: "Runs one SELECT over the view `events`.", Limit: 1000,
			Fields: []schema.Field{{Name: "sql", Required: true, Doc: "The SELECT, in DuckDB's dialect. " +
				"A column whose name ends in `_ns`, `bytes` or `_pct` is shown with that unit."}},
		},
		plan: planSQL,
		headline: func(_ *question, table *result.Table) string {
			if table.Matched > 1 {
				return human.Plural(table.Matched, "row")
			}
			var facts []string
			for i, column := range table.Columns {
				facts = append(facts, human.Plain(result.Answer{}.Format(column, table.Rows[0][i])))
			}
			return human.Join(facts...)
		},
	}
}

func planSQL(ctx context.Context, q *question) (store.Relation, error) {
	columns, rows, err := q.trace.runSQL(ctx, q.args.Text("sql"))
	if refused := (*store.GuardError)(nil); errors.As(err, &refused) {
		code := map[store.Fault]diagnostics.Code{
			store.Invalid: codeSQLInvalid, store.Forbidden: codeSQLForbidden, store.TooSlow: codeSQLLimit, store.TooLarge: codeSQLLimit,
		}[refused.Fault]
		err = source.NewProblem(code, "sql", "%s", refused.Message)
	}
	relation := store.Relation{Columns: columns, Rows: rows}
	for i, c := range columns {
		switch {
		case c.Name == "start_ns" || c.Name == "end_ns":
			columns[i].Type = result.Timestamp
		case c.Type == result.Number && (c.Name == "rank" || c.Name == "step" || c.Name == "device_id" || c.Name == "stream_id"):
			columns[i].Type = result.ID
		case relation.Main == "" && (c.Type == result.Duration || c.Type == result.Bytes):
			relation.Main = c.Name
		}
	}
	return relation, err
}

var (
	sqlWord    = regexp.MustCompile(`\w+`)
	selectsAll = regexp.MustCompile(`(?i)select\s+\*`)
)

// runSQL runs a text over the view. Stacks make a hundred thousand call paths, and to hand those over takes longer
// than most statements do. So it first gets only those of their columns that it names. A wrong guess only costs time.
func (t *trace) runSQL(ctx context.Context, text string) ([]store.Column, [][]any, error) {
	columns, rows, err := t.runOverView(ctx, text, pathColumnsNamedIn(text))
	if err != nil && strings.Contains(err.Error(), columnLeftOut) {
		return t.runOverView(ctx, text, pathColumns)
	}
	return columns, rows, err
}

func pathColumnsNamedIn(text string) []pathColumn {
	if selectsAll.MatchString(text) {
		return pathColumns
	}
	words := sqlWord.FindAllString(strings.ToLower(text), -1)
	return slices.DeleteFunc(slices.Clone(pathColumns), func(c pathColumn) bool { return !slices.Contains(words, c.name) })
}

func (t *trace) runOverView(ctx context.Context, text string, given []pathColumn) ([]store.Column, [][]any, error) {
	query, err := t.publicView(given)
	if err != nil {
		return nil, nil, err
	}
	query.Text, query.Limit = text, maxSQLRows
	return t.store.Guarded(ctx, query)
}
