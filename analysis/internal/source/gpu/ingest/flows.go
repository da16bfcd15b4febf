package ingest

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A FlowPoint is one end of an arrow between two events. It belongs to the innermost event that is running on its thread then.
type FlowPoint struct {
	ID, Time int64
	Thread   ThreadIndex
	Category Text // Arrows of different categories may share an ID.
	Phase    FlowPhase
	// ToBackward says that the arrow leads from a forward operator to its node of the autograd graph.
	ToBackward bool

	event eventIndex
}

// A FlowPhase is a point's place in its arrow.
type FlowPhase uint8

// The phases.
const (
	FlowStart FlowPhase = iota + 1
	FlowStep
	FlowEnd
)

// AddFlowPoint adds one end of an arrow.
func (b *Builder) AddFlowPoint(point FlowPoint) { b.flowPoints.add(point) }

// A sequenced is an operator with a sequence number, which a forward operator shares with its backward.
type sequenced struct {
	number int64
	event  eventIndex
}

// bindFlows turns the flow points into edges between events. It returns the forward operator
// of each autograd node that a flow leads to.
func (r *recording) bindFlows() map[eventIndex]eventIndex {
	flowPoints := r.flowPoints.take()
	r.forceGC()
	bound := flowPoints[:0]
	for _, m := range flowPoints {
		t := r.threads[m.Thread].track
		if m.event = r.innermost(t.calls, &t.callHint, m.Time); m.event == none {
			m.event = r.innermost(t.flat, &t.flatHint, m.Time)
		}
		if m.event != none {
			bound = append(bound, m)
		}
	}

	processName := func(m *FlowPoint) Text { return r.threads[m.Thread].process.name }
	flow := func(a, b *FlowPoint) int {
		if a.ID != b.ID {
			return cmp.Compare(a.ID, b.ID)
		}
		return cmp.Or(cmp.Compare(a.Category, b.Category), cmp.Compare(processName(a), processName(b)))
	}
	presorted.Sort(bound, func(a, b FlowPoint) int {
		if order := flow(&a, &b); order != 0 {
			return order
		}
		// By phase before time: a device's clock can run ahead of the host's.
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.Time, b.Time), cmp.Compare(a.event, b.event))
	})

	forward := map[eventIndex]eventIndex{}
	r.flows = make([]tables.FlowRow, 0, len(bound)/2)
	var from *FlowPoint // The latest start or step of a flow. A graph launch's has an end for each kernel.
	for i := range bound {
		to, origin := &bound[i], from
		if to.Phase != FlowEnd {
			from = to
		}
		if origin == nil || flow(origin, to) != 0 || origin.event == to.event || to.Phase == FlowStart {
			continue
		}
		r.flows = append(r.flows, tables.FlowRow{Source: origin.event, Target: to.event})
		if to.ToBackward {
			if node := r.autogradNode(to.event); node != none {
				forward[node] = origin.event
			}
		}
	}
	return forward
}

// autogradNode returns the evaluate_function around an event; in old files, which have none, the backward operator.
func (r *recording) autogradNode(i eventIndex) eventIndex {
	i = r.ancestor(i, func(e *event) bool { return e.flags&tables.BackwardFlag != 0 })
	if i != none && !r.evaluates(r.at(i)) {
		if parent := r.at(i).parent; parent != none && r.evaluates(r.at(parent)) {
			return parent
		}
	}
	return i
}

func (r *recording) evaluates(e *event) bool {
	return e.flags&tables.BackwardFlag != 0 && strings.HasPrefix(r.texts.at(e.name).text, evaluateFunction)
}

// matchSequences gives each autograd node without a flow the last forward operator to start with its
// sequence number. Operators that record no node repeat the number of the next one that does.
func (r *recording) matchSequences(forward map[eventIndex]eventIndex) {
	presorted.Sort(r.sequenced, func(a, b sequenced) int {
		if a.number != b.number {
			return cmp.Compare(a.number, b.number)
		}
		return r.compare(a.event, b.event)
	})
	last := map[Text]eventIndex{} // By process.
	for i, s := range r.sequenced {
		if i > 0 && r.sequenced[i-1].number != s.number {
			clear(last)
		}
		e := r.at(s.event)
		pid := r.threads[e.thread].PID
		if e.flags&tables.BackwardFlag == 0 {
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
