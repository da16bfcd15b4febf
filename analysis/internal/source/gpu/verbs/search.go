package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

func searchVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "search", Doc: "Lists events.", Limit: 100, Fields: eventFields, Link: linkFrame("name")},
		shapes: [][]relation.Column{referenceFields.Columns()},
		check:  func(q *boundQuery) { q.checkEvents(nil) },
		plan:   planSearch,
		headline: func(q *boundQuery, table *result.Table) string {
			found := human.Plural(table.Matched, q.noun())
			if q.args.Has("sort") || table.Matched == 1 {
				return q.finding(found, text(table.Cell(0, "name")), human.Duration(human.Float(table.Cell(0, "duration_ns"))))
			}
			return human.Join(found, q.time(total(table, "duration_ns")))
		},
		drill: drillEvent("row_id"),
	}
}

// planSearch leaves the events in SQL, since there can be millions, and looks up texts only for those that are shown.
func planSearch(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	t := q.trace
	selection, err := t.Select(q.filter)
	if err != nil {
		return relation.Relation{}, err
	}
	texts, err := t.Texts(ctx)
	if err != nil {
		return relation.Relation{}, err
	}
	threads, err := t.Table(ctx, "threads", t.ThreadRows)

	rel := answer(q, referenceFields, nil, "duration_ns")
	rel.Listed, rel.Order = true, relation.Q("start_ns, file, event")
	rel.Divisor = t.CountSteps(q.filter).SQL(relation.Ident(rankColumn.Name))
	rel.Select = relation.Q(`SELECT file, event, thread, type AS type_id, name AS name_id, shape AS shape_id, comm_kind AS kind_id,
			start AS start_ns, duration AS duration_ns, ? AS rank, ? AS device_id, ? AS stream_id, ? AS step,
			CASE WHEN ? THEN true END AS is_comm, ? AS external_id, ? AS correlation_id, ? AS bytes ?`,
		tables.Unpacked("e.rank"), tables.Unpacked("device"), tables.Unpacked("stream"), tables.Unpacked("e.step"),
		t.IsComm(), tables.Unpacked("external"), tables.Unpacked("correlation"), tables.Unpacked("e.bytes"), selection)
	rel.Finish = func(rows relation.SQL) relation.SQL {
		id := trace.RowIDSQL("r.type_id", "r.event", "threads.suffix")
		return relation.Q(`SELECT r.*, ? AS key, ? AS row_id, ? AS type, names.text AS name, threads.worker,
				CASE WHEN r.is_comm THEN ? END AS comm_kind, shapes.text AS shape
			FROM (?) r JOIN ? names ON names.id = r.name_id JOIN ? threads ON threads.file = r.file AND threads.thread = r.thread
				LEFT JOIN ? shapes ON shapes.id = r.shape_id`,
			id, id, trace.TypeNameSQL("r.type_id"), relation.EnumText(relation.Q("r.kind_id"), tables.CommKinds), rows, texts, threads, texts)
	}
	return rel, err
}
