package ingest

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// maxNesting bounds the depth of each tree, and so the cost of walking up one. Deeper events become siblings.
// Python's own limit on recursion is 1,000.
const maxNesting = 2000

// nest derives a track's two trees, the frame around each event, and self times.
// The trees are separate because an annotation begins in one frame and ends in another.
func (r *recording) nest(t *track) {
	n := nester{recording: r}
	defer n.popFrames(func(*event) bool { return true })
	r.merge(t.calls, t.frames, func(i eventIndex) {
		e := r.at(i)
		e.self = e.duration
		if e.typ == tables.Python {
			n.addFrame(i, e)
		} else {
			n.addCall(i, e)
		}
	})
}

type nester struct {
	*recording
	calls  []eventIndex
	frames []openFrame
}

type openFrame struct {
	event eventIndex
	// covered is the time up to which callees have been taken from the frame's self time.
	// A frame can run inside an operator, and neither may be taken twice.
	covered int64
}

func (n *nester) addCall(i eventIndex, e *event) {
	for len(n.calls) > 0 && !n.at(n.calls[len(n.calls)-1]).encloses(e) {
		n.calls = n.calls[:len(n.calls)-1]
	}
	if len(n.calls) > 0 {
		e.parent = n.calls[len(n.calls)-1]
		parent := n.at(e.parent)
		parent.self = max(parent.self-e.duration, 0)
	}
	if e.duration > 0 && len(n.calls) < maxNesting {
		n.calls = append(n.calls, i)
	}

	// An event that outlasts a frame does not end it.
	n.popFrames(func(frame *event) bool { return frame.end() < e.start })
	for depth := len(n.frames) - 1; depth >= 0; depth-- {
		if frame := &n.frames[depth]; n.at(frame.event).contains(e) {
			if e.frame = frame.event; e.typ.IsCall() {
				n.cover(frame, e)
			}
			return
		}
	}
}

func (n *nester) addFrame(i eventIndex, e *event) {
	n.popFrames(func(frame *event) bool { return !frame.contains(e) })
	callerID := e.parent
	e.frame, e.parent = i, none
	if len(n.frames) > 0 {
		top := &n.frames[len(n.frames)-1]
		e.parent = top.event
		n.cover(top, e)
		// Times in whole microseconds can make a frame seem to run inside its sibling. The ids know better.
		for depth := len(n.frames) - 1; depth >= max(len(n.frames)-8, 0) && callerID != none; depth-- {
			if n.at(n.frames[depth].event).serial == callerID {
				e.parent = n.frames[depth].event
				break
			}
		}
	}
	name := n.texts.at(e.name)
	if name.calling > 0 {
		e.flags |= tables.RepeatedFlag
		name.nests = true
	}
	if e.duration > 0 && len(n.frames) < maxNesting {
		n.frames = append(n.frames, openFrame{i, e.start})
		name.calling++
	}
}

func (n *nester) popFrames(ended func(frame *event) bool) {
	for len(n.frames) > 0 {
		top := n.at(n.frames[len(n.frames)-1].event)
		if !ended(top) {
			return
		}
		n.texts.at(top.name).calling--
		n.frames = n.frames[:len(n.frames)-1]
	}
}

func (n *nester) cover(frame *openFrame, callee *event) {
	if callee.end() > frame.covered {
		n.at(frame.event).self -= callee.end() - max(callee.start, frame.covered)
		frame.covered = callee.end()
	}
}
