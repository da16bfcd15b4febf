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
	view, files, err := t.publicView()
	if err != nil {
		return store.Relation{}, err
	}
	columns, rows, err := t.store.Guarded(ctx, store.GuardedQuery{
		Files: files, Tables: map[string]store.SQL{"events": view}, Text: q.args.Text("sql"), Limit: maxSQLRows,
	})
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

// publicView returns the documented view of the events, and the files that it reads.
// It runs in another process, so it carries its small tables with it.
func (t *trace) publicView() (view store.SQL, files []string, err error) {
	all, err := t.loadPaths()
	if err != nil {
		return view, nil, err
	}
	var nameRows, pathRows, stepRows [][]any
	for _, n := range t.names.list {
		nameRows = append(nameRows, []any{n.id, n.text, classOf(n)})
	}
	for _, p := range all.list {
		pathRows = append(pathRows, []any{
			p.ID, p.op, p.annotation, phaseNames[p.phase], p.frame, orNil(all.modules[p.module]), orNil(all.modules[p.moduleClass]),
		})
	}
	events := t.events(t.files)
	if t.customSteps != nil {
		for _, s := range t.steps {
			stepRows = append(stepRows, s.row())
		}
		events = t.eventsWithSteps(t.files, inline(customStepColumns, stepRows))
	}
	for _, f := range t.files {
		files = append(files, f.entry.Path(kineto.EventsFile))
	}
	texts := func(names ...string) (columns []store.Column) {
		for _, name := range names {
			columns = append(columns, store.Col(name, result.Text, ""))
		}
		return columns
	}
	pathColumns := append(append(integers("id", "op", "annotation"), texts("phase")...), append(integers("frame"), texts("module", "module_class")...)...)
	return store.Q(`WITH names AS MATERIALIZED ?, paths AS MATERIALIZED ?, named AS MATERIALIZED (
			SELECT p.* REPLACE (op.text AS op, annotation.text AS annotation, frame.text AS frame) FROM paths p
			LEFT JOIN names op ON op.id = p.op LEFT JOIN names annotation ON annotation.id = p.annotation LEFT JOIN names frame ON frame.id = p.frame)
		SELECT ? AS row_id, e.file AS trace_index, e.event::BIGINT AS id, nullif(e.parent, -1)::BIGINT AS parent_id,
			? AS type, n.text AS name, e.start AS start_ns, e.duration AS duration_ns, e.start + e.duration AS end_ns, e.self AS self_ns,
			? AS rank, ? AS device_id, ? AS stream_id, ? AS step, threads.pid, threads.tid,
			e.is_comm, CASE WHEN e.is_comm THEN ? END AS comm_kind, ? AS external_id, ? AS correlation_id, ? AS bytes, shapes.text AS shape,
			p.op, p.annotation, p.phase, n.class, s.module, s.module_class, s.frame AS python_context
		FROM (SELECT *, ? AS is_comm FROM ? WHERE ?) e JOIN names n ON n.id = e.name LEFT JOIN names shapes ON shapes.id = e.shape
			JOIN named p ON p.id = e.path JOIN named s ON s.id = e.stack JOIN ? threads ON threads.file = e.file AND threads.thread = e.thread`,
		inline(append(integers("id"), texts("text", "class")...), nameRows), inline(pathColumns, pathRows),
		rowIDText("e.type", "e.event", "threads.suffix"), pick(store.Q("e.type"), typeTexts(kineto.Type.String)),
		unpacked("e.rank"), unpacked("e.device"), unpacked("e.stream"), unpacked("e.step"),
		pick(store.Q("e.comm_kind"), kineto.CommKinds), unpacked("e.external"), unpacked("e.correlation"), unpacked("e.bytes"),
		t.isComm(), events, allTypes.test("type"), inline(threadColumns, t.threadRows())), files, nil
}

// inline selects rows of texts and integers from one bound JSON value.
func inline(columns []store.Column, rows [][]any) store.SQL {
	cells := make([]store.SQL, len(columns))
	for i, c := range columns {
		kind := store.Q("BIGINT")
		if c.Type == result.Text {
			kind = store.Q("VARCHAR")
		}
		cells[i] = store.Q("cells[?]::? AS ?", i+1, kind, store.Ident(c.Name))
	}
	return store.Q(`(SELECT ? FROM (SELECT unnest(from_json(?::VARCHAR, '[["VARCHAR"]]')) AS cells))`, store.Join(", ", cells...), string(jsonCell(rows)))
}
