package kineto

import "slices"

// reaches records the device work that was launched under each host event.
//
// Think of all the file's device work laid end to end on one line, in an order that keeps the work
// under any one event together. An event's reach is then an interval of that line, and the device time
// of any set of events, counting no kernel twice however they nest, is the length of a union of intervals.
type reaches struct {
	index []int32 // By event: its place in list, or 0 if it launched nothing.
	list  paged[reach]
}

type reach struct{ position, length int64 }

func (r *reaches) of(i ref) reach {
	if r.index == nil {
		return reach{}
	}
	return *r.list.at(r.index[i])
}

func (r *reaches) add(i ref, more reach) {
	switch {
	case i == none || more.length == 0:
	case r.index[i] == 0:
		r.index[i] = r.list.count
		r.list.add(more)
	default:
		known := r.list.at(r.index[i])
		known.position, known.length = min(known.position, more.position), known.length+more.length
	}
}

// deriveReaches lays out the device work, and sums it up both trees.
func (r *recording) deriveReaches() {
	if len(r.work) == 0 {
		return
	}
	r.reach = reaches{index: make([]int32, r.events.count)}
	r.reach.list.add(reach{})
	for i, w := range r.work {
		if e := r.at(w.event); e.parent != none {
			r.work[i].position = r.reach.of(e.parent).length // Within its launch, for now.
			r.reach.add(e.parent, reach{length: e.duration})
		}
	}
	end := r.placeLaunches()
	for i, w := range r.work {
		e := r.at(w.event)
		if e.parent == none {
			r.work[i].position, end = end, end+e.duration
		} else {
			r.work[i].position += r.reach.of(e.parent).position
			r.reach.add(e.frame, reach{r.work[i].position, e.duration})
		}
	}

	// Backwards, an event comes before its parent, and an autograd thread before its main one.
	for _, t := range slices.Backward(r.tracks) {
		for _, i := range slices.Backward(t.calls) {
			e, launched := r.at(i), r.reach.of(i)
			if r.reach.add(e.parent, launched); e.parent == none && t.main != nil && launched.length > 0 {
				r.reach.add(r.inherited(t, e), launched)
				r.reach.add(r.innermost(t.main.frames, &t.main.nearFrame, e.start), launched)
			}
		}
		for _, i := range slices.Backward(t.frames) {
			r.reach.add(r.at(i).parent, r.reach.of(i))
		}
	}
}

// placeLaunches gives each launch call its position, and returns the end of the last.
// A thread's launches go in order. Each outermost event of an autograd thread goes, whole,
// between the main thread's operators, where it began.
func (r *recording) placeLaunches() (end int64) {
	place := func(calls []ref) {
		for _, i := range calls {
			if at := r.reach.index[i]; at != 0 {
				launched := r.reach.list.at(at)
				launched.position, end = end, end+launched.length
			}
		}
	}
	subtrees := map[*track][][]ref{}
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
		slices.SortFunc(waiting, func(a, b []ref) int { return r.compare(a[0], b[0]) })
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
