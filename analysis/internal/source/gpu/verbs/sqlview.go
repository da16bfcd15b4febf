package verbs

import (
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store/sandbox"
	"veloq-lsp/analysis/result"
)

// eventsView returns a query that lacks only its text: the documented view of the events, and all that it reads.
// It runs in another process, so it carries its small tables with it.
//
// Each LEFT JOIN is with a grouped selection. DuckDB then knows that it adds no rows, and skips it if its columns are not read.
func eventsView(t *trace.Trace) (query sandbox.Query) {
	for _, f := range t.Files {
		query.Files = append(query.Files, f.Entry.Path(tables.EventsFile), f.Entry.Path(tables.PathsFile))
	}
	names := append(slices.Clone(trace.NameFields), relation.Text("class", func(n *trace.Name) any { return n.Class() }))
	query.Lookups = map[string]relation.SQL{"#names": inline(names.Tabulate(t.Names.List)), "#threads": inline(t.ThreadRows())}

	var textJoins []relation.SQL
	textOf := func(id string) relation.SQL {
		alias := relation.Ident("text of " + id)
		textJoins = append(textJoins, relation.Q(`LEFT JOIN (SELECT id, any_value(text) AS text FROM "#names" GROUP BY id) ? ON ?.id = ?`, alias, alias, relation.Q(id)))
		return relation.Q("?.text", alias)
	}
	columns := relation.Q(`? AS row_id, e.file AS trace_index, e.event::BIGINT AS id, nullif(e.parent, -1)::BIGINT AS parent_id,
			? AS type, n.text AS name, e.start AS start_ns, e.duration AS duration_ns, e.start + e.duration AS end_ns, e.self AS self_ns,
			? AS rank, ? AS device_id, ? AS stream_id, ? AS step, threads.pid, threads.tid,
			e.is_comm, CASE WHEN e.is_comm THEN ? END AS comm_kind, ? AS external_id, ? AS correlation_id, ? AS bytes, ? AS shape,
			? AS op, ? AS annotation, ? AS phase, n.class, ? AS module, ? AS module_class, ? AS python_context`,
		trace.RowIDSQL("e.type", "e.event", "threads.suffix"), trace.TypeNameSQL("e.type"),
		tables.Unpacked("e.rank"), tables.Unpacked("e.device"), tables.Unpacked("e.stream"), tables.Unpacked("e.step"),
		relation.EnumText(relation.Q("e.comm_kind"), tables.CommKinds),
		tables.Unpacked("e.external"), tables.Unpacked("e.correlation"), tables.Unpacked("e.bytes"), textOf("e.shape"),
		textOf("p.op"), textOf("p.annotation"), relation.EnumText(relation.Q("p.phase"), tables.Phases),
		textOf("s.module"), textOf("s.module_class"), textOf("s.frame_name"))
	query.Tables = map[string]relation.SQL{"events": relation.Q(`SELECT ?
		FROM (SELECT *, ? AS is_comm FROM ? WHERE ?) e
			JOIN "#names" n ON n.id = e.name JOIN "#threads" threads ON threads.file = e.file AND threads.thread = e.thread
			LEFT JOIN ? p ON p.id = e.path LEFT JOIN ? s ON s.id = e.attributed_stack ?`,
		columns, t.IsComm(), t.PortableEvents(inline), trace.AllTypes.Test("type"), t.PathRows(), t.PathRows(), relation.Join(" ", textJoins...))}
	return query
}

// inline selects rows of texts and integers from bound JSON values, one for each column.
func inline(table relation.Relation) relation.SQL {
	lists, cells := make([]relation.SQL, len(table.Columns)), make([]any, len(table.Rows))
	for i, c := range table.Columns {
		layout := `["BIGINT"]`
		if c.Type == result.Text {
			layout = `["VARCHAR"]`
		}
		for j := range table.Rows {
			cells[j] = table.Rows[j][i]
		}
		lists[i] = relation.Q("unnest(from_json(?::VARCHAR, ?)) AS ?", string(jsonCell(cells)), layout, relation.Ident(c.Name))
	}
	return relation.Q("(SELECT ?)", relation.Join(", ", lists...))
}
