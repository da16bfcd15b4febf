package plan

import (
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// mostDevices bounds the tensor parallelism that a fix proposes.
const mostDevices = 128

// A proposal is one way to change a manifest that does not fit.
type proposal struct {
	title   string
	changes []change
}

// withFitFixes adds the ways to make the full load fit. Each is planned before it is offered.
func (e *evaluation) withFitFixes(d diagnostics.Diagnostic) diagnostics.Diagnostic {
	var proposals []proposal
	if fitting := e.plan.Memory.FittingSequences; fitting > 0 {
		proposals = append(proposals, proposal{fmt.Sprint("Lower the ceiling to ", fitting), []change{changeToNumber(e.sequencesSite(), fitting)}})
	}
	if e.canTry() {
		proposals = slices.Concat(proposals, e.shorterContexts(), e.smallerKVTypes(), e.moreDevices())
	}
	for _, p := range proposals {
		m := e.try(p.changes...)
		if m == nil || m.FullLoad > m.Usable {
			continue
		}
		var edits []diagnostics.Edit
		for _, c := range p.changes {
			edits = append(edits, e.root.tree.Replace(c.at.node, syntax.Raw(c.text))...)
		}
		// It changes what the manifest asks, so only a person may choose it.
		title := fmt.Sprintf("%s (%s of %s)", p.title, human.Bytes(m.FullLoad), human.Bytes(m.Usable))
		d.Fixes = append(d.Fixes, diagnostics.Fix{Title: title, Edits: edits, Unsafe: true})
	}
	return d
}

// withSequences returns the proposal with a lower ceiling on sequences as well.
func (e *evaluation) withSequences(p proposal, sequences uint64) proposal {
	return proposal{
		title:   p.title + ", for " + human.Plural(int64(sequences), "sequence"),
		changes: append(slices.Clone(p.changes), changeToNumber(e.sequencesSite(), sequences)),
	}
}

// shorterContexts proposes the longest context for all the sequences and, if none fits now, the longest for one.
func (e *evaluation) shorterContexts() (proposals []proposal) {
	if e.study == nil {
		return nil
	}
	shorten := func(context uint64) proposal {
		return proposal{"Shorten the context to " + human.Plural(int64(context), "token"), []change{changeToNumber(e.variable(contextVar), context)}}
	}
	m := e.plan.Memory
	if context := e.study.longest(m.Sequences); context > 0 {
		proposals = append(proposals, shorten(context))
	}
	if context := e.study.longest(1); context > 0 && m.FittingSequences == 0 && m.Sequences > 1 {
		proposals = append(proposals, e.withSequences(shorten(context), 1))
	}
	return proposals
}

// smallerKVTypes proposes each type that lets more sequences fit, with a lower ceiling if it does not let all.
func (e *evaluation) smallerKVTypes() (proposals []proposal) {
	at, now := e.variable(kvTypeVar), e.plan.Memory
	if at.absent() {
		return nil
	}
	for _, name := range kvTypes {
		elementType, _ := typeNamed(name)
		p := proposal{"Keep the KV cache as " + name, []change{{at, expr.Type(string(elementType)), name}}}
		switch m := e.try(p.changes...); {
		case m == nil || m.KVBytesPerToken >= now.KVBytesPerToken || m.FittingSequences <= now.FittingSequences:
		case m.FittingSequences >= now.Sequences:
			proposals = append(proposals, p)
		default:
			proposals = append(proposals, e.withSequences(p, m.FittingSequences))
		}
	}
	return proposals
}

// moreDevices doubles the devices until all the sequences fit. If they never do, it proposes the fewest that let more fit than now.
func (e *evaluation) moreDevices() (proposals []proposal) {
	devices, ok := e.number(tpVar)
	now := e.plan.Memory
	for ok && devices <= mostDevices/2 {
		devices *= 2
		p := proposal{fmt.Sprintf("Spread the model over %d devices", devices), []change{changeToNumber(e.variable(tpVar), devices)}}
		switch m := e.try(p.changes...); {
		case m == nil:
		case m.FittingSequences >= now.Sequences:
			return []proposal{p}
		case m.FittingSequences > now.FittingSequences && proposals == nil:
			proposals = []proposal{e.withSequences(p, m.FittingSequences)}
		}
	}
	return proposals
}

// fitPlace returns the line to edit for a problem that says the plan does not fit. It is absent for any other problem.
func (e *evaluation) fitPlace(problem *resolve.Problem) site {
	switch problem.Code.Name {
	case resolve.FullLoadExceeds.Name:
		return e.sequencesSite()
	case resolve.StaticExceeds.Name, resolve.MinimumExceeds.Name:
		return e.capacitySite()
	}
	return site{}
}
