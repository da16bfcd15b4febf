package pytorch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// A commEvent is an event that is communication. Its rank, step and external id are packed.
type commEvent struct {
	file, event, typeID, name, start, duration, rank, step, kind, group, gpu, reach, external int64

	match *match // Nil unless it is a collective that other ranks have too.
}

func (e *commEvent) typ() kineto.Type { return kineto.Type(e.typeID) }

func (e *commEvent) end() int64 { return e.start + e.duration }

// A match is one collective, on each rank that has it.
type match struct {
	events []*commEvent
	// late is the shortest. A collective lasts until the last rank joins it, so the others were waiting for this one.
	late *commEvent
	skew int64 // The longest less the shortest.
}

// maxApart is how far apart the ends of one collective can be, if its events share no instant.
const maxApart = 10e6

// commEvents returns the communication of all ranks, in order of start, with the collectives matched across them.
func (t *trace) commEvents(ctx context.Context) (events []*commEvent, err error) {
	err = t.store.Each(ctx, store.Q(`SELECT file, event, type, name, start, duration, rank, step, comm_kind, process_group, gpu, reach,
			CASE WHEN external != correlation THEN external ELSE 0 END
		FROM ? WHERE ? AND ? ORDER BY start, file, event`,
		t.events(t.files), t.isComm(), (deviceTypes|typesOf(kineto.Operator, kineto.Comm, kineto.Annotation)).test("type")), func(row []any) error {
		e := &commEvent{}
		scanIntegers(row,
			&e.file, &e.event, &e.typeID, &e.name, &e.start, &e.duration, &e.rank, &e.step, &e.kind, &e.group, &e.gpu, &e.reach, &e.external)
		events = append(events, e)
		return nil
	})
	t.matchCollectives(events)
	return events, err
}

// isCollective reports whether an event is the collective itself: a kernel, or with gloo, which has none, its annotation.
func (t *trace) isCollective(e *commEvent) bool {
	return e.typ() == kineto.Kernel || !e.typ().OnDevice() && strings.HasPrefix(t.names.text(e.name), "gloo:")
}

// matchCollectives matches collectives across ranks by process group, step, kind and order.
func (t *trace) matchCollectives(events []*commEvent) {
	type series struct {
		group, step, kind int64
		onDevice          bool
	}
	type place struct {
		series
		order int
	}
	type rankSeries struct {
		series
		rank int64
	}
	seen, matches := map[rankSeries]int{}, map[place][]*commEvent{}
	for _, e := range events {
		if t.isCollective(e) && e.rank != 0 {
			own := rankSeries{series{e.group, e.step, e.kind, e.typ().OnDevice()}, e.rank}
			at := place{own.series, seen[own]}
			seen[own]++
			matches[at] = append(matches[at], e)
		}
	}
	byEnd := func(a, b *commEvent) int { return cmp.Compare(a.end(), b.end()) }
	byDuration := func(a, b *commEvent) int {
		return cmp.Or(cmp.Compare(a.duration, b.duration), cmp.Compare(a.rank, b.rank))
	}
	for events := range maps.Values(matches) {
		lastStart, firstEnd := events[len(events)-1].start, slices.MinFunc(events, byEnd).end()
		if len(events) < 2 || lastStart > firstEnd && slices.MaxFunc(events, byEnd).end()-firstEnd > maxApart {
			continue
		}
		m := &match{events: events, late: slices.MinFunc(events, byDuration)}
		m.skew = slices.MaxFunc(events, byDuration).duration - m.late.duration
		for _, e := range events {
			e.match = m
		}
	}
}

// hasMatches reports whether any collective can be compared across ranks.
func (t *trace) hasMatches() bool {
	events, _ := t.commEvents(context.Background()) // If they cannot be read, there are none to ask about.
	return slices.ContainsFunc(events, func(e *commEvent) bool { return e.match != nil })
}
