package ingest

import (
	"cmp"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

const (
	// An event that seems to last longer than this had not ended when recording stopped.
	maxDuration = 366 * 24 * 3600 * 1e9
	// MaxTime is the year 2116. It leaves room to add a duration or a base time.
	MaxTime = 1 << 62
)

// timing is what a builder keeps of the events whose times need the whole file, or a repair.
type timing struct {
	halves []placed // The events whose Extent is Begins or Ends.
	zeroes []placed // Events with ts 0 and no duration.

	unended, outOfRange tables.Tally
}

// A placed is an event and the offset of its text.
type placed struct {
	event  eventIndex
	offset int64
}

func (p placed) once() tables.Tally { return tables.Tally{Count: 1, First: p.offset} }

// checkTime mends the start and duration of an event that is being added.
func (b *Builder) checkTime(e *event, at placed) {
	b.checkDuration(e, at)
	switch {
	case !startIsInRange(e.start):
		if e.start = 0; e.typ != tables.Other {
			e.self, e.flags = e.duration, e.flags|tables.UntimedFlag
			b.outOfRange.Add(at.once())
		}
	case e.start == 0 && e.duration == 0 && e.typ != tables.Other:
		b.zeroes = append(b.zeroes, at)
	}
}

func startIsInRange(start int64) bool { return -MaxTime < start && start < MaxTime-maxDuration }

func (b *Builder) checkDuration(e *event, at placed) {
	if e.duration < 0 || e.duration > maxDuration {
		if e.duration = 0; e.typ != tables.Other {
			b.unended.Add(at.once())
			b.meta.LostDurations[e.typ]++
		}
	}
}

// settleTimes finishes the times once all events are known, and notes their repairs.
func (b *Builder) settleTimes() {
	unpaired := b.pairHalves()
	b.meta.Repaired("an event that had not ended (a negative or absurd dur) counts with a duration of 0", b.unended)
	b.meta.Repaired("a B or E event without its other half was dropped", unpaired)
	b.meta.Repaired("an event whose time was lost (ts 0, dur 0) is counted, but left out of the time range and of idle time", b.markUntimed())
	b.meta.Repaired("an event whose ts is too large for microseconds is counted, but left out of the time range, of nesting and of idle time", b.outOfRange)
}

// pairHalves gives each event that begins the duration up to its end, and drops those without one. It goes by time,
// since files are not sorted, and by pid and tid alone, since an end repeats no arguments.
func (b *Builder) pairHalves() (unpaired tables.Tally) {
	slices.SortStableFunc(b.halves, func(x, y placed) int { return cmp.Compare(b.at(x.event).start, b.at(y.event).start) })
	open, lone := map[[2]Text][]placed{}, []placed(nil)
	for _, half := range b.halves {
		e := b.at(half.event)
		key := [2]Text{b.threads[e.thread].PID, b.threads[e.thread].TID}
		switch stack := open[key]; {
		case e.flags&tables.InstantFlag == 0:
			open[key] = append(stack, half)
		case len(stack) == 0:
			lone = append(lone, half)
		default:
			begin := b.at(stack[len(stack)-1].event)
			open[key], begin.duration = stack[:len(stack)-1], e.start-begin.start
			b.checkDuration(begin, half)
		}
	}
	for _, stack := range open {
		lone = append(lone, stack...)
	}
	slices.SortFunc(lone, func(a, b placed) int { return cmp.Compare(a.offset, b.offset) })
	for _, half := range lone {
		b.at(half.event).typ = tables.Other
		unpaired.Add(half.once())
	}
	return unpaired
}

// markUntimed flags the empty events at time 0, unless the trace's clock really starts there.
// A host event can be the first on such a clock; device work cannot come before everything else.
func (b *Builder) markUntimed() (tally tables.Tally) {
	const nearZero = 10e9
	first := int64(math.MaxInt64)
	for i := eventIndex(0); i < b.events.count && len(b.zeroes) > 0; i++ {
		if e := b.at(i); e.typ != tables.Other && e.flags&tables.UntimedFlag == 0 && (e.start != 0 || e.duration != 0) {
			first = min(first, e.start)
		}
	}
	for _, zero := range b.zeroes {
		e := b.at(zero.event)
		if e.duration == 0 && e.typ != tables.Other && first != math.MaxInt64 && (first >= nearZero || first > 0 && e.typ.OnDevice()) {
			e.flags |= tables.UntimedFlag
			tally.Add(zero.once())
			b.meta.LostDurations[e.typ]++
		}
	}
	return tally
}
