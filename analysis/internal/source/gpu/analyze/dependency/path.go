package dependency

import (
	"iter"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
)

// A Segment is a stretch of the critical path.
type Segment struct {
	interval.Interval
	Kind  Kind
	Owner Event // None for host time outside every event, and for a stall that nothing follows.
}

// A hop is a binding edge on the path, cut to the window.
type hop struct {
	interval.Interval
	edge   edge
	target int32
}

// hops follows the binding edges from a window's end back to its start.
func (g *Graph) hops(w Window) iter.Seq[hop] {
	return func(yield func(hop) bool) {
		for n := w.end.last(); g.nodes[n].time > w.Start; {
			edges := g.edgesInto(n)
			if len(edges) == 0 {
				yield(hop{interval.Interval{Start: w.Start, End: g.nodes[n].time}, edge{kind: Stall}, n})
				return
			}
			span := interval.Interval{Start: max(g.nodes[edges[0].source].time, w.Start), End: g.nodes[n].time}
			if span.Length() > 0 && !yield(hop{span, edges[0], n}) {
				return
			}
			n = edges[0].source
		}
	}
}

// Path yields the critical path of some windows, from the last segment to the first.
// The segments tile the windows, so their lengths sum to the windows'.
func (g *Graph) Path(windows []Window) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for _, w := range slices.Backward(windows) {
			for h := range g.hops(w) {
				if h.edge.role != laneRole {
					if !yield(Segment{h.Interval, h.edge.kind, g.ownerOf(h)}) {
						return
					}
					continue
				}
				for point := g.nodes[h.target].point; g.points[point] > h.Start; point-- {
					slice := interval.Interval{Start: max(g.points[point-1], h.Start), End: g.points[point]}
					if slice.Length() > 0 && !yield(Segment{slice, g.sliceKind(g.owners[point]), g.owners[point]}) {
						return
					}
				}
			}
		}
	}
}

// ownerOf returns the owner of a hop that is not along the lane.
func (g *Graph) ownerOf(h hop) Event {
	switch h.edge.role {
	case launchRole:
		return g.parents[g.nodes[h.target].event]
	case copyWaitRole:
		return g.nodes[h.edge.source].event
	}
	return g.nodes[h.target].event
}

// HostPath returns the part of some windows' critical path that is the host's own work.
func (g *Graph) HostPath(windows []Window) interval.Set {
	var spans []interval.Interval
	for _, w := range slices.Backward(windows) {
		for h := range g.hops(w) {
			last := len(spans) - 1
			switch {
			case h.edge.role != laneRole && h.edge.role != launchRole:
			case last >= 0 && spans[last].Start == h.End:
				spans[last].Start = h.Start
			default:
				spans = append(spans, h.Interval)
			}
		}
	}
	slices.Reverse(spans)
	return interval.SetOf(spans)
}

// DeviceTimeOnPath returns the time of one kind on some windows' critical path. The kind must not be one of the host's own.
// It is quicker than Path, since it passes over the lane's slices.
func (g *Graph) DeviceTimeOnPath(windows []Window, kind Kind) (time int64) {
	for _, w := range windows {
		for h := range g.hops(w) {
			if h.edge.kind == kind {
				time += h.Length()
			}
		}
	}
	return time
}
