package analyze

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// batchEvents is about how many events one statement may return. DuckDB holds a whole result, whatever its memory limit.
// It is a variable so that tests can make batches of small traces.
var batchEvents int64 = 500_000

// samplesPerBatch is how many events of each batch are looked at to place its bounds.
const samplesPerBatch = 100

// batchesByStart divides the selected events into batches of about batchEvents, and returns the condition for each, in order of time.
// Events that start together are in one batch.
func batchesByStart(ctx context.Context, t *trace.Trace, selection relation.SQL) ([]relation.SQL, error) {
	var bounds []int64
	if t.EventCount() > batchEvents {
		var start, samples int64
		sample := relation.Q("SELECT start FROM (SELECT file, event, start ?) WHERE hash(file, event) % ? = 0 ORDER BY start",
			selection, batchEvents/samplesPerBatch)
		err := t.Store.Scan(ctx, sample, []any{&start}, func() error {
			if samples++; samples%samplesPerBatch == 0 {
				bounds = append(bounds, start)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}

	var batches []relation.SQL
	notEarlier := relation.Q("true")
	for _, bound := range slices.Compact(bounds) {
		batches = append(batches, relation.And(notEarlier, relation.Q("start < ?", bound)))
		notEarlier = relation.Q("start >= ?", bound)
	}
	return append(batches, notEarlier), nil
}
