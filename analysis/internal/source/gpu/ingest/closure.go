package ingest

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// With optimizer.step(closure), as Lightning and LBFGS call it, the forward and backward passes run inside the optimizer's
// annotation. The events of the closure get one more node in their path, which takes them out of the optimizer's phase.

// closureNode is the type of that node. No event of this type is ever part of a path.
const closureNode = tables.Other

func isOptimizer(name string) bool { return strings.HasPrefix(name, "Optimizer.") }

// closures tells which events of one track belong to a closure.
type closures struct {
	*recording
	track *track

	// These are listed when the track's first optimizer is met.
	listed         bool
	backwardStarts []int64             // Of the autograd nodes of the track and of its autograd threads, in order.
	recorded       map[eventIndex]bool // The children of an optimizer that hold an operator which autograd recorded.
}

// holds reports whether an event is a child of an optimizer's step and part of its closure: a backward pass follows it within
// that step. Between two calls of the closure the optimizer works too, but without autograd.
func (c *closures) holds(i eventIndex) bool {
	e := c.at(i)
	if !c.isStepChild(e) {
		return false
	}
	if !c.listed {
		c.list()
	}
	step := c.at(e.parent)
	first, _ := slices.BinarySearch(c.backwardStarts, step.start)
	next, _ := slices.BinarySearch(c.backwardStarts, e.start)
	return next < len(c.backwardStarts) && c.backwardStarts[next] < step.end() && (next == first || c.recorded[i])
}

func (c *closures) isStepChild(e *event) bool {
	return e.parent != none && isOptimizer(c.texts.at(c.at(e.parent).name).text)
}

func (c *closures) list() {
	c.listed, c.recorded = true, map[eventIndex]bool{}
	for _, t := range c.tracks {
		if t != c.track && t.main != c.track {
			continue
		}
		for _, i := range t.calls {
			if c.at(i).flags&tables.BackwardFlag != 0 {
				c.backwardStarts = append(c.backwardStarts, c.at(i).start)
			}
		}
	}
	slices.Sort(c.backwardStarts)
	for _, s := range c.sequenced {
		if c.threads[c.at(s.event).thread].track == c.track {
			c.recorded[c.ancestor(s.event, c.isStepChild)] = true
		}
	}
}
