package analyze

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// An Event is one event of a trace.
type Event struct {
	ID              string // Its row id.
	Type            tables.Type
	Name, Shape     string // The shape is empty if there is none.
	Start, Duration int64
	Thread          trace.Thread
	IsComm          bool
	CommKind        tables.CommKind
	Origin          tables.Origin

	Rank, Device, Stream, Step, External, Correlation, Bytes tables.Packed

	// What its relations are made from. See tables.EventRow.
	index, parent, frame, stepEvent, gpu, gpuOffset int64
}

// readEvents returns the events of a file that have these indexes.
func readEvents(ctx context.Context, t *trace.Trace, file *trace.File, indexes []int64) (events []*Event, err error) {
	var e Event
	var name, shape, thread int64
	err = t.Store.Scan(ctx, relation.Q(`SELECT event, type, name, shape, start, duration, thread, ?, comm_kind, position, text_offset, text_length,
			rank, device, stream, step, external, correlation, bytes, parent, frame, step_event, gpu, gpu_offset
		FROM ? WHERE ?`, t.IsComm(), t.Events([]*trace.File{file}), relation.In("event", indexes)),
		[]any{
			&e.index, &e.Type, &name, &shape, &e.Start, &e.Duration, &thread, &e.IsComm, &e.CommKind, &e.Origin.Position, &e.Origin.Offset, &e.Origin.Length,
			&e.Rank, &e.Device, &e.Stream, &e.Step, &e.External, &e.Correlation, &e.Bytes, &e.parent, &e.frame, &e.stepEvent, &e.gpu, &e.gpuOffset,
		}, func() error {
			e.ID, e.Name, e.Shape = file.RowID(e.index, e.Type), t.Names.Text(name), t.Names.Text(shape)
			e.Thread = trace.Thread{Thread: file.Threads[thread], File: file, Index: thread}
			events = append(events, new(e))
			return nil
		})
	return events, err
}

// nests reports whether the event is its parent's child. Device work and instants are not.
func (e *Event) nests() bool { return e.parent >= 0 && e.Duration > 0 && !e.Type.OnDevice() }

// isRoot reports whether a chain of ids can begin at the event: it is neither device work nor a launch call.
func (e *Event) isRoot() bool { return !e.Type.OnDevice() && !e.Type.Launches() }

// externalID returns a number that the events of one chain of external ids share, or 0. In files of 2023 the launch
// calls and kernels repeat their correlation id there, so their chain is apart from that of the operator it happens to name.
func (e *Event) externalID() int64 {
	switch {
	case e.Type == tables.Other || e.External.Value() == 0:
		return 0
	case !e.isRoot() && e.External == e.Correlation:
		return -int64(e.External)
	}
	return int64(e.External)
}

// inOrderOfStart sorts some events, and returns them.
func inOrderOfStart(events []*Event) []*Event {
	slices.SortFunc(events, func(a, b *Event) int { return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.ID, b.ID)) })
	return events
}
