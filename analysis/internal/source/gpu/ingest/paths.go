package ingest

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// stacks are the two paths of an event that involve Python frames.
type stacks struct {
	// attributed is the frames that the event is charged to. In the backward pass they begin with the forward operator's.
	attributed node
	// running is the frames, operators and launch calls that were running.
	running node
}

// derivePaths gives each event of a nested track its path in the operator tree.
// What a comm call says of its collective passes down with it.
func (r *recording) derivePaths(t *track) {
	anyStep, closure := r.texts.intern(tables.AnyStep), closures{recording: r, track: t}
	for _, i := range t.calls {
		e := r.at(i)
		var above node
		if e.parent != none {
			above = r.at(e.parent).path
			r.inheritComm(i, e.parent)
			if closure.holds(i) {
				above = r.child(above, 0, closureNode, false)
			}
		} else if open := r.inherited(t, e); open != none {
			above = r.child(r.at(open).path, 0, tables.NoEvent, false)
		}
		name := e.name
		if info := r.texts.at(name); e.typ == tables.Step {
			name = anyStep
		} else if info.comm && e.kind == 0 {
			e.kind = info.kind
		}
		e.path = r.child(above, name, e.typ, e.flags&tables.BackwardFlag != 0)
	}
}

// deriveStacks gives each event of a track its Python stacks, and each frame its place in the operator tree.
// The forward operators of the track's autograd nodes must have theirs already, or come earlier in the track.
func (r *recording) deriveStacks(t *track, forward map[eventIndex]eventIndex) {
	last := none // The latest event of the operator tree.
	r.merge(t.calls, t.frames, func(i eventIndex) {
		e := r.at(i)
		call, frame := e.parent, e.frame
		if e.typ == tables.Python {
			call, frame = r.ancestor(last, func(outer *event) bool { return outer.contains(e) }), e.parent
			var above node
			if call != none {
				above = r.at(call).path
			}
			e.path = r.child(above, 0, tables.Python, false)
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
		onlyFrames := s.running == s.attributed
		if e.typ == tables.Python || e.typ.IsCall() {
			s.running = r.child(s.running, e.name, e.typ, false)
		}
		if e.typ == tables.Python {
			if onlyFrames {
				s.attributed = s.running
			} else {
				s.attributed = r.child(s.attributed, e.name, tables.Python, false)
			}
			r.texts.at(e.name).nests = r.texts.at(e.name).nests || t.main != nil
		} else if operator, ok := forward[i]; ok && r.stacks[operator].attributed != 0 {
			s.attributed, e.flags = r.stacks[operator].attributed, e.flags|tables.TracedBackFlag
		} else if listed, ok := r.callStacks[i]; ok {
			s.attributed = r.listedStack(listed)
		}
		r.stacks[i] = s
	})
}

// listedStack returns the path of the frames that an operator lists.
func (r *recording) listedStack(listed *CallStack) node {
	if listed.path == 0 {
		for _, frame := range listed.Frames {
			listed.path = r.child(listed.path, r.texts.intern(frame), tables.Python, false)
		}
	}
	return listed.path
}
