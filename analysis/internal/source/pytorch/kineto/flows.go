package kineto

import (
	"cmp"
	"strings"
)

// A marker is one end of a flow arrow.
type marker struct {
	id, time int64
	thread   int32
	category text
	event    ref
	phase    flowPhase
}

// A flowPhase is a marker's place in its flow.
type flowPhase uint8

const (
	noFlow flowPhase = iota
	flowStart
	flowStep
	flowEnd
)

func flowPhaseOf(phase string) flowPhase {
	switch phase {
	case "s":
		return flowStart
	case "t":
		return flowStep
	case "f":
		return flowEnd
	}
	return noFlow
}

// A sequenced is an operator with a sequence number, which a forward operator shares with its backward.
type sequenced struct {
	number int64
	event  ref
}

// bindFlows turns the markers into edges between events. It returns the forward operator
// of each autograd node that a flow leads to.
func (r *recording) bindFlows() map[ref]ref {
	markers := r.markers.take()
	r.tidy()
	bound := markers[:0]
	for _, m := range markers {
		t := r.threads[m.thread].track
		if m.event = r.innermost(t.calls, &t.nearCall, m.time); m.event == none {
			m.event = r.innermost(t.flat, &t.nearFlat, m.time)
		}
		if m.event != none {
			bound = append(bound, m)
		}
	}

	prefix := func(m *marker) string { return r.threads[m.thread].realm.prefix }
	flow := func(a, b *marker) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(a.category, b.category), strings.Compare(prefix(a), prefix(b)))
	}
	sortRuns(bound, func(a, b marker) int {
		if order := flow(&a, &b); order != 0 {
			return order
		}
		// By phase before time: a device's clock can run ahead of the host's.
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.time, b.time), cmp.Compare(a.event, b.event))
	})

	forward := map[ref]ref{}
	r.flows = make([]FlowRow, 0, len(bound)/2)
	var from *marker // The latest start or step of a flow. A graph launch's has an end for each kernel.
	for i := range bound {
		to, origin := &bound[i], from
		if to.phase != flowEnd {
			from = to
		}
		if origin == nil || flow(origin, to) != 0 || origin.event == to.event || to.phase == flowStart {
			continue
		}
		r.flows = append(r.flows, FlowRow{Source: origin.event, Target: to.event})
		if category := r.texts.at(to.category).text; category == "fwdbwd" || category == "fwd_bwd" || category == "forward_backward" {
			if node := r.autogradNode(to.event); node != none {
				forward[node] = origin.event
			}
		}
	}
	return forward
}

// autogradNode returns the evaluate_function around an event; in old files, which have none, the backward operator.
func (r *recording) autogradNode(i ref) ref {
	i = r.ancestor(i, func(e *event) bool { return e.flags&backwardFlag != 0 })
	if i != none && !r.evaluates(r.at(i)) {
		if parent := r.at(i).parent; parent != none && r.evaluates(r.at(parent)) {
			return parent
		}
	}
	return i
}

func (r *recording) evaluates(e *event) bool {
	return e.flags&backwardFlag != 0 && strings.HasPrefix(r.texts.at(e.name).text, evaluateFunction)
}

// matchSequences gives each autograd node without a flow the last forward operator to start with its
// sequence number. Operators that record no node repeat the number of the next one that does.
func (r *recording) matchSequences(forward map[ref]ref) {
	sortRuns(r.sequenced, func(a, b sequenced) int {
		if a.number != b.number {
			return cmp.Compare(a.number, b.number)
		}
		return r.compare(a.event, b.event)
	})
	last := map[text]ref{} // By process.
	for i, s := range r.sequenced {
		if i > 0 && r.sequenced[i-1].number != s.number {
			clear(last)
		}
		e := r.at(s.event)
		pid := r.threads[e.thread].pid
		if e.flags&backwardFlag == 0 {
			last[pid] = s.event
		} else if operator, ok := last[pid]; ok {
			node := r.autogradNode(s.event)
			if _, known := forward[node]; !known {
				forward[node] = operator
			}
		}
	}
	r.sequenced = nil
}
