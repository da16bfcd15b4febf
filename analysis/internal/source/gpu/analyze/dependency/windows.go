package dependency

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
)

// A Window is the time of one step. It runs from when the host had begun the step and all earlier work had ended,
// to when the host had ended it and all its work had too. So a host that runs ahead does not shorten it,
// and work that is left from earlier does not lengthen it.
type Window struct {
	interval.Interval
	Step Event // None for the one window of a process without steps.

	start, end boundary
	hostTime   int64 // What the host would take for the step if it never had to wait.
}

// A boundary is the moment by which a point has passed, and all work issued before it has ended.
type boundary struct {
	point int32
	nodes []int32 // The point's, and then the ends of that work on each stream.
}

// last returns the node that gives a boundary's time.
func (b boundary) last() int32 { return slices.Max(b.nodes) }

// Length returns the sum of some windows' lengths.
func Length(windows []Window) (length int64) {
	for _, w := range windows {
		length += w.Length()
	}
	return length
}

// HostSpan returns the time from when the host began the first of some windows' steps to when it ended the last.
func (g *Graph) HostSpan(windows []Window) interval.Interval {
	return interval.Interval{Start: g.points[windows[0].start.point], End: g.points[windows[len(windows)-1].end.point]}
}

func (b *builder) findWindows() {
	slices.SortFunc(b.steps, func(x, y stepPoints) int { return cmp.Compare(x.start, y.start) })
	if len(b.steps) == 0 {
		b.steps = []stepPoints{{None, 0, int32(len(b.points) - 1)}}
	}
	covered := None
	for _, step := range b.steps {
		if step.end < covered {
			continue // A step inside another would count its time twice.
		}
		b.Windows = append(b.Windows, Window{Step: step.event, start: boundary{point: step.start}, end: boundary{point: step.end}})
		b.needNode(step.start)
		b.needNode(step.end)
		covered = step.end
	}
	b.needNode(0)
}

func (b *builder) measureWindows() {
	for i := range b.Windows {
		w := &b.Windows[i]
		w.start.nodes, w.end.nodes = b.boundaryNodes(w.start.point), b.boundaryNodes(w.end.point)
		w.Start, w.End = b.nodes[w.start.last()].time, b.nodes[w.end.last()].time
		w.hostTime = b.hostTime(*w, &hostScaler{})
	}
}

func (b *builder) boundaryNodes(point int32) []int32 {
	nodes := []int32{b.pointNodes[point]}
	for _, s := range b.streams {
		if next := b.issuedBefore(s, point); next > s.first {
			nodes = append(nodes, b.itemNodes[next-1][endSide])
		}
	}
	return nodes
}
