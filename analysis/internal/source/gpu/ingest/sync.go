package ingest

import (
	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Sync is what the driver recorded about a synchronising call: which stream, device or event it concerned.
// The call itself is an Event. Fields that a format does not know stay zero.
type Sync struct {
	Kind        tables.SyncKind
	Correlation tables.Packed // That of the call.

	// Any thread of the call's process, and a time during the call. They tell apart calls that share a correlation id.
	Thread ThreadIndex
	Time   int64

	Device, Stream tables.Packed

	// These are for the kinds that wait for an event: its stream, and the correlation id of the call that recorded it.
	EventStream, RecordCorrelation tables.Packed
}

// AddSync adds a synchronisation record. A file needs none: without them, waits are inferred from the calls' names and times.
func (b *Builder) AddSync(record Sync) { b.pendingSyncs = append(b.pendingSyncs, record) }

// linkSyncs ties each synchronisation record to its calls, and drops those that have none. The launches must be sorted.
func (r *recording) linkSyncs() {
	var callHint, recordHint presorted.Hint
	for _, record := range r.pendingSyncs {
		if !record.Correlation.Present() {
			continue
		}
		place := &event{thread: record.Thread, start: record.Time}
		row := tables.SyncRow{
			Call: r.launchOf(place, record.Correlation, &callHint), Kind: int32(record.Kind),
			Device: record.Device, Stream: record.Stream, EventStream: record.EventStream, RecordCall: none,
		}
		if record.RecordCorrelation.Present() {
			row.RecordCall = r.launchOf(place, record.RecordCorrelation, &recordHint)
		}
		if row.Call != none {
			r.syncs = append(r.syncs, row)
		}
	}
	r.pendingSyncs = nil
}
