package pytorch

import (
	"context"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// referenceColumns describe an event wherever one is shown.
var referenceColumns = []store.Column{
	late(keyColumn),
	late(rowIDColumn),
	late(store.Col("type", result.Text, "The event's type.").Detailed()),
	late(nameColumn),
	startColumn, durationColumn, rankColumn,
	late(store.Col("worker", result.Text, "The worker's name, or else the file's.").Detailed()),
	store.Col("device_id", result.ID, "The device's index within its rank."),
	store.Col("stream_id", result.ID, "The stream's id within its device."),
	stepColumn,
	store.Col("is_comm", result.Boolean, "Present if the event is communication.").Detailed(),
	store.Col("external_id", result.ID, "The profiler's `External id`.").Detailed(),
	store.Col("correlation_id", result.ID, "Ties device work to its launch call.").Detailed(),
	late(store.Col("comm_kind", result.Text, "The kind of collective.")),
	store.Col("bytes", result.Bytes, "The size of a copy, a fill or an allocation."),
	late(store.Col("shape", result.Text, "The operator's input shapes.")),
}

var (
	rowIDColumn = store.Col("row_id", result.Text, "The event's id, for `inspect` and `correlate`.")
	nameColumn  = store.Col("name", result.Text, "The event's name.")
)

// selectReferences selects the columns of referenceColumns that are cheap, those that the others are made from,
// and any more that are named.
func (t *trace) selectReferences(selection store.SQL, more ...store.SQL) store.SQL {
	return store.Q(`SELECT file, event, thread, type AS type_id, name AS name_id, shape AS shape_id, comm_kind AS kind_id,
			start AS start_ns, duration AS duration_ns, ? AS rank, ? AS device_id, ? AS stream_id, ? AS step,
			CASE WHEN ? THEN true END AS is_comm, ? AS external_id, ? AS correlation_id, ? ?`,
		unpacked("e.rank"), unpacked("device"), unpacked("stream"), unpacked("e.step"), t.isComm(), unpacked("external"), unpacked("correlation"),
		store.Join(", ", append([]store.SQL{store.Q("? AS bytes", unpacked("e.bytes"))}, more...)...), selection)
}

// finishReferences returns the function that adds the texts to what selectReferences gives.
func (t *trace) finishReferences(ctx context.Context) (func(rows store.SQL) store.SQL, error) {
	texts, err := t.texts(ctx)
	if err != nil {
		return nil, err
	}
	threads, err := t.threads(ctx)
	id := rowIDText("r.type_id", "r.event", "threads.suffix")
	return func(rows store.SQL) store.SQL {
		return store.Q(`SELECT r.*, ? AS key, ? AS row_id, ? AS type, names.text AS name, threads.worker,
				CASE WHEN r.is_comm THEN ? END AS comm_kind, shapes.text AS shape
			FROM (?) r JOIN ? names ON names.id = r.name_id JOIN ? threads ON threads.file = r.file AND threads.thread = r.thread
				LEFT JOIN ? shapes ON shapes.id = r.shape_id`,
			id, id, pick(store.Q("r.type_id"), typeTexts(kineto.Type.String)), pick(store.Q("r.kind_id"), kineto.CommKinds), rows, texts, threads, texts)
	}, err
}

// rowIDText is trace.rowID in SQL.
func rowIDText(typ, event, suffix string) store.SQL {
	return store.Q("? || ? || ?", pick(store.Q(typ), typeTexts(idPrefix)), store.Q(event), store.Q(suffix))
}

var threadColumns = append(integers("file", "thread"),
	store.Col("suffix", result.Text, ""), store.Col("worker", result.Text, ""), store.Col("pid", result.Text, ""), store.Col("tid", result.Text, ""))

func (t *trace) threadRows() (rows [][]any) {
	for _, f := range t.files {
		for i, thread := range f.Threads {
			worker := thread.Worker
			if worker == "" {
				worker = f.Worker
			}
			rows = append(rows, []any{f.index, int64(i), f.suffix, worker, thread.PID, thread.TID})
		}
	}
	return rows
}

// threads returns a table of threadColumns.
func (t *trace) threads(ctx context.Context) (store.SQL, error) {
	return t.table(ctx, &t.threadTable, threadColumns, t.threadRows)
}
