package kineto

import (
	"slices"
	"strconv"
	"strings"
)

// A step is a numbered step event. A recording has them in order, in step with its Meta.Steps.
type step struct {
	event  ref
	number int64
	reach  int64 // The latest end of this step and all before it.
}

func (r *recording) stepNumber(e *event) optional {
	number, err := strconv.ParseInt(strings.TrimSpace(r.texts.at(e.name).text[len(stepPrefix):]), 10, 64)
	return some(number, err == nil)
}

func (r *recording) findSteps() {
	var list []step
	for _, t := range r.tracks {
		for _, i := range t.calls[:len(t.calls)*min(t.steps, 1)] {
			if e := r.at(i); e.typ == Step && r.stepNumber(e).ok {
				list = append(list, step{event: i, number: r.stepNumber(e).value})
			}
		}
	}
	slices.SortFunc(list, func(a, b step) int { return r.compare(a.event, b.event) })
	for i := range list {
		e := r.at(list[i].event)
		if list[i].reach = e.end(); i > 0 {
			list[i].reach = max(e.end(), list[i-1].reach)
		}
		r.meta.Steps = append(r.meta.Steps, StepSpan{Number: list[i].number, Rank: r.realm(e).rank.pointer(), Start: e.start, End: e.end()})
	}
	r.steps = list
}

// sumSteps adds up the device work of each step.
func (r *recording) sumSteps() {
	r.stepTimes = map[ref]int64{}
	var near finger
	for _, w := range r.work {
		if step, _ := r.stepOf(w.event, &near); step != none {
			r.stepTimes[step] += r.at(w.event).duration
		}
	}
}

// anchor returns the time that decides which step an event belongs to, if it can have one. For device work it is
// the launch call's, since kernels run long after their step has ended. So can a collective on gloo's own thread.
func (r *recording) anchor(e *event) (start, end int64, ok bool) {
	switch {
	case e.typ.OnDevice() && e.parent != none:
		return r.at(e.parent).start, r.at(e.parent).end(), true
	case e.typ.OnDevice() && r.meta.HasLaunches, e.flags&untimedFlag != 0:
		return 0, 0, false
	case !e.typ.OnDevice() && e.typ != Python && r.texts.at(e.name).comm:
		return e.start, e.start + min(e.duration, 1), true
	}
	return e.start, e.end(), true
}

// stepOf returns the shortest step that contains an event's anchor, on whatever thread.
func (r *recording) stepOf(i ref, near *finger) (row ref, number optional) {
	e := r.at(i)
	if e.typ == Step {
		return i, r.stepNumber(e)
	}
	row, list := none, r.steps
	start, end, ok := r.anchor(e)
	if !ok {
		return none, optional{}
	}
	after := near.search(len(list), func(i int) bool { return r.meta.Steps[i].Start > start })
	for at := after - 1; at >= 0 && list[at].reach >= end; at-- {
		candidate := r.at(list[at].event)
		if end <= candidate.end() && r.realm(candidate).admits(r.realm(e)) && (row == none || candidate.duration <= r.at(row).duration) {
			row, number = list[at].event, some(list[at].number, true)
		}
	}
	return row, number
}
