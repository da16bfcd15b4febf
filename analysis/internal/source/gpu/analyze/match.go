package analyze

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A CommEvent is an event that is communication.
type CommEvent struct {
	interval.Interval
	File       *trace.File
	Event      int64
	Type       tables.Type
	Name       string
	Rank, Step tables.Packed
	Kind       tables.CommKind

	group, gpu, gpuOffset int64
	external              tables.Packed
	match                 *Match // Nil unless it is a collective that other ranks have too.
}

// RowID returns the event's row id.
func (e *CommEvent) RowID() string { return e.File.RowID(e.Event, e.Type) }

// isCollective reports whether an event is the collective itself: a kernel, or with gloo, which has none, its annotation.
func (e *CommEvent) isCollective() bool {
	return e.Type == tables.Kernel || !e.Type.OnDevice() && strings.HasPrefix(e.Name, "gloo:")
}

// A Match is one collective, on each rank that has it.
type Match struct {
	// Late is the shortest of its events. A collective lasts until the last rank joins it, so the others were waiting for this one.
	Late *CommEvent
	Skew int64 // The longest less the shortest.
}

// maxApart is how far apart the ends of one collective can be, if its events share no instant.
const maxApart = 10e6

// commEvents returns the communication of all ranks, in order of start, with the collectives matched across them.
func commEvents(ctx context.Context, t *trace.Trace) (events []*CommEvent, err error) {
	types := trace.DeviceTypes | trace.TypesOf(tables.Operator, tables.Comm, tables.Annotation)
	var e CommEvent
	var file, name int64
	err = t.Store.Scan(ctx, relation.Q(`SELECT file, event, type, name, start, start + duration, rank, step, comm_kind, process_group, gpu, gpu_offset,
			CASE WHEN external != correlation THEN external ELSE 0 END
		FROM ? WHERE ? AND ? ORDER BY start, file, event`, t.Events(t.Files), t.IsComm(), types.Test("type")),
		[]any{&file, &e.Event, &e.Type, &name, &e.Start, &e.End, &e.Rank, &e.Step, &e.Kind, &e.group, &e.gpu, &e.gpuOffset, &e.external}, func() error {
			e.File, e.Name = t.Files[file], t.Names.Text(name)
			events = append(events, new(e))
			return nil
		})
	matchCollectives(events)
	return events, err
}

// matchCollectives matches collectives across ranks by process group, step, kind and order.
func matchCollectives(events []*CommEvent) {
	type series struct {
		group    int64
		step     tables.Packed
		kind     tables.CommKind
		onDevice bool
	}
	type place struct {
		series
		order int
	}
	type rankSeries struct {
		series
		rank tables.Packed
	}
	seen, matches := map[rankSeries]int{}, map[place][]*CommEvent{}
	for _, e := range events {
		if e.isCollective() && e.Rank.Present() {
			own := rankSeries{series{e.group, e.Step, e.Kind, e.Type.OnDevice()}, e.Rank}
			at := place{own.series, seen[own]}
			seen[own]++
			matches[at] = append(matches[at], e)
		}
	}
	byEnd := func(a, b *CommEvent) int { return cmp.Compare(a.End, b.End) }
	byDuration := func(a, b *CommEvent) int {
		return cmp.Or(cmp.Compare(a.Length(), b.Length()), cmp.Compare(a.Rank, b.Rank))
	}
	for _, events := range matches {
		lastStart, firstEnd := events[len(events)-1].Start, slices.MinFunc(events, byEnd).End
		if len(events) < 2 || lastStart > firstEnd && slices.MaxFunc(events, byEnd).End-firstEnd > maxApart {
			continue
		}
		m := &Match{Late: slices.MinFunc(events, byDuration)}
		m.Skew = slices.MaxFunc(events, byDuration).Length() - m.Late.Length()
		for _, e := range events {
			e.match = m
		}
	}
}

// HasMatches reports whether any collective can be compared across ranks.
func HasMatches(ctx context.Context, t *trace.Trace) bool {
	events, _ := commEvents(ctx, t) // If they cannot be read, there are none to ask about.
	return slices.ContainsFunc(events, func(e *CommEvent) bool { return e.match != nil })
}
