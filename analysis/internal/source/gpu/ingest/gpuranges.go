package ingest

import "slices"

// gpuRanges records the device work that was launched under each host event.
//
// The durations of all device work are concatenated in launch order, which keeps the work under any one event together.
// An event's work is then one range of that concatenation. The device time of any set of events, counting no kernel
// twice however they nest, is the length of the union of their ranges.
type gpuRanges struct {
	index []int32 // By event: its place in list, or 0 if it launched nothing.
	list  paged[gpuRange]
}

type gpuRange struct{ offset, length int64 }

func (r *gpuRanges) of(i eventIndex) gpuRange {
	if r.index == nil {
		return gpuRange{}
	}
	return *r.list.at(r.index[i])
}

func (r *gpuRanges) add(i eventIndex, more gpuRange) {
	switch {
	case i == none || more.length == 0:
	case r.index[i] == 0:
		r.index[i] = r.list.count
		r.list.add(more)
	default:
		known := r.list.at(r.index[i])
		known.offset, known.length = min(known.offset, more.offset), known.length+more.length
	}
}

// deriveGPURanges lays out the device work, and sums it up both trees.
func (r *recording) deriveGPURanges() {
	if len(r.work) == 0 {
		return
	}
	r.gpuRanges = gpuRanges{index: make([]int32, r.events.count)}
	r.gpuRanges.list.add(gpuRange{})
	for i, w := range r.work {
		if e := r.at(w.event); e.parent != none {
			r.work[i].offset = r.gpuRanges.of(e.parent).length // Within its launch, for now.
			r.gpuRanges.add(e.parent, gpuRange{length: e.duration})
		}
	}
	end := r.placeLaunches()
	for i, w := range r.work {
		e := r.at(w.event)
		if e.parent == none {
			r.work[i].offset, end = end, end+e.duration
		} else {
			r.work[i].offset += r.gpuRanges.of(e.parent).offset
			r.gpuRanges.add(e.frame, gpuRange{r.work[i].offset, e.duration})
		}
	}

	// Backwards, an event comes before its parent, and an autograd thread before its main one.
	for _, t := range slices.Backward(r.tracks) {
		for _, i := range slices.Backward(t.calls) {
			e, launched := r.at(i), r.gpuRanges.of(i)
			if r.gpuRanges.add(e.parent, launched); e.parent == none && t.main != nil && launched.length > 0 {
				r.gpuRanges.add(r.inherited(t, e), launched)
				r.gpuRanges.add(r.innermost(t.main.frames, &t.main.frameHint, e.start), launched)
			}
		}
		for _, i := range slices.Backward(t.frames) {
			r.gpuRanges.add(r.at(i).parent, r.gpuRanges.of(i))
		}
	}
}

// placeLaunches gives each launch call its offset, and returns the end of the last.
// A thread's launches go in order. Each outermost event of an autograd thread goes, whole,
// between the main thread's operators, where it began.
func (r *recording) placeLaunches() (end int64) {
	place := func(calls []eventIndex) {
		for _, i := range calls {
			if at := r.gpuRanges.index[i]; at != 0 {
				launched := r.gpuRanges.list.at(at)
				launched.offset, end = end, end+launched.length
			}
		}
	}
	subtrees := map[*track][][]eventIndex{}
	for _, t := range r.tracks {
		for start, i := 0, 1; t.main != nil && i <= len(t.calls); i++ {
			if i == len(t.calls) || r.at(t.calls[i]).parent == none {
				subtrees[t.main], start = append(subtrees[t.main], t.calls[start:i]), i
			}
		}
	}
	for _, t := range r.tracks {
		if t.main != nil {
			continue
		}
		waiting := subtrees[t]
		slices.SortFunc(waiting, func(a, b []eventIndex) int { return r.compare(a[0], b[0]) })
		for at, i := range t.calls {
			e := r.at(i)
			for len(waiting) > 0 && r.at(waiting[0][0]).start < e.start && (e.parent == none || !r.nodes.list[r.at(e.parent).path].inCall) {
				place(waiting[0])
				waiting = waiting[1:]
			}
			place(t.calls[at : at+1])
		}
		for _, subtree := range waiting {
			place(subtree)
		}
	}
	return end
}
