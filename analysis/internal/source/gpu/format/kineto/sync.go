package kineto

import (
	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

const syncCategory = "cuda_sync"

// syncKinds has the kinds by the names of their events.
var syncKinds = map[string]tables.SyncKind{
	"Stream Sync":       tables.StreamSync,
	"Context Sync":      tables.ContextSync,
	"Event Sync":        tables.EventSync,
	"Stream Wait Event": tables.StreamWaitEvent,
}

// addSync adds the synchronisation record that an event is, if it is one.
func (r *eventReader) addSync(e *ingest.Event, entry *scan.Entry) {
	if r.batch.Symbols[entry.Category] != syncCategory {
		return
	}
	if kind, ok := syncKinds[r.batch.Symbols[entry.Name]]; ok {
		r.builder.AddSync(ingest.Sync{
			Kind: kind, Correlation: e.Correlation, Thread: e.Thread, Time: e.Start, Device: e.Device, Stream: e.Stream,
			EventStream: entry.Packed(scan.EventStream), RecordCorrelation: entry.Packed(scan.RecordCorrelation),
		})
	}
}
