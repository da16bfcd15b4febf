package dependency

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A lane is the host's work as one chain. The autograd thread takes turns with the step's in it, and watchdogs stay out.
type lane struct {
	inLane []bool  // By the file's thread.
	events []Event // In order of their start.
	points []int64 // The time of each start and end of an event.
	owners []Event // By point: the open event that began last, in the slice that ends at the point.

	launches []Event // The calls that launched device work, in order.
}

// A call is a runtime or driver call of the lane.
type call struct {
	event      Event
	start, end int32 // Points.
	firstItem  int32 // The earliest item that it launched, or None.
	lastStream int32 // While streams are built: the last one that was seen to have an item of this call.
}

type stepPoints struct {
	event      Event
	start, end int32
}

// LaneTypes are the types of the lane's events.
var LaneTypes = trace.TypesOf(tables.Step, tables.Annotation, tables.Operator, tables.Runtime, tables.Driver)

// Lane returns the host's steps, annotations, operators and calls, in order of their start.
func (g *Graph) Lane() []Event { return g.events }

// Launches returns the calls that launched device work, in order.
func (g *Graph) Launches() []Event { return g.launches }

// OnLaneThread reports whether an event ran on one of the lane's threads. Python frames can, though they make no points.
func (g *Graph) OnLaneThread(event Event) bool {
	return g.inLane[g.threads[event]] && !g.types[event].OnDevice() && g.timed(event)
}

// SameThread reports whether two events ran on one thread.
func (g *Graph) SameThread(a, b Event) bool { return g.threadOf(a) == g.threadOf(b) }

// LaneSpan returns the time from the lane's first point to its last.
func (g *Graph) LaneSpan() interval.Interval {
	return interval.Interval{Start: g.points[0], End: g.points[len(g.points)-1]}
}

func (b *builder) buildLane() {
	count, calls := b.chooseThreads()
	b.events = make([]Event, 0, count)
	for i := range b.Count() {
		if LaneTypes.Has(b.types[i]) && b.OnLaneThread(i) {
			b.events = append(b.events, i)
		}
	}
	presorted.Sort(b.events, b.compareHostEvents)
	b.calls, b.callIndex = make([]call, 0, calls), make([]int32, b.Count())
	b.addPoints()
	b.pointNodes = make([]int32, len(b.points))
}

// chooseThreads takes the threads that have a step, launch work or run autograd, or else the busiest one.
// It returns how many events they have for the lane, and how many of those are calls.
func (b *builder) chooseThreads() (events, calls int) {
	isAutograd := byName(b.Events, func(n *trace.Name) bool {
		return n.Types&LaneTypes != 0 && (strings.Contains(n.Text, "evaluate_function") || strings.Contains(n.Text, "AccumulateGrad"))
	})
	threads := len(b.process.threads)
	chosen, eventCounts, callCounts := make([]bool, threads), make([]int, threads), make([]int, threads)
	for i := range b.Count() {
		typ := b.types[i]
		if !LaneTypes.Has(typ) || !b.timed(i) || b.threadOf(i) == None {
			continue
		}
		thread := b.threadOf(i)
		eventCounts[thread]++
		if typ.Launches() {
			callCounts[thread]++
		}
		if typ == tables.Step || isAutograd[b.nameIndexes[i]] {
			chosen[thread] = true
		}
	}
	for _, work := range b.work {
		if launch := b.parents[work]; launch != None && b.threadOf(launch) != None {
			chosen[b.threadOf(launch)] = true
		}
	}
	if !slices.Contains(chosen, true) {
		chosen[slices.Index(eventCounts, slices.Max(eventCounts))] = true
	}

	b.inLane = make([]bool, threads)
	for i, thread := range b.process.threads {
		if b.inLane[i] = thread != None && chosen[thread]; b.inLane[i] {
			events, calls = events+eventCounts[i], calls+callCounts[i]
		}
	}
	return events, calls
}

// compareHostEvents orders events by their start. Of equals the longer is first, and then calls are last.
func (e *Events) compareHostEvents(i, j Event) int {
	switch {
	case e.starts[i] != e.starts[j]:
		return cmp.Compare(e.starts[i], e.starts[j])
	case e.ends[i] != e.ends[j]:
		return cmp.Compare(e.ends[j], e.ends[i])
	case e.types[i].Launches() == e.types[j].Launches():
		return cmp.Compare(i, j)
	case e.types[i].Launches():
		return 1
	}
	return -1
}

// An openEvent is an event of the lane that has begun.
type openEvent struct {
	end   int64
	depth int32 // Its place in the list of those that have begun.
	start int32 // A point.
}

// addPoints lists the starts and ends of the lane's events. At one instant ends come first, the inner before the outer.
// Events of two threads need not nest, so the one that ends next may not be the one that began last.
func (b *builder) addPoints() {
	b.points, b.owners = make([]int64, 0, 2*len(b.events)), make([]Event, 0, 2*len(b.events))
	begun := []Event{None} // In order of their start. One that has ended is None, and the last is the owner.
	var ending []openEvent // The next to end is last.
	addPoint := func(time int64) int32 {
		b.points, b.owners = append(b.points, time), append(b.owners, begun[len(begun)-1])
		return int32(len(b.points) - 1)
	}
	endNext := func() {
		open := ending[len(ending)-1]
		b.noteEnd(begun[open.depth], open.start, addPoint(open.end))
		ending, begun[open.depth] = ending[:len(ending)-1], None
		for len(begun) > 1 && begun[len(begun)-1] == None {
			begun = begun[:len(begun)-1]
		}
	}

	for _, event := range b.events {
		for len(ending) > 0 && ending[len(ending)-1].end <= b.starts[event] {
			endNext()
		}
		open := openEvent{end: b.ends[event], depth: int32(len(begun)), start: addPoint(b.starts[event])}
		begun = append(begun, event)
		if len(ending) == 0 || open.end <= ending[len(ending)-1].end {
			ending = append(ending, open)
		} else {
			ending = slices.Insert(ending, sort.Search(len(ending), func(i int) bool { return ending[i].end < open.end }), open)
		}
		if b.types[event].Launches() {
			b.calls = append(b.calls, call{event: event, start: open.start, firstItem: None, lastStream: None})
			b.callIndex[event] = int32(len(b.calls))
		}
	}
	for len(ending) > 0 {
		endNext()
	}
}

func (b *builder) noteEnd(event Event, start, end int32) {
	if c := b.callOf(event); c != nil {
		c.end = end
	} else if b.types[event] == tables.Step {
		b.steps = append(b.steps, stepPoints{event, start, end})
	}
}

// callOf returns the call that an event is, or nil if it is none of the lane's.
func (b *builder) callOf(event Event) *call {
	if event == None || b.callIndex[event] == 0 {
		return nil
	}
	return &b.calls[b.callIndex[event]-1]
}

// sliceKind returns the kind of a slice of the lane that an event owns.
func (g *Graph) sliceKind(owner Event) Kind {
	switch {
	case owner == None:
		return HostOther
	case g.types[owner] == tables.Operator:
		return HostOp
	case g.types[owner].Launches():
		return Runtime
	}
	return HostOther
}
