package resolve

import (
	"maps"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/internal/spelling"
)

// tokenSymbol is the dimension that a node's work follows unless it says otherwise.
const tokenSymbol = "tokens"

// resolveNode checks a bound node and judges its providers. It writes to nothing but the node.
func (r *resolver) resolveNode(n *NodePlan) {
	soundAttributes := n.checkGivenAttributes()
	soundAttributes = n.completeAttributes() && soundAttributes
	n.checkBindings()
	n.checkOutputs()
	n.resolveWork()
	if n.Offer.disputed || !r.judgeCompatibility(n) {
		return
	}
	if soundAttributes && r.profiles != nil {
		r.findCandidates(n)
	}
}

// checkGivenAttributes reports whether the attributes that the node writes are all sound.
func (n *NodePlan) checkGivenAttributes() bool {
	before, readable := len(n.problems), true
	for _, name := range slices.Sorted(maps.Keys(n.Node.Attributes)) {
		value, place := n.Node.Attributes[name], n.place("attributes", name)
		extent := n.Symbols[name]
		switch attribute, known := n.Offer.Attributes.Entries[name]; {
		case !known:
			n.report(UnknownAttribute, keyAt(n.Node.Origin, "attributes", name), "%s has no attribute %s", n.Offer.ID, name).about(name)
		case value.Value == nil:
			readable = false
		case value.length() == 0:
			n.report(attributeEmpty, place, "%s is empty", name)
		case value.Kind() != attribute.Kind:
			n.report(attributeKind, place, "%s is %s, which is not of the kind %s", name, value, attribute.Kind)
		case !attribute.Constraint.allows(value):
			n.report(attributeConstraint, place, "%s is %s, but must be %s", name, value, attribute.Constraint)
		case extent != 0 && extentLiteral(attribute.Kind, extent).Value != nil && value != extentLiteral(attribute.Kind, extent):
			n.report(SymbolMismatch, place, "%s is %s, but the node's tensors make it %d", name, value, extent).about(name)
		}
	}
	return readable && !n.problems[before:].hasError()
}

// extentLiteral returns a dimension as an attribute. It has no value if that kind cannot hold it.
func extentLiteral(kind ValueKind, extent uint64) Literal {
	switch {
	case kind == UnsignedKind:
		return Literal{extent}
	case kind == IntegerKind && extent <= math.MaxInt64:
		return Literal{int64(extent)}
	}
	return Literal{}
}

// completeAttributes adds the attributes that dimension symbols supply, and reports whether none is lacking then.
func (n *NodePlan) completeAttributes() bool {
	n.Attributes = make(map[string]Literal, len(n.Offer.attributes))
	complete := true
	var missing []string
	for _, name := range n.Offer.attributes {
		attribute := n.Offer.Attributes.Entries[name]
		extent := n.Symbols[name]
		derived := extentLiteral(attribute.Kind, extent)
		switch given, ok := n.Node.Attributes[name]; {
		case ok:
			n.Attributes[name] = given
		case derived.Value == nil || !slices.Contains(n.Offer.symbols, name):
			if attribute.Required {
				missing = append(missing, name)
			}
		case extent == 0:
			complete = false
		case !attribute.Constraint.allows(derived):
			n.report(attributeConstraint, n.place("id"), "the node's tensors make %s %d, but it must be %s", name, extent, attribute.Constraint)
			complete = false
		default:
			n.Attributes[name] = derived
		}
	}
	if missing == nil {
		return complete
	}
	// A misspelled attribute is reported as unknown, and is not missing as well.
	var meant []string
	for given := range n.Node.Attributes {
		if _, known := n.Offer.Attributes.Entries[given]; !known {
			name, _ := spelling.Nearest(given, missing)
			meant = append(meant, name)
		}
	}
	if missing = without(missing, meant); missing != nil {
		n.report(MissingAttribute, keyAt(n.Node.Origin, "attributes"), "%s needs a value for %s", n.Offer.ID, human.List(missing)).about(missing...)
	}
	return false
}

// overlaps reports whether two values share bytes.
func overlaps(a, b *Value) bool {
	if a == nil || b == nil {
		return false
	}
	return a == b || a.Resource != nil && a.Resource == b.Resource ||
		slices.ContainsFunc(a.components, func(c *Component) bool { return slices.Contains(b.components, c) })
}

