package nsys

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A callID names an API call. Each process counts its correlation ids for itself.
type callID struct {
	process     processID
	correlation int64
}

// waitKinds has the kinds of wait by a part of their call's name. The column syncType would say the same,
// but its numbers differ from file to file, whatever the file's own list of them says.
var waitKinds = []struct {
	callName string
	kind     tables.SyncKind
}{
	{"StreamSynchronize", tables.StreamSync},
	{"DeviceSynchronize", tables.ContextSync},
	{"ThreadSynchronize", tables.ContextSync},
	{"CtxSynchronize", tables.ContextSync},
	{"EventSynchronize", tables.EventSync},
	{"EventQuery", tables.EventSync},
	{"StreamWaitEvent", tables.StreamWaitEvent},
}

// waitNames names the events of waits as PyTorch's profiler does.
var waitNames = map[tables.SyncKind]string{
	tables.StreamSync: "Stream Sync", tables.ContextSync: "Context Sync", tables.EventSync: "Event Sync", tables.StreamWaitEvent: "Stream Wait Event",
}

// waitOf returns the kind of wait that a call of this name is, or 0.
func waitOf(callName string) tables.SyncKind {
	for _, wait := range waitKinds {
		if strings.Contains(callName, wait.callName) {
			return wait.kind
		}
	}
	return 0
}

// An eventRecord says that a call recorded a CUDA event on a stream.
type eventRecord struct {
	process                    processID
	event, correlation, stream int64
}

func compareRecords(a, b eventRecord) int {
	return cmp.Or(cmp.Compare(a.process, b.process), cmp.Compare(a.event, b.event), cmp.Compare(a.correlation, b.correlation))
}

func (r *reader) readEventRecords() (records []eventRecord, err error) {
	var globalPID int64
	var record eventRecord
	err = r.db.scan(cupti+"CUDA_EVENT", []column{
		optional("globalPid", &globalPID), optional("eventId", &record.event), optional("correlationId", &record.correlation), optional("streamId", &record.stream),
	}, func() error {
		const recordSize = 64 // With the room that the list has to grow.
		record.process = processOf(globalPID)
		records = append(records, record)
		return r.builder.CheckRoom(int64(len(records)) * recordSize)
	})
	slices.SortFunc(records, compareRecords)
	return records, err
}

// lastRecord returns the last record of an event before the call that waits for it. A process numbers its calls in order.
func lastRecord(records []eventRecord, wait callID, event int64) (eventRecord, bool) {
	after, _ := slices.BinarySearchFunc(records, eventRecord{process: wait.process, event: event, correlation: wait.correlation}, compareRecords)
	if after == 0 || event == missing || records[after-1].process != wait.process || records[after-1].event != event {
		return eventRecord{}, false
	}
	return records[after-1], true
}

// readWaits reads what the driver recorded of synchronising calls. They have a device and a stream, but are no device work.
func (r *reader) readWaits() error {
	const table = cupti + "SYNCHRONIZATION"
	records, err := r.readEventRecords()
	if err != nil {
		return err
	}
	type wait struct {
		place
		kind tables.SyncKind
	}
	patterns := newMemo(func(w wait) pattern {
		return pattern{
			event: ingest.Event{
				Type: tables.Other, Name: r.builder.Text(cmp.Or(waitNames[w.kind], "Unknown Sync")), Thread: r.streamThread(w.place),
				Device: known(w.device), Stream: stream(w.stream),
			},
			details: r.details.add(table, w.globalPID, nil),
		}
	})

	var at row
	var where place
	var id, event int64
	return r.scanEvents(table, &at, []column{
		required("globalPid", &where.globalPID), optional("deviceId", &where.device), optional("streamId", &where.stream),
		optional("correlationId", &id), optional("eventId", &event),
	}, func() error {
		call := callID{processOf(where.globalPID), id}
		kind := r.waitingCalls[call]
		p := patterns.of(wait{where, kind})
		p.event.Correlation = correlation(id)
		if kind != 0 {
			sync := ingest.Sync{Kind: kind, Correlation: p.event.Correlation, Thread: p.event.Thread, Time: at.start, Device: p.event.Device, Stream: p.event.Stream}
			if record, ok := lastRecord(records, call, event); ok {
				sync.EventStream, sync.RecordCorrelation = stream(record.stream), correlation(record.correlation)
			}
			r.builder.AddSync(sync)
		}
		return r.add(&p.event, at, p.details)
	})
}
