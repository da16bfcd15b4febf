package plan

import (
	"fmt"
	"math"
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
	if m := e.plan.Memory; m != nil {
		policy, tooltip := e.root.root().get("policy"), e.describeMemory()
		add(policy, memoryVerdict(m), tooltip)
		add(policy.get("memory"), human.Join("weights "+human.Bytes(m.WeightBytes()), "minimum "+human.Bytes(m.Minimum())), tooltip)
		add(policy.get("memory").get("maximum_active_sequences"), fitting(m), tooltip)
	}
	return hints
}

func memoryVerdict(m *resolve.Memory) string {
	mark, name, bytes := "✓", "full load", m.FullLoad
	switch {
	case m.Minimum() > m.Usable:
		mark, name, bytes = "✗", "minimum", m.Minimum()
	case m.FullLoad > m.Usable:
		mark = "!"
	}
	return fmt.Sprintf("%s %s %s of %s", mark, name, human.Bytes(bytes), human.Bytes(m.Usable))
}

func fitting(m *resolve.Memory) string {
	switch m.FittingSequences {
	case 0:
		return "no full sequence fits"
	case 1:
		return "1 sequence fits"
	case math.MaxUint32:
		return "any number of sequences fits"
	}
	return human.Count(int64(m.FittingSequences)) + " sequences fit"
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
