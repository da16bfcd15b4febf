package kineto

import (
	"cmp"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

const (
	// An event that seems to last longer than this had not ended when recording stopped.
	maxDuration = 366 * 24 * 3600 * 1e9
	// maxTime is the year 2116. It leaves room to add a duration or a base time.
	maxTime = 1 << 62
)

// timing is what a collector keeps of the events whose times need the whole file, or a repair.
type timing struct {
	halves []placed // B and E events.
	zeroes []placed // Events with ts 0 and no duration.

	unended, outOfRange scan.Tally
}

// A placed is an event and the offset of its text.
type placed struct {
	event  ref
	offset int64
}

func (p placed) once() scan.Tally { return scan.Tally{Count: 1, First: p.offset} }

// checkTime mends the start and duration of an event that is being added.
func (c *collector) checkTime(e *event, at placed) {
	c.checkDuration(e, at)
	switch {
	case e.start <= -maxTime || e.start >= maxTime-maxDuration:
		if e.start = 0; e.typ != Other {
			e.self, e.flags = e.duration, e.flags|untimedFlag
			c.outOfRange.Add(at.once())
		}
	case e.start == 0 && e.duration == 0 && e.typ != Other:
		c.zeroes = append(c.zeroes, at)
	}
}

func (c *collector) checkDuration(e *event, at placed) {
	if e.duration < 0 || e.duration > maxDuration {
		if e.duration = 0; e.typ != Other {
			c.unended.Add(at.once())
		}
	}
}

// settleTimes finishes the times once all events are known, and notes their repairs.
func (c *collector) settleTimes() {
	unpaired := c.pairHalves()
	c.meta.repaired("an event that had not ended (a negative or absurd dur) counts with a duration of 0", c.unended)
	c.meta.repaired("a B or E event without its other half was dropped", unpaired)
	c.meta.repaired("an event whose time was lost (ts 0, dur 0) is counted, but left out of the time range and of idle time", c.markUntimed())
	c.meta.repaired("an event whose ts is too large for microseconds is counted, but left out of the time range, of nesting and of idle time", c.outOfRange)
}

// pairHalves gives each B event the duration up to its E, and drops those without one. It goes by time,
// since files are not sorted, and by pid and tid alone, since an E repeats no arguments.
func (c *collector) pairHalves() (unpaired scan.Tally) {
	slices.SortStableFunc(c.halves, func(a, b placed) int { return cmp.Compare(c.at(a.event).start, c.at(b.event).start) })
	open, lone := map[[2]text][]placed{}, []placed(nil)
	for _, half := range c.halves {
		e := c.at(half.event)
		key := [2]text{c.threads[e.thread].pid, c.threads[e.thread].tid}
		switch stack := open[key]; {
		case e.flags&instantFlag == 0:
			open[key] = append(stack, half)
		case len(stack) == 0:
			lone = append(lone, half)
		default:
			begin := c.at(stack[len(stack)-1].event)
			open[key], begin.duration = stack[:len(stack)-1], e.start-begin.start
			c.checkDuration(begin, half)
		}
	}
	for _, stack := range open {
		lone = append(lone, stack...)
	}
	slices.SortFunc(lone, func(a, b placed) int { return cmp.Compare(a.offset, b.offset) })
	for _, half := range lone {
		c.at(half.event).typ = Other
		unpaired.Add(half.once())
	}
	return unpaired
}

// markUntimed flags the empty events at time 0, unless the trace's clock really starts there.
// A host event can be the first on such a clock; device work cannot come before everything else.
func (c *collector) markUntimed() (tally scan.Tally) {
	const nearZero = 10e9
	first := int64(math.MaxInt64)
	for i := ref(0); i < c.events.count && len(c.zeroes) > 0; i++ {
		if e := c.at(i); e.typ != Other && e.flags&untimedFlag == 0 && (e.start != 0 || e.duration != 0) {
			first = min(first, e.start)
		}
	}
	for _, zero := range c.zeroes {
		e := c.at(zero.event)
		if e.duration == 0 && e.typ != Other && first != math.MaxInt64 && (first >= nearZero || first > 0 && e.typ.OnDevice()) {
			e.flags |= untimedFlag
			tally.Add(zero.once())
		}
	}
	return tally
}
