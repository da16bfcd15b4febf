package determinism

import (
	"math"
	"slices"

	"veloq-lsp/diagnostics"
)

// An outcome is a comparison as recomputed from its executions. The recorded relation plays no part in it.
type outcome struct {
	*comparison
	leftRun, rightRun *execution // Nil for an id that names none.

	decided bool              // False if something that the verdict needs could not be read.
	failure *diagnostics.Code // The first step that failed, if any did.

	// The rest is set once the witnesses have been compared.
	compared, differing int
	first               mismatch // In canonical order, which is the one that Ferrum reports.
	earliest            mismatch // The first of the node that ran first, which is the likelier cause.
}

// A mismatch is one witness in two executions, with different digests.
type mismatch struct{ left, right *witness }

func (o outcome) equal() bool { return o.decided && o.failure == nil }

// recompute takes the collector's steps in order. It pairs witnesses in canonical order,
// so that a list that is merely unsorted is not also a mismatch.
func (o *outcome) recompute() {
	left, right := o.leftRun, o.rightRun
	if left == nil || right == nil {
		return
	}
	readable := true
	differ := func(a, b text) bool {
		readable = readable && a.known && b.known
		return a.differs(b)
	}
	fail := func(code *diagnostics.Code) { o.decided, o.failure = true, code }

	if differ(left.restore, right.restore) {
		fail(&restoreMismatch)
		return
	}
	for i := range identityKeys {
		if differ(left.identity[i], right.identity[i]) {
			fail(&initializationMismatch)
			return
		}
	}
	if left.canonical == nil || right.canonical == nil {
		return
	}
	if !sameTopology(left, right) {
		fail(&witnessTopology)
		return
	}
	var mismatches []mismatch
	for i, w := range left.canonical {
		if differ(w.digest, right.canonical[i].digest) {
			mismatches = append(mismatches, mismatch{w, right.canonical[i]})
		}
	}
	if o.compared, o.differing = len(left.canonical), len(mismatches); o.differing > 0 {
		o.first, o.earliest = mismatches[0], earliest(mismatches, left.runOrder())
		fail(&witnessMismatch)
		return
	}
	if o.kind.is(replayReplay) {
		if !left.shapeKnown() || !right.shapeKnown() {
			return
		}
		if segmentsDifference(left, right) != nil {
			fail(&replayShape)
			return
		}
	}
	o.decided = readable
}

// earliest returns the first mismatch of the node that ran first. Nodes that no command names come last.
func earliest(mismatches []mismatch, order map[string]int) mismatch {
	position := func(m mismatch) int {
		if i, ran := order[m.left.node.v]; ran {
			return i
		}
		return math.MaxInt
	}
	return slices.MinFunc(mismatches, func(a, b mismatch) int { return position(a) - position(b) })
}

// runOrder numbers the nodes in the order of their compute commands, with segments expanded in place.
func (e *execution) runOrder() map[string]int {
	expansions := map[*command][]*command{}
	for _, s := range e.segments.items {
		expansions[s.physical] = s.commands.items
	}
	order := map[string]int{}
	for _, physical := range e.commands.items {
		commands := expansions[physical]
		if commands == nil && physical.phase.is(phaseCompute) {
			commands = []*command{physical}
		}
		for _, c := range commands {
			if _, seen := order[c.node.v]; !seen && c.node.set() {
				order[c.node.v] = len(order)
			}
		}
	}
	return order
}
