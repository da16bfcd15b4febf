package kineto

import (
	"cmp"
	"slices"
	"strings"
)

// A track is the events of one thread or stream, each list ordered by compare.
type track struct {
	pid    text
	realm  realm
	calls  []ref // The operator tree: steps, annotations, operators, launch calls and memory events.
	frames []ref
	flat   []ref // What never nests: device work, and events of type Other.

	sizes [listCount]int // The lengths that the lists will have.

	nearCall, nearFrame, nearFlat finger

	steps, forward, backward int // How many steps, forward operators and autograd nodes it has.
	// main is, for an autograd thread, the thread that is waiting for it.
	main *track
}

// compare orders events so that an enclosing one comes first, whatever their order in the file.
func (r *recording) compare(i, j ref) int {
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
			if e.typ == Step {
				t.steps++
			} else if e.flags&backwardFlag != 0 {
				t.backward++
			}
		}
	}
	for _, s := range r.sequenced {
		if e := r.at(s.event); e.flags&backwardFlag == 0 {
			r.threads[e.thread].track.forward++
		}
	}
	for _, t := range r.tracks {
		sortRuns(t.calls, r.compare)
		sortRuns(t.frames, r.compare)
		sortRuns(t.flat, r.compare)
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
	case e.flags&(instantFlag|untimedFlag) != 0:
		return noList
	case e.typ == Python:
		return frameList
	case e.typ.OnDevice() || e.typ == Other:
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
		t.calls, t.frames, t.flat = make([]ref, 0, t.sizes[callList]), make([]ref, 0, t.sizes[frameList]), make([]ref, 0, t.sizes[flatList])
	}
}

// merge visits the events of two sorted lists in order.
func (r *recording) merge(a, b []ref, visit func(ref)) {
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
	type place struct{ pid, tid text }
	ranks, merged := map[place]optional{}, map[place]bool{}
	for _, t := range r.threads {
		if at := (place{t.pid, t.tid}); t.rank.ok {
			merged[at] = merged[at] || ranks[at].ok && ranks[at] != t.rank
			ranks[at] = t.rank
		}
	}
	byKey := map[threadKey]*track{}
	for i := range r.threads {
		t := &r.threads[i]
		t.realm = realm{ProcessOf(r.texts.at(t.pid).text), t.rank.or(r.meta.rank())}
		key := threadKey{pid: t.pid, tid: t.tid}
		if merged[place{t.pid, t.tid}] {
			key.rank = t.realm.rank
		}
		if t.track = byKey[key]; t.track == nil {
			t.track = &track{pid: t.pid, realm: realm{t.realm.prefix, key.rank}}
			byKey[key], r.tracks = t.track, append(r.tracks, t.track)
		}
	}
}

// ProcessOf returns what SGLang's merger puts before a pid to tell the ranks apart: "TP00" of "[TP00] 83".
func ProcessOf(pid string) string {
	if prefix, _, ok := strings.Cut(pid, "]"); ok && strings.HasPrefix(prefix, "[") {
		return prefix[1:]
	}
	return ""
}

// findMainTracks ties each autograd thread to its process's main one: the one with the steps,
// or else with the forward pass. It then orders the tracks so that those come first.
func (r *recording) findMainTracks() {
	type process struct {
		pid   text
		realm realm
	}
	mains := map[process]*track{}
	for _, t := range r.tracks {
		key := process{t.pid, t.realm}
		best := cmp.Or(mains[key], &track{})
		if cmp.Or(cmp.Compare(t.steps, best.steps), cmp.Compare(min(t.forward, 1), min(best.forward, 1)),
			cmp.Compare(t.forward-t.backward, best.forward-best.backward)) > 0 {
			mains[key] = t
		}
	}
	var first, second []*track
	for _, t := range r.tracks {
		if main := mains[process{t.pid, t.realm}]; t.backward > 0 && main != t && main != nil {
			t.main, second = main, append(second, t)
		} else {
			first = append(first, t)
		}
	}
	r.tracks = slices.Concat(first, second)
}

// innermost returns the innermost event of a nested list that is running at a time, ends included.
func (r *recording) innermost(list []ref, near *finger, time int64) ref {
	after := near.search(len(list), func(i int) bool { return r.at(list[i]).start > time })
	if after == 0 {
		return none
	}
	return r.ancestor(list[after-1], func(e *event) bool { return time <= e.end() && e.typ != Memory })
}

// ancestor returns the first of an event and its ancestors that passes a test.
func (r *recording) ancestor(i ref, test func(*event) bool) ref {
	for i != none && !test(r.at(i)) {
		i = r.at(i).parent
	}
	return i
}

// inherited returns the innermost annotation or step that is open on the main thread
// when an outermost event of an autograd thread starts.
func (r *recording) inherited(t *track, root *event) ref {
	if t.main == nil {
		return none
	}
	return r.ancestor(r.innermost(t.main.calls, &t.main.nearCall, root.start), func(e *event) bool { return e.typ <= Annotation })
}
