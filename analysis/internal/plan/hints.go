package plan

import (
	"slices"
	"strings"
	"unicode/utf8"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

// writtenNodes returns the nodes of the plan, with the copies of each written node together.
func (e *evaluation) writtenNodes() (written [][]*resolve.NodePlan) {
	numbers := map[*syntax.Node]int{}
	for _, node := range e.plan.Nodes {
		text := siteOf(node.Node.Origin).node
		if _, ok := numbers[text]; !ok {
			numbers[text], written = len(written), append(written, nil)
		}
		written[numbers[text]] = append(written[numbers[text]], node)
	}
	return written
}

func (e *evaluation) hints() (hints []result.Hint) {
	add := func(at site, label, tooltip string) {
		if !at.absent() && label != "" {
			hints = append(hints, result.Hint{Offset: e.root.lineEnd(at.headSpan().Start), Label: human.Cut(label, human.HintWidth), Tooltip: tooltip})
		}
	}
	for _, copies := range e.writtenNodes() {
		if label := nodeLabel(copies); label != "" {
			add(siteOf(copies[0].Node.Origin), label, e.describeNode(copies))
		}
	}
	m := e.plan.Memory
	if m == nil {
		return hints
	}
	policy, tooltip := e.top.get("policy"), e.describeMemory()
	weights := "weights " + human.Bytes(m.WeightBytes())
	add(policy, e.memoryVerdict(), tooltip)
	add(policy.get("memory"), human.Join(weights, "minimum "+human.Bytes(m.Minimum())), tooltip)

	// Each line that one edits to make a plan fit shows the verdict, and the figure that the line bears on.
	for _, line := range []struct {
		at    site
		label string
	}{
		{e.sequencesSite(), human.Join(e.shortVerdict(), e.fitting())},
		{e.capacitySite(), e.memoryVerdict()},
		{e.deviceMemorySite(), e.memoryVerdict()},
		{e.source(policy.get("memory").get("reserve_bytes")), e.memoryVerdict()},
		{e.source(policy.get("admission").get("maximum_scheduled_tokens")), e.memoryVerdict()},
		{e.variable(contextVar), human.Join(e.shortVerdict(), e.longestSequence())},
		{e.variable(tpVar), human.Join(e.shortVerdict(), weights+" each")},
		{e.variable(kvTypeVar), human.Join(e.shortVerdict(), e.kvSize())},
		{e.variable(windowVar), human.Join(e.shortVerdict(), human.Bytes(m.Largest.Sequence)+" a sequence")},
		{e.variable(serverVar), e.compareWithServer()},
	} {
		end := e.root.lineEnd(line.at.headSpan().Start)
		if !slices.ContainsFunc(hints, func(h result.Hint) bool { return h.Offset == end && strings.HasPrefix(h.Label, e.mark()) }) {
			add(line.at, line.label, tooltip)
		}
	}
	return hints
}

func providerOf(node *resolve.NodePlan) string {
	if node.Selected == nil {
		return ""
	}
	return node.Selected.Provider.ID
}

// shapesOf writes the dimensions of a node's outputs, or returns "" if none is known.
func shapesOf(node *resolve.NodePlan) string {
	var shapes []string
	for _, output := range node.Outputs {
		if output != nil && output.Tensor != nil {
			shapes = append(shapes, output.Tensor.Shape())
		}
	}
	return strings.Join(shapes, ", ")
}

// nodeLabel writes the provider and the output shape of a node's first copy, and marks what other copies change.
func nodeLabel(copies []*resolve.NodePlan) string {
	first := copies[0]
	provider, shapes := strings.TrimPrefix(providerOf(first), "provider."), shapesOf(first)
	if shapes != "" && slices.ContainsFunc(copies, func(n *resolve.NodePlan) bool { return shapesOf(n) != shapes }) {
		shapes += ", …"
	}
	if shapes != "" {
		shapes = " → " + shapes
	}
	switch {
	case provider == "" && first.Failed():
		return "✗ no provider" + shapes
	case provider == "":
		return strings.TrimSpace(shapes)
	case slices.ContainsFunc(copies, func(n *resolve.NodePlan) bool { return providerOf(n) != providerOf(first) }):
		shapes = " or others" + shapes
	}
	// Both ends of a provider's id tell it from its rivals, so it is the middle that gives way.
	const least, tail = 20, 7
	if room := max(human.HintWidth-utf8.RuneCountInString(shapes), least); len(provider) > room {
		provider = provider[:room-tail-1] + "…" + provider[len(provider)-tail:]
	}
	return provider + shapes
}
