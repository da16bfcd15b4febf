package pytorch

import (
	"slices"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A pathColumn is a column of the view that follows from one of an event's call paths.
type pathColumn struct {
	name string
	of   string                      // The event's column that holds the path.
	text func(*labels, *path) string // Empty for none.
}

var pathColumns = []pathColumn{
	{"op", "path", func(l *labels, p *path) string { return l.name(p.op) }},
	{"annotation", "path", func(l *labels, p *path) string { return l.name(p.annotation) }},
	{"phase", "path", func(_ *labels, p *path) string { return phaseNames[p.phase] }},
	{"module", "stack", func(l *labels, p *path) string { return moduleText(l, p.module) }},
	{"module_class", "stack", func(l *labels, p *path) string { return moduleText(l, p.moduleClass) }},
	{"python_context", "stack", func(l *labels, p *path) string { return l.name(p.frame) }},
}

// columnLeftOut is the error of reading a pathColumn that the view was made without.
const columnLeftOut = "a column of the call paths was left out"

// publicView returns a query that lacks only its text: the documented view of the events, and all that it reads.
// It runs in another process, so it carries its small tables with it. Of pathColumns, only those given can be read.
func (t *trace) publicView(given []pathColumn) (query store.GuardedQuery, err error) {
	var nameRows, stepRows [][]any
	for _, n := range t.names.list {
		nameRows = append(nameRows, []any{n.id, n.text, classOf(n)})
	}
	query.Lookups = map[string]store.SQL{
		"#names":   inline(append(integers("id"), store.Col("text", result.Text, ""), store.Col("class", result.Text, "")), nameRows),
		"#threads": inline(threadColumns, t.threadRows()),
	}
	pathJoins, err := t.joinPaths(given, query.Lookups)
	if err != nil {
		return query, err
	}
	var fromPaths []store.SQL
	for _, c := range pathColumns {
		value := store.Q("CASE WHEN e.event >= 0 THEN error(?) ELSE n.text END", columnLeftOut) // Fails only if it is read.
		if slices.ContainsFunc(given, func(other pathColumn) bool { return other.name == c.name }) {
			value = store.Q("?.?", store.Ident("by "+c.of), store.Ident(c.name))
		}
		fromPaths = append(fromPaths, store.Q("? AS ?", value, store.Ident(c.name)))
	}

	events := t.events(t.files)
	if t.customSteps != nil {
		for _, s := range t.steps {
			stepRows = append(stepRows, s.row())
		}
		events = t.eventsWithSteps(t.files, inline(customStepColumns, stepRows))
	}
	for _, f := range t.files {
		query.Files = append(query.Files, f.entry.Path(kineto.EventsFile))
	}
	view := store.Q(`SELECT ? AS row_id, e.file AS trace_index, e.event::BIGINT AS id, nullif(e.parent, -1)::BIGINT AS parent_id,
			? AS type, n.text AS name, e.start AS start_ns, e.duration AS duration_ns, e.start + e.duration AS end_ns, e.self AS self_ns,
			? AS rank, ? AS device_id, ? AS stream_id, ? AS step, threads.pid, threads.tid,
			e.is_comm, CASE WHEN e.is_comm THEN ? END AS comm_kind, ? AS external_id, ? AS correlation_id, ? AS bytes, shapes.text AS shape,
			?, n.class, ?
		FROM (SELECT *, ? AS is_comm FROM ? WHERE ?) e JOIN "#names" n ON n.id = e.name LEFT JOIN "#names" shapes ON shapes.id = e.shape
			? JOIN "#threads" threads ON threads.file = e.file AND threads.thread = e.thread`,
		rowIDText("e.type", "e.event", "threads.suffix"), pick(store.Q("e.type"), typeTexts(kineto.Type.String)),
		unpacked("e.rank"), unpacked("e.device"), unpacked("e.stream"), unpacked("e.step"),
		pick(store.Q("e.comm_kind"), kineto.CommKinds), unpacked("e.external"), unpacked("e.correlation"), unpacked("e.bytes"),
		store.Join(", ", fromPaths[:3]...), store.Join(", ", fromPaths[3:]...), t.isComm(), events, allTypes.test("type"), pathJoins)
	query.Tables = map[string]store.SQL{"events": view}
	return query, nil
}

// joinPaths returns the joins, "by path" and "by stack", that bring some columns to the events. It adds what they read to lookups.
func (t *trace) joinPaths(columns []pathColumn, lookups map[string]store.SQL) (store.SQL, error) {
	if len(columns) == 0 {
		return store.SQL{}, nil
	}
	all, err := t.loadPaths()
	if err != nil {
		return store.SQL{}, err
	}
	// Many paths share each text, so they hold its number.
	shown, numbers := &labels{trace: t, all: all, name: t.names.text}, map[string]int64{"": 0}
	var textRows [][]any
	pathRows := make([][]any, len(all.list))
	for i, p := range all.list {
		pathRows[i] = append(make([]any, 0, 1+len(columns)), p.ID)
		for _, c := range columns {
			text := c.text(shown, p)
			number, known := numbers[text]
			if !known {
				number = int64(len(numbers))
				numbers[text], textRows = number, append(textRows, []any{number, text})
			}
			pathRows[i] = append(pathRows[i], number)
		}
	}
	names := []string{"id"}
	for _, c := range columns {
		names = append(names, c.name)
	}
	lookups["#paths"] = inline(integers(names...), pathRows)
	lookups["#texts"] = inline(append(integers("number"), store.Col("text", result.Text, "")), textRows)

	var joins []store.SQL
	for _, of := range []string{"path", "stack"} {
		var texts, sources []store.SQL
		for _, c := range columns {
			if name := store.Ident(c.name); c.of == of {
				texts = append(texts, store.Q("?.text AS ?", name, name))
				sources = append(sources, store.Q(`LEFT JOIN "#texts" ? ON ?.number = p.?`, name, name, name))
			}
		}
		if alias := store.Ident("by " + of); len(texts) > 0 {
			joins = append(joins, store.Q(`JOIN (SELECT id, ? FROM "#paths" p ?) ? ON ?.id = e.?`,
				store.Join(", ", texts...), store.Join(" ", sources...), alias, alias, store.Ident(of)))
		}
	}
	return store.Join(" ", joins...), nil
}

// inline selects rows of texts and integers from bound JSON values, one for each column.
func inline(columns []store.Column, rows [][]any) store.SQL {
	lists, cells := make([]store.SQL, len(columns)), make([]any, len(rows))
	for i, c := range columns {
		layout := `["BIGINT"]`
		if c.Type == result.Text {
			layout = `["VARCHAR"]`
		}
		for j, row := range rows {
			cells[j] = row[i]
		}
		lists[i] = store.Q("unnest(from_json(?::VARCHAR, ?)) AS ?", string(jsonCell(cells)), layout, store.Ident(c.Name))
	}
	return store.Q("(SELECT ?)", store.Join(", ", lists...))
}
