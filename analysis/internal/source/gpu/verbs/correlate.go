package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/result"
)

type correlationRow struct {
	id string
	analyze.Correlation
}

var correlateFields = relation.Fields[correlationRow]{
	relation.Of(keyColumn, func(r correlationRow) any { return r.id }),
	relation.Of(relation.Col("seed_row_id", result.Text, "The id that was asked about."),
		func(r correlationRow) any { return r.id }),
	relation.Of(relation.Col("seed", result.JSON, "Its event, if the trace has one."), correlationRow.seed),
	relation.Of(relation.Col("events", result.JSON, "The event with its parent, step and children, and the operators, launch calls and device work tied to it."),
		func(r correlationRow) any { return jsonCell(references(r.Events)) }),
	relation.Of(relation.Col("links", result.JSON, "The relations between those events."),
		func(r correlationRow) any { return jsonCell(describeLinks(r.Links)) }),
}

func (r correlationRow) seed() any {
	if r.Seed == nil {
		return nil
	}
	return jsonCell(reference(r.Seed))
}

func correlateVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "correlate", Doc: "Follows events from operator to launch call to kernel, and back.", Fields: []schema.Field{idsField}},
		shapes: [][]relation.Column{correlateFields.Columns()},
		plan: func(ctx context.Context, q *boundQuery) (relation.Relation, error) {
			var rows []correlationRow
			for _, id := range q.args.List("ids") {
				found, err := analyze.Correlate(ctx, q.trace, id)
				if err != nil {
					return relation.Relation{}, err
				}
				rows = append(rows, correlationRow{id, found})
			}
			return correlateFields.Tabulate(rows), nil
		},
		headline: func(q *boundQuery, table *result.Table) string {
			var seed shownEvent
			var events []struct{}
			decodeCell(table.Cell(0, "seed"), &seed)
			decodeCell(table.Cell(0, "events"), &events)
			return human.Join(notFound(table, "seed"), seed.headline(q, human.Plural(len(events), "event")))
		},
	}
}
