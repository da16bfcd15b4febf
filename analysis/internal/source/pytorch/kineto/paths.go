package kineto

import (
	"slices"
	"strings"
)

// AnyStep names a step in a call path, so that paths do not multiply with the steps.
const AnyStep = "ProfilerStep*"

// stacks are the two paths of an event that involve Python frames.
type stacks struct {
	// blamed is the frames that the event is charged to. In the backward pass they begin with the forward operator's.
	blamed node
	// actual is the frames, operators and launch calls that were running.
	actual node
}

// derivePaths gives each event of a nested track its path in the operator tree.
// What a comm call says of its collective passes down with it.
func (r *recording) derivePaths(t *track) {
	anyStep := r.texts.intern(AnyStep)
	for _, i := range t.calls {
		e := r.at(i)
		var above node
		if e.parent != none {
			above = r.at(e.parent).path
			r.inheritComm(i, e.parent)
		} else if open := r.inherited(t, e); open != none {
			above = r.child(r.at(open).path, 0, NoEvent, false)
		}
		name := e.name
		if info := r.texts.at(name); e.typ == Step {
			name = anyStep
		} else if info.comm && e.kind == 0 {
			e.kind = info.kind
		}
		e.path = r.child(above, name, e.typ, e.flags&backwardFlag != 0)
	}
}

func (r *recording) inheritComm(i, from ref) {
	e, outer := r.at(i), r.at(from)
	if e.kind == 0 {
		e.kind = outer.kind
	}
	if len(r.groups) > 0 && (outer.kind != 0 || r.texts.at(outer.name).comm) && r.groups[i] == 0 && r.groups[from] != 0 {
		r.groups[i] = r.groups[from]
	}
}

// deriveStacks gives each event of a track its Python stacks, and each frame its place in the operator tree.
// The forward operators of the track's autograd nodes must have theirs already, or come earlier in the track.
func (r *recording) deriveStacks(t *track, forward map[ref]ref) {
	last := none // The latest event of the operator tree.
	r.merge(t.calls, t.frames, func(i ref) {
		e := r.at(i)
		call, frame := e.parent, e.frame
		if e.typ == Python {
			call, frame = r.ancestor(last, func(outer *event) bool { return outer.contains(e) }), e.parent
			var above node
			if call != none {
				above = r.at(call).path
			}
			e.path = r.child(above, 0, Python, false)
		} else {
			last = i
		}

		// The event carries on the stacks of whichever began last: the frame or the operator around it.
		outer := r.ancestor(call, func(outer *event) bool { return outer.typ.IsCall() })
		if outer == none || frame != none && r.compare(outer, frame) < 0 {
			outer = frame
		}
		var s stacks
		if outer != none {
			s = r.stacks[outer]
		}
		if e.typ == Python || e.typ.IsCall() {
			s.actual = r.child(s.actual, e.name, e.typ, false)
		}
		if e.typ == Python {
			s.blamed = r.child(s.blamed, e.name, Python, false)
			r.texts.at(e.name).nests = r.texts.at(e.name).nests || t.main != nil
		} else if operator, ok := forward[i]; ok && r.stacks[operator].blamed != 0 {
			s.blamed, e.flags = r.stacks[operator].blamed, e.flags|tracedBackFlag
		} else if listed, ok := r.callStacks[i]; ok {
			s.blamed = r.listedStack(listed)
		}
		r.stacks[i] = s
	})
}

// listedStack returns the path of a Call stack argument, as files of 2021 have: frames between semicolons, innermost first.
func (r *recording) listedStack(listed text) node {
	if path := r.texts.at(listed).stack; path != 0 {
		return path
	}
	var path node
	for _, frame := range slices.Backward(strings.Split(r.texts.at(listed).text, ";")) {
		if frame = strings.TrimSpace(frame); frame != "" {
			path = r.child(path, r.texts.intern(frame), Python, false)
		}
	}
	r.texts.at(listed).stack = path
	return path
}
