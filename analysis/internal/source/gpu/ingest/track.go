package ingest

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A track is the events of one thread or stream, each list ordered by compare.
type track struct {
	pid     Text
	process process
	calls   []eventIndex // The operator tree: steps, annotations, operators, launch calls and memory events.
	frames  []eventIndex
	flat    []eventIndex // What never nests: device work, and events of type Other.

	sizes [listCount]int // The lengths that the lists will have.

	callHint, frameHint, flatHint presorted.Hint

	steps, forward, backward int // How many steps, forward operators and autograd nodes it has.
	annotations              int
	runsBackward             bool // It is an autograd thread, whether or not it has autograd nodes.
	// main is, for an autograd thread, the thread that is waiting for it.
	main *track
}

// compare orders events so that an enclosing one comes first, whatever their order in the file.
func (r *recording) compare(i, j eventIndex) int {
	a, b := r.at(i), r.at(j)
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return cmp.Or(cmp.Compare(b.duration, a.duration), cmp.Compare(a.typ, b.typ), cmp.Compare(a.serial, b.serial), cmp.Compare(i, j))
}

// sortTracks deals the events out to tracks, and sorts them.
func (r *recording) sortTracks() {
	r.makeTracks()
	r.sizeTracks()
	for i := range r.events.count {
		e := r.at(i)
		t := r.threads[e.thread].track
		switch listOf(e) {
		case noList:
			e.parent = none
		case frameList:
			t.frames = append(t.frames, i)
		case flatList:
			t.flat, e.parent = append(t.flat, i), none
		case callList:
			t.calls = append(t.calls, i)
			switch {
			case e.typ == tables.Step:
				t.steps++
			case e.flags&tables.BackwardFlag != 0:
				t.backward++
			case e.typ == tables.Annotation:
				t.annotations++
			}
		}
	}
	for _, s := range r.sequenced {
		if e := r.at(s.event); e.flags&tables.BackwardFlag == 0 {
			r.threads[e.thread].track.forward++
		}
	}
	for _, t := range r.tracks {
		presorted.Sort(t.calls, r.compare)
		presorted.Sort(t.frames, r.compare)
		presorted.Sort(t.flat, r.compare)
	}
	r.findMainTracks()
}

// The lists of a track.
const (
	noList = iota
	callList
	frameList
	flatList
	listCount
)

func listOf(e *event) int {
	switch {
	case e.flags&(tables.InstantFlag|tables.UntimedFlag) != 0:
		return noList
	case e.typ == tables.Python:
		return frameList
	case e.typ.OnDevice() || e.typ == tables.Other:
		return flatList
	}
	return callList
}

// sizeTracks spares the tracks' lists their growth, which would leave four times their size as garbage.
func (r *recording) sizeTracks() {
	for i := range r.events.count {
		e := r.at(i)
		r.threads[e.thread].track.sizes[listOf(e)]++
	}
	for _, t := range r.tracks {
		t.calls, t.frames, t.flat = make([]eventIndex, 0, t.sizes[callList]), make([]eventIndex, 0, t.sizes[frameList]), make([]eventIndex, 0, t.sizes[flatList])
	}
}

// merge visits the events of two sorted lists in order.
func (r *recording) merge(a, b []eventIndex, visit func(eventIndex)) {
	for len(a) > 0 || len(b) > 0 {
		if len(b) == 0 || len(a) > 0 && r.compare(a[0], b[0]) < 0 {
			visit(a[0])
			a = a[1:]
		} else {
			visit(b[0])
			b = b[1:]
		}
	}
}

// makeTracks gives each pid and tid a track; or one per rank, if its events name several.
func (r *recording) makeTracks() {
	type place struct{ pid, tid Text }
	ranks, merged := map[place]tables.Packed{}, map[place]bool{}
	for _, t := range r.threads {
		if at := (place{t.PID, t.TID}); t.Rank.Present() {
			merged[at] = merged[at] || ranks[at].Present() && ranks[at] != t.Rank
			ranks[at] = t.Rank
		}
	}
	byKey := map[Thread]*track{}
	for i := range r.threads {
		t := &r.threads[i]
		t.process = process{t.Process, cmp.Or(t.Rank, r.meta.Rank)}
		key := Thread{PID: t.PID, TID: t.TID}
		if merged[place{t.PID, t.TID}] {
			key.Rank = t.process.rank
		}
		if t.track = byKey[key]; t.track == nil {
			t.track = &track{pid: t.PID, process: process{t.process.name, key.Rank}}
			byKey[key], r.tracks = t.track, append(r.tracks, t.track)
		}
		t.track.runsBackward = t.track.runsBackward || t.runsBackward
	}
}

// findMainTracks ties each autograd thread to its process's main one: the one with the steps,
// or else with the forward pass. It then orders the tracks so that those come first.
// In a file without operators, the main thread is the one with the most annotations.
func (r *recording) findMainTracks() {
	type owner struct {
		pid     Text
		process process
	}
	mains, annotated := map[owner]*track{}, map[owner]*track{}
	for _, t := range r.tracks {
		key := owner{t.pid, t.process}
		best := cmp.Or(mains[key], &track{})
		if cmp.Or(cmp.Compare(t.steps, best.steps), cmp.Compare(min(t.forward, 1), min(best.forward, 1)),
			cmp.Compare(t.forward-t.backward, best.forward-best.backward)) > 0 {
			mains[key] = t
		}
		if !t.runsBackward && t.annotations > cmp.Or(annotated[key], &track{}).annotations {
			annotated[key] = t
		}
	}
	var first, second []*track
	for _, t := range r.tracks {
		key := owner{t.pid, t.process}
		main := mains[key]
		if t.runsBackward {
			main = cmp.Or(main, annotated[key])
		}
		if (t.backward > 0 || t.runsBackward) && main != t && main != nil {
			t.main, second = main, append(second, t)
		} else {
			first = append(first, t)
		}
	}
	r.tracks = slices.Concat(first, second)
}

// innermost returns the innermost event of a nested list that is running at a time, ends included.
func (r *recording) innermost(list []eventIndex, hint *presorted.Hint, time int64) eventIndex {
	after := hint.Search(len(list), func(i int) bool { return r.at(list[i]).start > time })
	if after == 0 {
		return none
	}
	return r.ancestor(list[after-1], func(e *event) bool { return time <= e.end() && e.typ != tables.Memory })
}

// ancestor returns the first of an event and its ancestors that passes a test.
func (r *recording) ancestor(i eventIndex, test func(*event) bool) eventIndex {
	for i != none && !test(r.at(i)) {
		i = r.at(i).parent
	}
	return i
}

// inherited returns the innermost annotation or step that is open on the main thread
// when an outermost event of an autograd thread starts.
func (r *recording) inherited(t *track, root *event) eventIndex {
	if t.main == nil {
		return none
	}
	return r.ancestor(r.innermost(t.main.calls, &t.main.callHint, root.start), func(e *event) bool { return e.typ <= tables.Annotation })
}
