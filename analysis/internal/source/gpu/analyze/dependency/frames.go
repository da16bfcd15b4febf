package dependency

import (
	"iter"
	"math"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// PathWithFrames is Path, but gives the host's time outside operators and calls to the Python frames that were running.
// Frames make no points, so without this a slow Python function would be charged to the step around it.
func (g *Graph) PathWithFrames(windows []Window) iter.Seq[Segment] {
	segments := g.Path(windows)
	if g.File.Survey.Types[tables.Python] == 0 {
		return segments
	}
	return func(yield func(Segment) bool) {
		changes := g.innermostFrames(windows)
		var hint presorted.Hint
		for segment := range segments {
			if segment.Kind != HostOther {
				if !yield(segment) {
					return
				}
				continue
			}
			for at := hint.Search(len(changes), func(i int) bool { return changes[i].time >= segment.End }) - 1; segment.Length() > 0; at-- {
				part := Segment{interval.Interval{Start: max(segment.Start, changes[at].time), End: segment.End}, HostOther, changes[at].frame}
				if part.Owner == None {
					part.Owner = segment.Owner
				}
				if segment.End = part.Start; part.Length() > 0 && !yield(part) {
					return
				}
			}
		}
	}
}

// A frameChange says which frame is the innermost from a time on, or that none is.
type frameChange struct {
	time  int64
	frame Event
}

// innermostFrames returns the changes of the running frame that began last, on any of the lane's threads, in order.
// They are right within the given windows.
func (g *Graph) innermostFrames(windows []Window) []frameChange {
	var time interval.Set
	for _, w := range windows {
		time = time.Append(w.Interval)
	}
	overlap := time.Overlap()
	var frames []Event
	for i := range g.Count() {
		if g.types[i] == tables.Python && g.OnLaneThread(i) && overlap(g.Span(i)) > 0 {
			frames = append(frames, i)
		}
	}
	presorted.Sort(frames, g.compareHostEvents)
	changes, running := make([]frameChange, 1, 2*len(frames)+1), []Event{None}
	changes[0] = frameChange{math.MinInt64, None}
	returnUntil := func(time int64) {
		for top := running[len(running)-1]; top != None && g.ends[top] <= time; top = running[len(running)-1] {
			running = running[:len(running)-1]
			changes = append(changes, frameChange{max(g.ends[top], changes[len(changes)-1].time), running[len(running)-1]})
		}
	}
	for _, frame := range frames {
		returnUntil(g.starts[frame])
		changes, running = append(changes, frameChange{g.starts[frame], frame}), append(running, frame)
	}
	returnUntil(math.MaxInt64)
	return changes
}
