package dependency

import (
	"cmp"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/presorted"
)

// A Change is something that a program might do differently. Where two of its parts scale the same time, the smaller factor holds.
type Change struct {
	Work      []ScaledWork
	Host      []ScaledHost
	Unblocked []Event // Calls that no longer wait for the device.
}

// ScaledWork multiplies the time of some device work. The gap before it and its launch call stay.
type ScaledWork struct {
	Events []Event
	Factor float64
}

// ScaledHost multiplies the host's work within some of the measured time. Its waits are not scaled.
type ScaledHost struct {
	Time   interval.Set
	Factor float64
}

// ScaleWork returns the change that multiplies the time of some device work.
func ScaleWork(events []Event, factor float64) Change {
	if len(events) == 0 {
		return Change{}
	}
	return Change{Work: []ScaledWork{{events, factor}}}
}

// ScaleHost returns the change that multiplies the host's work within some time.
func ScaleHost(time interval.Set, factor float64) Change {
	if len(time) == 0 {
		return Change{}
	}
	return Change{Host: []ScaledHost{{time, factor}}}
}

// Empty reports whether the change has no parts.
func (c Change) Empty() bool { return len(c.Work)+len(c.Host)+len(c.Unblocked) == 0 }

// With returns the change that makes both changes. Gains do not add, so they must be replayed together.
func (c Change) With(other Change) Change {
	return Change{slices.Concat(c.Work, other.Work), slices.Concat(c.Host, other.Host), slices.Concat(c.Unblocked, other.Unblocked)}
}

// Predict returns what some windows would take together after a change.
func (g *Graph) Predict(change Change, windows []Window) int64 {
	host := newHostScaler(change.Host)
	times := g.replay(change, host)
	timeOf := func(b boundary) int64 {
		time := int64(math.MinInt64)
		for _, n := range b.nodes {
			time = max(time, times[n])
		}
		return time
	}
	var replayed, hostBefore, hostAfter int64
	for _, w := range windows {
		replayed += timeOf(w.end) - timeOf(w.start)
		hostBefore += w.hostTime
		hostAfter += g.hostTime(w, host)
	}
	// The host's own time is a floor. Without it, a host that was ahead when the recording began would seem to cost nothing.
	return max(replayed, hostAfter-max(0, hostBefore-Length(windows)))
}

// replay returns the time of each node after a change.
func (g *Graph) replay(change Change, host *hostScaler) []int64 {
	scaleWork, unblocked := g.workScaler(change.Work), MarksOf(g.Count(), change.Unblocked)
	times := make([]int64, len(g.nodes)-1)
	for i := range times {
		n, edges := &g.nodes[i], g.edgesInto(int32(i))
		if n.fixed || len(edges) == 0 {
			times[i] = n.time
			continue
		}
		time := int64(math.MinInt64)
		for _, e := range edges {
			weight := e.weight
			switch e.role {
			case laneRole, launchRole:
				weight = host.scale(g.nodes[e.source].time, weight)
			case workRole:
				weight = scaleWork(n.event, weight)
			case waitRole, copyWaitRole:
				if unblocked.Has(n.event) {
					continue
				}
				if e.role == copyWaitRole {
					weight = scaleWork(g.nodes[e.source].event, weight)
				}
			}
			time = max(time, times[e.source]+weight)
		}
		times[i] = time
	}
	return times
}

// hostTime returns what the host would take from a step's start to its end if it never had to wait.
func (g *Graph) hostTime(w Window, host *hostScaler) (time int64) {
	if w.hostTime > 0 && len(host.pieces) == 0 {
		return w.hostTime
	}
	for _, e := range g.edges[g.nodes[w.start.nodes[0]+1].firstEdge:g.nodes[w.end.nodes[0]+1].firstEdge] {
		if e.role == laneRole {
			time += host.scale(g.nodes[e.source].time, e.weight)
		}
	}
	return time
}

// workScaler returns a function that scales the time of a piece of device work.
func (g *Graph) workScaler(parts []ScaledWork) func(event Event, time int64) int64 {
	parts = slices.SortedFunc(slices.Values(parts), func(a, b ScaledWork) int { return cmp.Compare(a.Factor, b.Factor) })
	marks := make([]Marks, len(parts))
	for i, part := range parts {
		marks[i] = MarksOf(g.Count(), part.Events)
	}
	return func(event Event, time int64) int64 {
		for i := range marks {
			if marks[i].Has(event) {
				return int64(parts[i].Factor * float64(time))
			}
		}
		return time
	}
}

// A hostScaler scales stretches of the host's time. The zero value changes nothing.
type hostScaler struct {
	pieces []scaledPiece // In order, and apart.
	next   int           // The first piece that ends after the last time that was asked about. The next time is nearly always close.
}

type scaledPiece struct {
	interval.Interval
	factor      float64
	addedBefore int64 // The time that the pieces before it add. It is negative if they shrink.
}

func newHostScaler(parts []ScaledHost) *hostScaler {
	h := &hostScaler{}
	var taken interval.Set
	for _, part := range slices.SortedFunc(slices.Values(parts), func(a, b ScaledHost) int { return cmp.Compare(a.Factor, b.Factor) }) {
		for _, piece := range part.Time.Subtract(taken) {
			h.pieces = append(h.pieces, scaledPiece{Interval: piece, factor: part.Factor})
		}
		taken = taken.Union(part.Time)
	}
	if len(h.pieces) == 0 {
		return h
	}
	presorted.Sort(h.pieces, func(a, b scaledPiece) int { return cmp.Compare(a.Start, b.Start) })
	h.pieces = append(h.pieces, scaledPiece{Interval: interval.Interval{Start: math.MaxInt64, End: math.MaxInt64}})
	for i, piece := range h.pieces[:len(h.pieces)-1] {
		h.pieces[i+1].addedBefore = piece.addedUntil(piece.End)
	}
	return h
}

func (p *scaledPiece) addedUntil(time int64) int64 {
	if time <= p.Start {
		return p.addedBefore
	}
	within := time - p.Start
	return p.addedBefore + int64(p.factor*float64(within)) - within
}

// scale returns the new length of the host's work that began at a time and had some length.
func (h *hostScaler) scale(start, length int64) int64 {
	if len(h.pieces) == 0 {
		return length
	}
	before := h.addedUntil(start)
	return length + h.addedUntil(start+length) - before
}

func (h *hostScaler) addedUntil(time int64) int64 {
	for h.next > 0 && h.pieces[h.next-1].End > time {
		h.next--
	}
	for h.next < len(h.pieces)-1 && h.pieces[h.next].End <= time {
		h.next++
	}
	return h.pieces[h.next].addedUntil(time)
}
