package tables

import (
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// A SyncKind says what a call waited for, or made a stream wait for. Its numbers are stored in the cache.
type SyncKind int32

// The kinds of synchronisation.
const (
	StreamSync      SyncKind = iota + 1 // The host waited for Stream.
	ContextSync                         // The host waited for every stream of Device.
	EventSync                           // The host waited for, or asked about, an event that was recorded on EventStream.
	StreamWaitEvent                     // Stream was made to wait for an event that was recorded on EventStream.
)

// A SyncRow is what the driver recorded about a synchronising call. Rows are in the order of the file.
type SyncRow struct {
	Call        int32  `parquet:"call"` // The index of the runtime or driver call.
	Kind        int32  `parquet:"kind"`
	Device      Packed `parquet:"device"`
	Stream      Packed `parquet:"stream"`
	EventStream Packed `parquet:"event_stream"`
	RecordCall  int32  `parquet:"record_call"` // The index of the call that recorded the event, or -1 if it is not known.
}

// ReadSyncs reads the synchronisation records of the cache entry in dir.
func ReadSyncs(dir string) ([]SyncRow, error) {
	return parquet.ReadFile[SyncRow](filepath.Join(dir, SyncsFile))
}