func (n *NodePlan) checkBindings() {
	inputs := n.Bindings[:len(n.Inputs)]
	for i, b := range inputs {
		if b.Value != nil && b.Value.Usage == Weights && b.Contract.Access != Read {
			n.report(weightAccess, at(b.origin), "%s is a weight, but the operation writes to input %d", b.Value.ID, i)
		}
		for _, earlier := range inputs[:i] {
			if !overlaps(earlier.Value, b.Value) {
				continue
			}
			if earlier.Value != b.Value {
				n.report(inputOverlap, at(b.origin), "%s shares its bytes with %s", b.Value.ID, earlier.Value.ID).note(at(earlier.origin), "the other input")
				break
			}
			if earlier.Contract.Access != Read || b.Contract.Access != Read {
				n.report(repeatedValue, at(b.origin), "%s is bound twice, and written to", b.Value.ID).note(at(earlier.origin), "also bound here")
				break
			}
		}
	}
}

// checkOutputs checks the outputs that take an input's storage. The others have their own, and overlap nothing.
func (n *NodePlan) checkOutputs() {
	outputs := n.Bindings[len(n.Inputs):]
	for i, b := range outputs {
		input := n.aliased(i)
		if input == nil || b.Value == nil {
			continue
		}
		if a, z := input.Tensor, b.Value.Tensor; a.Known() && z.Known() && (a.ElementType != z.ElementType || a.Bytes() != z.Bytes()) {
			n.report(bindingAlias, at(b.origin), "%s is %s, and cannot take the storage of %s, which is %s", b.Value.ID, z, input.ID, a)
		}
		for j, other := range n.Inputs {
			if uint64(j) != b.Contract.Alias.Input && overlaps(other, b.Value) {
				n.report(bindingAlias, at(b.origin), "%s may overwrite only input %d, but input %d has the same storage", b.Value.ID, b.Contract.Alias.Input, j)
				break
			}
		}
		if j := slices.IndexFunc(outputs[:i], func(o Binding) bool { return overlaps(o.Value, b.Value) }); j >= 0 {
			n.report(outputOverlap, at(b.origin), "%s and %s both take the storage of %s", outputs[j].Value.ID, b.Value.ID, input.ID)
		}
	}
}

// soleBinding returns the binding of a value that the node binds exactly once, or nil.
func (n *NodePlan) soleBinding(id string) (sole *Binding) {
	for i, b := range n.Bindings {
		if b.Value != nil && b.Value.ID == id {
			if sole != nil {
				return nil
			}
			sole = &n.Bindings[i]
		}
	}
	return sole
}

func (n *NodePlan) defaultWork() Work {
	for _, b := range n.Bindings {
		if axes := b.Contract.axes(tokenSymbol); axes != nil && b.Value != nil && b.Value.Usage == Activations && n.soleBinding(b.Value.ID) != nil {
			return Work{b.Value.ID, uint64(axes[0])}
		}
	}
	return Work{}
}

// resolveWork finds the bindings that grow with the tokens scheduled.
func (n *NodePlan) resolveWork() {
	if n.Node.Work != nil {
		n.Work = *n.Node.Work
	} else {
		n.Work = n.defaultWork()
	}
	if n.Work.ValueID == "" {
		return
	}
	source := n.soleBinding(n.Work.ValueID)
	if source == nil || source.Value.Usage != Activations {
		if !slices.Contains(n.Inputs, nil) && !slices.Contains(n.Outputs, nil) {
			n.report(invalidWork, n.place("work", "tokens", "value_id"), "%s is not an activation that the node binds exactly once", n.Work.ValueID)
		}
		return
	}
	dimensions := source.Contract.Dimensions
	if n.Work.Axis >= uint64(len(dimensions)) || dimensions[n.Work.Axis].Kind != Symbolic {
		n.report(invalidAxis, n.place("work", "tokens", "axis"), "axis %d of [%s] is not a symbol", n.Work.Axis, human.List(dimensions))
		return
	}
	symbol := dimensions[n.Work.Axis].Symbol
	for i, b := range n.Bindings {
		switch axes := b.Contract.axes(symbol); {
		case axes == nil || b.Value == nil:
		case b.Value.Tensor != nil && len(b.Value.Tensor.Dimensions) != len(b.Contract.Dimensions): // Reported already.
		case len(axes) > 1:
			n.report(invalidAxis, at(b.origin), "the node's work follows %s, which occurs twice in %s %d", symbol, b.Role, b.Ordinal)
		case b.Value.Usage != Activations:
			n.report(invalidAxis, at(b.origin), "the node's work follows %s, but %s is not an activation and cannot grow with it", symbol, b.Value.ID)
		default:
			n.Bindings[i].tokenAxis = axes[0]
		}
	}
}
