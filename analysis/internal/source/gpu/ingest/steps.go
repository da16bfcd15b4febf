package ingest

import (
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A step is a numbered step event. A recording has them in order, in step with its Meta.Steps.
type step struct {
	event  eventIndex
	number tables.Packed
	maxEnd int64 // The latest end of this step and all before it.
}

// findSteps lists the numbered steps that have a time, in order.
func (r *recording) findSteps() {
	for i, number := range r.stepNumbers {
		if e := r.at(i); e.typ == tables.Step && listOf(e) == callList {
			r.steps = append(r.steps, step{event: i, number: number})
		}
	}
	slices.SortFunc(r.steps, func(a, b step) int { return r.compare(a.event, b.event) })
	maxEnd := int64(math.MinInt64)
	for i, s := range r.steps {
		e := r.at(s.event)
		maxEnd = max(maxEnd, e.end())
		r.steps[i].maxEnd = maxEnd
		r.meta.Steps = append(r.meta.Steps, tables.StepSpan{
			Name: r.texts.at(e.name).text, Number: s.number.Value(), Rank: r.process(e).rank, Start: e.start, End: e.end(),
		})
	}
}

// sumSteps adds up the device work of each step.
func (r *recording) sumSteps() {
	r.stepTimes = map[eventIndex]int64{}
	var hint presorted.Hint
	for _, w := range r.work {
		if step, _ := r.stepOf(w.event, &hint); step != none {
			r.stepTimes[step] += r.at(w.event).duration
		}
	}
}

// markEmptySteps notes the steps that hold no operator and launched nothing. A launch call counts even if its work was lost.
func (r *recording) markEmptySteps() {
	working := map[eventIndex]bool{}
	for step := range r.stepTimes {
		working[step] = true
	}
	var hint presorted.Hint
	for i := eventIndex(0); i < r.events.count && len(working) < len(r.steps); i++ {
		if e := r.at(i); e.typ == tables.Operator || e.typ.Launches() && strings.Contains(r.texts.at(e.name).text, "Launch") {
			if step, _ := r.stepOf(i, &hint); step != none {
				working[step] = true
			}
		}
	}
	for i, s := range r.steps {
		r.meta.Steps[i].Empty = !working[s.event]
	}
}

// anchor returns the time that decides which step an event belongs to, if it can have one. For device work it is
// the launch call's, since kernels run long after their step has ended. So can a collective on gloo's own thread.
func (r *recording) anchor(i eventIndex) (anchor interval.Interval, ok bool) {
	e := r.at(i)
	switch {
	case e.typ.OnDevice() && e.parent != none:
		return interval.Interval{Start: r.at(e.parent).start, End: r.at(e.parent).end()}, true
	case e.flags&tables.UntimedFlag != 0:
		return anchor, false
	case e.typ.OnDevice() && r.meta.HasLaunches:
		anchor, ok = r.borrowedAnchors[i]
		return anchor, ok
	case e.typ.OnDevice(), e.typ != tables.Python && r.texts.at(e.name).comm:
		return interval.Interval{Start: e.start, End: e.start + min(e.duration, 1)}, true
	}
	return interval.Interval{Start: e.start, End: e.end()}, true
}

// stepOf returns the shortest step that contains an event's anchor, on whatever thread.
func (r *recording) stepOf(i eventIndex, hint *presorted.Hint) (row eventIndex, number tables.Packed) {
	e := r.at(i)
	if e.typ == tables.Step {
		return i, r.stepNumbers[i]
	}
	row, list := none, r.steps
	anchor, ok := r.anchor(i)
	if !ok {
		return none, 0
	}
	start, end := anchor.Start, anchor.End
	after := hint.Search(len(list), func(i int) bool { return r.meta.Steps[i].Start > start })
	for at := after - 1; at >= 0 && list[at].maxEnd >= end; at-- {
		candidate := r.at(list[at].event)
		if end <= candidate.end() && r.process(candidate).admits(r.process(e)) && (row == none || candidate.duration <= r.at(row).duration) {
			row, number = list[at].event, list[at].number
		}
	}
	return row, number
}
