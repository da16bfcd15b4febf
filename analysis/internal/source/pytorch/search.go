package pytorch

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

func searchVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "search", Doc: "Lists events.", Limit: 100, Fields: eventFields, Link: linkFrame("name")},
		shapes: [][]store.Column{referenceColumns},
		check:  func(q *question) { q.checkEvents(nil) },
		plan:   planSearch,
		headline: func(q *question, table *result.Table) string {
			found := human.Plural(table.Matched, q.noun())
			if q.args.Has("sort") || table.Matched == 1 {
				return q.finding(found, text(table.Cell(0, "name")), human.Duration(human.Float(table.Cell(0, "duration_ns"))))
			}
			return human.Join(found, q.time(total(table, "duration_ns")))
		},
		drill: drillEvent("row_id"),
	}
}

func planSearch(ctx context.Context, q *question) (store.Relation, error) {
	selection, err := q.selection()
	if err != nil {
		return store.Relation{}, err
	}
	finish, err := q.trace.finishReferences(ctx)
	return store.Relation{
		Columns: referenceColumns, Select: q.trace.selectReferences(selection), Finish: finish,
		Order: store.Q("start_ns, file, event"), Main: "duration_ns", Steps: q.stepsInScope(), Listed: true, Auxiliary: q.auxiliary(),
	}, err
}
