package pytorch

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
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
	t := q.trace
	query, err := t.publicView()
	if err != nil {
		return store.Relation{}, err
	}
	query.Text, query.Limit = q.args.Text("sql"), maxSQLRows
	columns, rows, err := t.store.Guarded(ctx, query)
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

// publicView returns a query that lacks only its text: the documented view of the events, and all that it reads.
// It runs in another process, so it carries its small tables with it.
func (t *trace) publicView() (query store.GuardedQuery, err error) {
	all, err := t.loadPaths()
	if err != nil {
		return query, err
	}
	var nameRows, pathRows, contextRows, stepRows [][]any
	for _, n := range t.names.list {
		nameRows = append(nameRows, []any{n.id, n.text, classOf(n)})
	}
	for id, text := range all.modules {
		if t.names.byID[id] == nil {
			nameRows = append(nameRows, []any{id, text, nil})
		}
	}
	// Many paths differ only in what the view does not show.
	type shown struct{ op, annotation, phase, frame, module, class int64 }
	contexts := map[shown]int64{}
	for _, p := range all.list {
		c := shown{p.op, p.annotation, int64(p.phase), p.frame, p.module, p.moduleClass}
		if _, known := contexts[c]; !known {
			contexts[c] = int64(len(contexts))
			contextRows = append(contextRows, []any{contexts[c], c.op, c.annotation, c.phase, c.frame, c.module, c.class})
		}
		pathRows = append(pathRows, []any{p.ID, contexts[c]})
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
	query.Lookups = map[string]store.SQL{
		"#names":    inline(append(integers("id"), store.Col("text", result.Text, ""), store.Col("class", result.Text, "")), nameRows),
		"#paths":    inline(integers("id", "context"), pathRows),
		"#contexts": inline(integers("context", "op", "annotation", "phase", "frame", "module", "module_class"), contextRows),
		"#threads":  inline(threadColumns, t.threadRows()),
	}
	named := store.Q(`(SELECT id, c.* FROM "#paths" JOIN (
		SELECT context, op.text AS op, annotation.text AS annotation, ? AS phase, frame.text AS frame, module.text AS module, class.text AS module_class
		FROM "#contexts" c LEFT JOIN "#names" op ON op.id = c.op LEFT JOIN "#names" annotation ON annotation.id = c.annotation
			LEFT JOIN "#names" frame ON frame.id = c.frame LEFT JOIN "#names" module ON module.id = c.module
			LEFT JOIN "#names" class ON class.id = c.module_class) c USING (context))`, pick(store.Q("c.phase"), phaseNames))
	view := store.Q(`SELECT ? AS row_id, e.file AS trace_index, e.event::BIGINT AS id, nullif(e.parent, -1)::BIGINT AS parent_id,
			? AS type, n.text AS name, e.start AS start_ns, e.duration AS duration_ns, e.start + e.duration AS end_ns, e.self AS self_ns,
			? AS rank, ? AS device_id, ? AS stream_id, ? AS step, threads.pid, threads.tid,
			e.is_comm, CASE WHEN e.is_comm THEN ? END AS comm_kind, ? AS external_id, ? AS correlation_id, ? AS bytes, shapes.text AS shape,
			p.op, p.annotation, p.phase, n.class, s.module, s.module_class, s.frame AS python_context
		FROM (SELECT *, ? AS is_comm FROM ? WHERE ?) e JOIN "#names" n ON n.id = e.name LEFT JOIN "#names" shapes ON shapes.id = e.shape
			JOIN ? p ON p.id = e.path JOIN ? s ON s.id = e.stack JOIN "#threads" threads ON threads.file = e.file AND threads.thread = e.thread`,
		rowIDText("e.type", "e.event", "threads.suffix"), pick(store.Q("e.type"), typeTexts(kineto.Type.String)),
		unpacked("e.rank"), unpacked("e.device"), unpacked("e.stream"), unpacked("e.step"),
		pick(store.Q("e.comm_kind"), kineto.CommKinds), unpacked("e.external"), unpacked("e.correlation"), unpacked("e.bytes"),
		t.isComm(), events, allTypes.test("type"), named, named)
	query.Tables = map[string]store.SQL{"events": view}
	return query, nil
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
