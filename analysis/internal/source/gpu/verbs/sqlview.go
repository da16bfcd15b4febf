package verbs

import (
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store/sandbox"
	"veloq-lsp/analysis/result"
)

// A viewColumn is a column of the documented view of the events e, whose names are n.
type viewColumn struct {
	name  string
	value relation.SQL
	// joins bring what the value reads beside the event, its name and its thread. Each costs time even if the column is not read.
	joins []relation.SQL
}

func plainColumn(name string, value relation.SQL) viewColumn {
	return viewColumn{name: name, value: value}
}

// textColumn is a column with the text that an id stands for, once any joins have brought that id.
func textColumn(name, id string, joins ...relation.SQL) viewColumn {
	alias := relation.Ident("text of " + name)
	return viewColumn{name, relation.Q("?.text", alias), append(joins, relation.Q(`LEFT JOIN "#names" ? ON ?.id = ?`, alias, alias, relation.Q(id)))}
}

func eventColumns(t *trace.Trace) []viewColumn {
	path := relation.Q("JOIN ? p ON p.id = e.path", t.PathRows())
	stack := relation.Q("JOIN ? s ON s.id = e.attributed_stack", t.PathRows())
	return []viewColumn{
		plainColumn("row_id", trace.RowIDSQL("e.type", "e.event", "threads.suffix")),
		plainColumn("trace_index", relation.Q("e.file")),
		plainColumn("id", relation.Q("e.event::BIGINT")),
		plainColumn("parent_id", relation.Q("nullif(e.parent, -1)::BIGINT")),
		plainColumn("type", trace.TypeNameSQL("e.type")),
		plainColumn("name", relation.Q("n.text")),
		plainColumn("start_ns", relation.Q("e.start")),
		plainColumn("duration_ns", relation.Q("e.duration")),
		plainColumn("end_ns", relation.Q("e.start + e.duration")),
		plainColumn("self_ns", relation.Q("e.self")),
		plainColumn("rank", tables.Unpacked("e.rank")),
		plainColumn("device_id", tables.Unpacked("e.device")),
		plainColumn("stream_id", tables.Unpacked("e.stream")),
		plainColumn("step", tables.Unpacked("e.step")),
		plainColumn("pid", relation.Q("threads.pid")),
		plainColumn("tid", relation.Q("threads.tid")),
		plainColumn("is_comm", relation.Q("e.is_comm")),
		plainColumn("comm_kind", relation.Q("CASE WHEN e.is_comm THEN ? END", relation.EnumText(relation.Q("e.comm_kind"), tables.CommKinds))),
		plainColumn("external_id", tables.Unpacked("e.external")),
		plainColumn("correlation_id", tables.Unpacked("e.correlation")),
		plainColumn("bytes", tables.Unpacked("e.bytes")),
		textColumn("shape", "e.shape"),
		textColumn("op", "p.op", path),
		textColumn("annotation", "p.annotation", path),
		{"phase", relation.EnumText(relation.Q("p.phase"), tables.Phases), []relation.SQL{path}},
		plainColumn("class", relation.EnumText(relation.Q("e.class"), t.ClassNames())),
		textColumn("module", "s.module", stack),
		textColumn("module_class", "s.module_class", stack),
		textColumn("python_context", "s.frame_name", stack),
	}
}

// viewQuery returns a query that lacks only its views and its text. It runs in another process, so it carries its small tables with it.
func viewQuery(t *trace.Trace) sandbox.Query {
	query := sandbox.Query{
		Tables: map[string]relation.SQL{}, Lean: map[string]sandbox.LeanView{},
		Lookups: map[string]relation.SQL{"#names": inline(trace.NameFields.Tabulate(t.Names.List)), "#threads": inline(t.ThreadRows())},
	}
	for _, f := range t.FilesWithCapture() {
		query.Files = append(query.Files, f.Entry.Path(tables.EventsFile), f.Entry.Path(tables.PathsFile))
	}
	return query
}

// addView gives a query a view of the events, and a lean form of it without the columns that need joins.
func addView(query sandbox.Query, t *trace.Trace, name string, columns []viewColumn) {
	events := relation.Q("(SELECT *, ? AS is_comm, ? AS class FROM ? WHERE ?)", t.IsComm(), t.ClassSQL(), t.PortableEvents(inline), trace.AllTypes.Test("type"))
	var lean []viewColumn
	var leftOut []string
	for _, column := range columns {
		if len(column.joins) == 0 {
			lean = append(lean, column)
		} else {
			leftOut = append(leftOut, column.name)
		}
	}
	query.Tables[name], query.Lean[name] = selectColumns(events, columns), sandbox.LeanView{Select: selectColumns(events, lean), LeftOut: leftOut}
}

func selectColumns(events relation.SQL, columns []viewColumn) relation.SQL {
	var values, joins []relation.SQL
	joined := map[string]bool{}
	for _, column := range columns {
		values = append(values, relation.Q("? AS ?", column.value, relation.Ident(column.name)))
		for _, join := range column.joins {
			if text, _ := join.Prepared(); !joined[text] {
				joined[text], joins = true, append(joins, join)
			}
		}
	}
	return relation.Q(`SELECT ? FROM ? e JOIN "#names" n ON n.id = e.name JOIN "#threads" threads ON threads.file = e.file AND threads.thread = e.thread ?`,
		relation.Join(", ", values...), events, relation.Join(" ", joins...))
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
