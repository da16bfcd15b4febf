package determinism

import (
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// A scope is what a case tells the checks of its executions. For a bare execution it is the zero value.
type scope struct {
	participants number
	targets      map[string]bool // Nil unless every target node is known.
	ordered      []string        // The same nodes, as the case lists them.
}

// covers reports whether a node is a target. Without a case, any node that an execution names may be one.
func (s scope) covers(node text) bool { return node.set() && (s.targets == nil || s.targets[node.v]) }

// excludes reports whether a node is certainly no target.
func (s scope) excludes(node text) bool { return node.set() && !s.covers(node) }

// lacking returns the targets that are not among the nodes.
func lacking[V any](s scope, nodes map[string]V) []string {
	return slices.DeleteFunc(slices.Clone(s.ordered), func(node string) bool { _, ok := nodes[node]; return ok })
}

func (c *checker) checkExecution(e *execution, s scope) {
	c.checkMode(e)
	c.checkBoundaries(e, s)
	if e.attributedSubmission.differs(e.submission) {
		c.report(submissionMismatch.At(e.attributedSubmission.at, "the attribution is of another submission than its execution").
			WithRelated(related(e.submission.at, "the execution's submission")))
	}
	c.checkCommands(e, s)
	c.checkPaths(e, s)
	c.checkSegments(e)
	c.checkAttribution(e, s)
	c.checkWitnesses(e, s)
}

func (c *checker) checkMode(e *execution) {
	switch {
	case e.mode.is(modeEager):
		if e.requirement.isNot(eagerOnly) {
			c.report(modeRequirement.At(e.requirement.at, "an eager execution must be %s, not %s", eagerOnly, e.requirement.v))
		}
		if e.program.set() {
			c.report(programFingerprint.At(e.program.at, "an eager execution replays no program, so this must be null"))
		}
	case e.mode.is(modeReplay):
		if e.requirement.isNot(replayedOnly) && e.requirement.isNot(withBoundaries) {
			c.report(modeRequirement.At(e.requirement.at, "a replay must be %s or %s, not %s", replayedOnly, withBoundaries, e.requirement.v))
		}
		if e.program.null {
			c.report(programFingerprint.At(e.program.at, "a replay must name the program that it replayed"))
		}
	}
}

func (c *checker) checkBoundaries(e *execution, s scope) {
	switch boundaries := e.boundaries; {
	case e.requirement.is(withBoundaries) && boundaries.empty():
		c.report(boundaryDeclaration.At(boundaries.key, "%s needs at least one boundary", withBoundaries))
	case e.requirement.isNot(withBoundaries) && len(boundaries.items) > 0:
		c.report(boundaryDeclaration.At(boundaries.key, "an execution that is %s cannot declare boundaries", e.requirement.v))
	case len(boundaries.items) > 0 && len(s.ordered) > 0 && len(lacking(s, e.boundarySet())) == 0:
		c.report(boundaryDeclaration.At(boundaries.key, "every target node is a boundary, so nothing is replayed"))
	}
	for _, node := range e.boundaries.items {
		if s.excludes(node) {
			c.report(boundaryDeclaration.At(node.at, "the boundary %s is in no coverage target", node.v))
		}
	}
	if e.boundaries.complete(text.set) {
		c.checkBoundaryOrder(e.boundaries.items)
	}
}

func (c *checker) checkBoundaryOrder(nodes []text) {
	byID := func(a, b text) int { return strings.Compare(a.v, b.v) }
	if i := firstDescent(nodes, byID); i > 0 {
		d := boundaryOrder.At(nodes[i].at, "%s must come before %s", nodes[i].v, nodes[i-1].v)
		c.report(withSorting(c, d, "Sort the boundaries", nodes, func(t text) diagnostics.Span { return t.at }, byID))
		return
	}
	for i := 1; i < len(nodes); i++ {
		if nodes[i].v == nodes[i-1].v {
			c.report(boundaryOrder.At(nodes[i].at, "%s is declared twice", nodes[i].v).
				WithFix("Remove the repeat", diagnostics.Edit{Span: diagnostics.Span{Start: nodes[i-1].at.End, End: nodes[i].at.End}}))
		}
	}
}

func (e *execution) boundarySet() map[string]bool {
	set := map[string]bool{}
	for _, node := range e.boundaries.items {
		if node.known {
			set[node.v] = true
		}
	}
	return set
}
