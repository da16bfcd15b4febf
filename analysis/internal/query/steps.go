package query

import (
	"veloq-lsp/analysis/internal/source"
)

// KeySteps is the key of a trace that names the events which stand in for its steps. A fix may set it.
const KeySteps = "steps"

// ProposedSteps returns a value of KeySteps for a trace that has no steps. It is empty if nothing in the trace looks like them.
func ProposedSteps(trace Trace) string { return proposedSteps(openedOf(trace)) }

func proposedSteps(opened *openedTrace) string {
	if opened == nil {
		return ""
	}
	if proposer, ok := opened.trace.(source.StepProposer); ok {
		return proposer.ProposedSteps()
	}
	return ""
}

// noSteps is the problem of dividing by steps where there are none. A fix offers those that a trace proposes, if one is given.
func (r *run) noSteps(what string, trace *openedTrace) source.Problem {
	problem := source.NewProblem(noSteps, keyPer, "%s has no steps to divide by", what).
		WithHint("record steps, or name the events that stand in for them with the key steps of the trace")
	if glob := proposedSteps(trace); glob != "" {
		problem = problem.WithHint("the events that match %q look like steps; name them with the key steps of the trace", glob).
			WithFix("Take "+glob+" as the steps", source.Set(KeySteps, glob))
	}
	return problem.WithFix("Remove per", source.Remove(keyPer))
}
