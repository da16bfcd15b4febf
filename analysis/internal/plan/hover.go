package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

func (d *planDocument) Hover(offset int) *result.Hover {
	hover := schema.Hover(d.tree, offset, d.field)
	node, path, isKey := d.tree.Find(offset)
	e := d.evaluated.Load()
	if e == nil || node == nil {
		return hover
	}
	text := e.describeAt(offset, node, path, isKey)
	if text == "" {
		return hover
	}
	if hover != nil {
		text += "\n\n" + hover.Markdown
	}
	return &result.Hover{Span: node.Span, Markdown: text}
}

func (e *evaluation) describeAt(offset int, node *syntax.Node, path []syntax.Step, isKey bool) string {
	if isKey && len(path) <= 2 && path[0].Key == "policy" && (len(path) == 1 || path[1].Key == "memory") && e.plan.Memory != nil {
		return e.describeMemory()
	}
	var parts []string
	if _, key, ok := nodeKey(path); ok && len(key) == 1 && (key[0].Key == "id" || key[0].Key == "preferred_provider") {
		written := e.root.tree.Root.At(path[:len(path)-1])
		for _, copies := range e.writtenNodes() {
			if siteOf(copies[0].Node.Origin).node == written {
				return e.describeNode(copies)
			}
		}
	}
	if isKey && len(path) == 2 && path[0].Key == "vars" {
		node = e.root.tree.Root.At(path)
	}
	if expression := e.expressions[node]; expression != nil {
		parts = append(parts, describeOutcomes(node.Text, expression.seen), e.describeTerm(node, path))
	} else if template := e.templates[node]; template != nil {
		parts = append(parts, describeOutcomes(node.Text, template.seen))
	}
	if mentions := e.mentionsAt(e.root.path, offset); mentions != nil {
		parts = append(parts, e.describeName(mentions[0]))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// nodeKey splits a path that leads into a node of the program, into the node's own and the rest.
func nodeKey(path []syntax.Step) (node, rest []syntax.Step, ok bool) {
	depth := 5 // program.blocks[i].nodes[j]
	if len(path) >= depth && path[3].Key == "blocks" {
		depth += 2 // program.blocks[i].blocks[j].nodes[k]
	}
	if len(path) < depth || path[0].Key != "program" || path[1].Key != "blocks" || path[depth-2].Key != "nodes" {
		return nil, nil, false
	}
	return path[:depth], path[depth:], true
}

func describeOutcomes(written string, seen outcomes) string {
	if seen.firstScope == nil {
		return ""
	}
	text := human.Code(written) + " = " + describeNumber(seen.first)
	if seen.last != seen.first && seen.firstScope.repeat != nil {
		text += fmt.Sprintf(" for %s, and %s for %s", describeIndices([]*scope{seen.firstScope}), describeNumber(seen.last), describeIndices([]*scope{seen.lastScope}))
	}
	return text
}

// describeNumber writes a value, and what it comes to as a size if that is long.
func describeNumber(value string) string {
	if n, err := strconv.ParseUint(value, 10, 64); err == nil && n >= 1<<20 {
		return fmt.Sprintf("**%d** (%s as bytes)", n, human.Bytes(n))
	}
	return "**" + human.Markdown(value) + "**"
}

// describeTerm writes the value of an estimator's expression for the first node that it was asked about.
func (e *evaluation) describeTerm(text *syntax.Node, path []syntax.Step) string {
	if len(path) < 3 || path[1].Key != "estimators" || e.expressions[text].Expr == nil {
		return ""
	}
	id := path[2].Key
	for _, node := range e.plan.Nodes {
		if slices.ContainsFunc(node.Verdicts, func(v *resolve.Verdict) bool { return v.Provider.ID == id && v.Estimate != nil }) && e.compiled[id] != nil {
			run := e.compiled[id].start(node)
			if value := run.value(term{e.expressions[text].Expr, site{node: text}}); run.err == nil {
				return fmt.Sprintf("%s = %s for %s", human.Code(text.Text), describeNumber(value.String()), human.Code(node.Node.ID))
			}
			break
		}
	}
	return ""
}

func (e *evaluation) describeName(m mention) string {
	switch m.namespace {
	case valueName:
		if value := e.plan.Values[m.id]; value != nil {
			return describeValue(value)
		}
	case operationName:
		if offer := e.plan.Operations[m.id]; offer != nil && offer.Usable() {
			return describeOperation(offer)
		}
	case attributeName:
		id, name, _ := strings.Cut(m.id, " ")
		if operation := e.operations[id]; operation != nil && !operation.Broken && operation.Attributes.Entries[name].Kind != "" {
			return human.Code(name) + ": " + human.Markdown(operation.Attributes.Entries[name].String())
		}
	case providerName, capabilityName:
		return e.describeProviders(m)
	}
	return ""
}

func describeValue(value *resolve.Value) string {
	facts := []string{human.Code(value.ID), value.Tensor.String(), string(value.Usage)}
	if bytes := value.Bytes(); bytes > 0 {
		facts = append(facts, human.Bytes(bytes))
	}
	if value.Producer != nil && value.Producer.Node.ID != "" {
		facts = append(facts, "from "+human.Code(value.Producer.Node.ID))
	}
	return human.Join(facts...)
}

func describeOperation(offer *resolve.Offer) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s version %s\n", human.Code(offer.ID), offer.Version)
	for i, contract := range offer.Inputs {
		fmt.Fprintf(&out, "\n- input %d: %s, %s", i, human.Code(contract.String()), contract.Access)
	}
	if offer.ExtraWeights {
		out.WriteString("\n- then any number of weights")
	}
	for i, contract := range offer.Outputs {
		fmt.Fprintf(&out, "\n- output %d: %s", i, human.Code(contract.String()))
	}
	for _, name := range slices.Sorted(maps.Keys(offer.Attributes.Entries)) {
		fmt.Fprintf(&out, "\n- attribute %s: %s", human.Code(name), human.Markdown(offer.Attributes.Entries[name].String()))
	}
	for _, provider := range offer.Providers {
		fmt.Fprintf(&out, "\n- provider %s", human.Code(provider.ID))
	}
	return out.String()
}

// describeProviders lists the providers that have an id or a capability.
func (e *evaluation) describeProviders(m mention) string {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(e.plan.Operations)) {
		for _, p := range e.plan.Operations[id].Providers {
			if m.namespace == providerName && p.ID == m.id || m.namespace == capabilityName && slices.Contains(p.Capabilities, m.id) {
				lines = append(lines, fmt.Sprintf("- %s, version %s of %s", human.Code(p.ID), p.Version, human.Code(id)))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// describeNode writes every provider's fate, the workspaces and the values of the first copy of a node,
// and the providers of the others if they differ.
func (e *evaluation) describeNode(copies []*resolve.NodePlan) string {
	node := copies[0]
	var out strings.Builder
	out.WriteString(human.Code(node.Node.ID) + " runs " + human.Code(node.Node.OperationID))
	if len(copies) > 1 {
		fmt.Fprintf(&out, ". It is the first of %d copies:%s", len(copies), describeSelections(copies))
	}
	if node.Verdicts != nil {
		out.WriteString("\n\n| Provider | Outcome | Workspaces |\n|---|---|---|")
	}
	for _, verdict := range node.Verdicts {
		fmt.Fprintf(&out, "\n| %s | %s | %s |", human.Code(verdict.Provider.ID), describeVerdict(node, verdict), workspacesOf(verdict))
	}
	out.WriteString("\n")
	policy := &e.plan.Input.Policy
	for _, kind := range resolve.WorkspaceKinds {
		if resource := node.Workspace(kind); resource != nil && e.plan.Memory != nil {
			fmt.Fprintf(&out, "\n- %s workspace: %s for one token, %s at full load", kind, human.Bytes(resource.Least()), human.Bytes(resource.Largest(policy.Sequences, policy.Tokens)))
		}
	}
	for _, b := range node.Bindings {
		if b.Value != nil {
			fmt.Fprintf(&out, "\n- %s %d: %s", b.Role, b.Ordinal, human.Join(human.Code(b.Value.ID), b.Value.Tensor.String(), human.Bytes(b.Value.Bytes())))
		}
	}
	return out.String()
}

// describeSelections says which copies got which provider.
func describeSelections(copies []*resolve.NodePlan) (text string) {
	byProvider := map[string][]*scope{}
	for _, node := range copies {
		byProvider[providerOf(node)] = append(byProvider[providerOf(node)], siteOf(node.Node.Origin).scope)
	}
	for _, id := range slices.Sorted(maps.Keys(byProvider)) {
		name := "no provider"
		if id != "" {
			name = human.Code(id)
		}
		text += fmt.Sprintf("\n- %s: %s", human.Markdown(describeIndices(byProvider[id])), name)
	}
	return text
}

func describeVerdict(node *resolve.NodePlan, verdict *resolve.Verdict) string {
	switch {
	case verdict == node.Selected:
		return "✓ selected: " + human.Code(node.Reason())
	case verdict.Reasons() != nil:
		return "✗ " + human.Markdown(verdict.Objection())
	case node.Selected == nil || !verdict.IsCandidate():
		return "compatible"
	case node.Reason() == resolve.Preferred:
		return "compatible, but not the preferred one"
	case verdict.Provider.ID > node.Selected.Provider.ID:
		return "compatible, but its id sorts later"
	}
	return "compatible, but it would put more resources on worse storage profiles"
}

// workspacesOf writes a provider's workspaces as formulas in bytes.
func workspacesOf(verdict *resolve.Verdict) string {
	if verdict == nil || verdict.Estimate == nil {
		return ""
	}
	var formulas []string
	for _, kind := range resolve.WorkspaceKinds {
		if workspace := verdict.Estimate.Workspaces[kind]; workspace != nil {
			formulas = append(formulas, fmt.Sprint(kind, " ", workspace.Formula))
		}
	}
	return strings.Join(formulas, "; ")
}

func (e *evaluation) describeMemory() string {
	m := e.plan.Memory
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n| | Minimum | Full load |\n|---|--:|--:|\n", human.Join(e.memoryVerdict(), e.fitting(), e.kvSize()))
	minimum, full := breakDown(m, m.Load, 1), breakDown(m, m.Largest, m.Sequences)
	for i, part := range memoryParts {
		fmt.Fprintf(&out, "| %s | %s | %s |\n", strings.TrimSuffix(part.Name, "_bytes"), human.Bytes(minimum[i]), human.Bytes(full[i]))
	}
	fmt.Fprintf(&out, "| **total** | %s | %s |\n\n", human.Bytes(m.Minimum()), human.Bytes(m.FullLoad))
	fmt.Fprintf(&out, "The weights take %s. The minimum is one token of one request; the full load is %s at full length.",
		human.Bytes(m.WeightBytes()), human.Plural(int64(m.Sequences), "sequence"))
	return out.String()
}
