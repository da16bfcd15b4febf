package resolve

import (
	"slices"

	"veloq-lsp/diagnostics"
)

// A NodePlan is all that is known of one node.
type NodePlan struct {
	Node  *Node
	Index int    // In program order.
	Offer *Offer // Nil if the operation is unknown.

	Inputs, Outputs []*Value          // As the node lists them; nil where a value is unknown.
	Bindings        []Binding         // Inputs, then outputs. Nil if the node could not be held to its contract.
	Symbols         map[string]uint64 // The dimension symbols; 0 where an error left one unknown.
	Attributes      map[string]Literal
	Work            Work

	Verdicts []*Verdict // One per provider, in id order, if the node got that far.
	Selected *Verdict   // Nil if none could be.

	dependencies []int // Sorted indices.
	workspaces   [len(WorkspaceKinds)]*Resource
	problems     problems
}

// A Binding is a value in one slot of a node.
type Binding struct {
	Role     Role
	Ordinal  int
	Contract *Contract
	Value    *Value // Nil if unknown.

	origin    Origin
	tokenAxis int // -1 unless the value grows with the tokens scheduled.
}

// Failed reports whether the node has an error of its own.
func (n *NodePlan) Failed() bool { return n.problems.hasError() }

func (n *NodePlan) report(code diagnostics.Code, place Place, format string, args ...any) *Problem {
	problem := n.problems.add(code, place, format, args...)
	problem.Node = n
	return problem
}

func (n *NodePlan) place(path ...any) Place { return at(n.Node.Origin, path...) }

// deriveNodes links the nodes to their values and infers the tensors of their outputs, in program order.
func (r *resolver) deriveNodes() {
	blockIDs, nodeIDs := firsts{}, firsts{}
	definitions := map[string]Origin{}
	for _, block := range r.Program.Blocks {
		if block.ID != "" {
			blockIDs.claim(&r.problems, DuplicateID, "block", block.ID, at(block.Origin, "id"))
		}
		if len(block.Nodes) == 0 && !r.Program.Partial {
			r.problems.add(programEmpty, at(block.Origin, "id"), "the block has no nodes")
		}
		for _, node := range block.Nodes {
			if node.ID != "" {
				nodeIDs.claim(&r.problems, DuplicateID, "node", node.ID, at(node.Origin, "id"))
			}
			r.plan.Nodes = append(r.plan.Nodes, &NodePlan{Node: node, Index: len(r.plan.Nodes), Offer: r.plan.Operations[node.OperationID]})
			for _, output := range node.Outputs {
				definitions[output.ID] = output.Origin
			}
		}
	}
	tensors := r.explicitTensors()
	for _, node := range r.plan.Nodes {
		r.linkValues(node, definitions, tensors)
		if r.bind(node) {
			r.inferTensors(node, tensors)
		}
		r.assignResources(node)
	}
}

func (r *resolver) linkValues(n *NodePlan, definitions map[string]Origin, tensors map[string]*Declaration) {
	for _, input := range n.Node.Inputs {
		value := r.plan.Values[input.ID]
		n.Inputs = append(n.Inputs, value)
		switch later, defined := definitions[input.ID]; {
		case value != nil:
			value.lastUser = n
		case input.ID == "":
		case defined:
			n.report(UnknownValue, at(input.Origin), "%s is used before the node that produces it", input.ID).note(at(later), "produced here")
		case !r.Program.Partial:
			n.report(UnknownValue, at(input.Origin), "%s is not an input, a weight, a state or the output of an earlier node", input.ID).about(input.ID)
		}
	}
	for _, output := range n.Node.Outputs {
		var value *Value
		if output.ID != "" {
			value = r.define(&Value{ID: output.ID, Origin: output.Origin, Usage: Activations, Producer: n, lastUser: n})
		}
		if explicit := tensors[output.ID]; value != nil && explicit != nil && !explicit.Broken {
			r.setTensor(value, explicit.Tensor, explicit.Origin)
		}
		n.Outputs = append(n.Outputs, value)
	}
}

// bind pairs a node's values with the contracts of its operation, if they can be.
func (r *resolver) bind(n *NodePlan) bool {
	node, offer := n.Node, n.Offer
	if offer == nil && node.OperationID != "" && !r.Catalog.Partial && len(r.plan.Operations) > 0 {
		n.report(UnknownOperation, n.place("operation_id"), "the catalog has no operation %s", node.OperationID).about(node.OperationID)
	}
	if len(node.Outputs) == 0 && !node.Broken {
		n.report(programEmpty, keyAt(node.Origin, "outputs"), "the node has no outputs")
		return false
	}
	if node.Broken || offer == nil || !offer.usable {
		return false
	}
	fits := func(field string, references []Reference, contracts []Contract) bool {
		if len(references) != len(contracts) {
			n.report(bindingCount, keyAt(node.Origin, field), "the node has %d %s, but %s has %d", len(references), field, offer.ID, len(contracts)).
				note(keyAt(offer.Origin, field), "the operation's %s", field)
		}
		return len(references) == len(contracts)
	}
	contracts := n.inputContracts()
	if inputs, outputs := fits("inputs", node.Inputs, contracts), fits("outputs", node.Outputs, offer.Outputs); !inputs || !outputs {
		n.checkGivenAttributes()
		return false
	}
	n.Bindings = make([]Binding, 0, len(node.Inputs)+len(node.Outputs))
	for i, input := range node.Inputs {
		n.Bindings = append(n.Bindings, Binding{In, i, &contracts[i], n.Inputs[i], input.Origin, -1})
	}
	for i, output := range node.Outputs {
		n.Bindings = append(n.Bindings, Binding{Out, i, &offer.Outputs[i], n.Outputs[i], output.Origin, -1})
	}
	return true
}

// inputContracts returns the contracts of the operation's inputs, and one that just suits each extra weight.
func (n *NodePlan) inputContracts() []Contract {
	contracts := slices.Clip(n.Offer.Inputs)
	if !n.Offer.ExtraWeights || len(n.Inputs) < len(contracts) {
		return contracts
	}
	for _, value := range n.Inputs[len(contracts):] {
		if value != nil && value.Usage != Weights {
			return n.Offer.Inputs // The node has too many inputs.
		}
		contract := Contract{ElementTypes: ElementTypes, Layouts: []LayoutContract{{}}, Access: Read, Alias: Alias{Kind: NoAlias}}
		if value != nil && value.Tensor != nil {
			for _, extent := range value.Tensor.Dimensions {
				contract.Dimensions = append(contract.Dimensions, Extent{Minimum: extent, Maximum: extent})
			}
		}
		contracts = append(contracts, contract)
	}
	return contracts
}

// inferTensors holds the known tensors to their contracts, and builds the other outputs from theirs.
func (r *resolver) inferTensors(n *NodePlan, explicit map[string]*Declaration) {
	m := matcher{node: n}
	var open []*Binding
	for i := range n.Bindings {
		binding := &n.Bindings[i]
		if binding.Role == Out && binding.Value != nil && explicit[binding.Value.ID] == nil {
			open = append(open, binding)
		} else {
			m.match(binding)
		}
	}
	for _, binding := range open {
		r.setTensor(binding.Value, m.build(binding), binding.origin)
	}
	n.Symbols = m.dimensions.values()
}

// assignResources gives each output storage of its own, or that of the input that it must alias.
func (r *resolver) assignResources(n *NodePlan) {
	for i, output := range n.Outputs {
		if output == nil {
			continue
		}
		if input := n.aliased(i); input != nil {
			output.Resource = input.Resource
		}
		if output.Resource == nil {
			output.Resource = r.newResource("activation", output.ID, output.Origin)
		}
	}
}

// aliased returns the input whose storage an output must take, or nil.
func (n *NodePlan) aliased(output int) *Value {
	if n.Bindings == nil || n.Offer.Outputs[output].Alias.Kind != MustAlias {
		return nil
	}
	return n.Inputs[n.Offer.Outputs[output].Alias.Input]
}

// checkFlow makes the checks that need every use of a value, and works out the dependencies.
func (r *resolver) checkFlow() {
	// A mistyped name leaves the value that was meant unused; that needs no message of its own.
	mistyped := r.Program.Partial || slices.ContainsFunc(r.plan.Nodes, func(n *NodePlan) bool {
		return n.Node.Broken || slices.Contains(n.Inputs, nil) || n.Offer != nil && len(n.Inputs) < len(n.Offer.Inputs)
	})
	known := func(id string, origin Origin) *Value {
		value := r.plan.Values[id]
		if value == nil && id != "" && !r.Program.Partial {
			r.problems.add(UnknownValue, at(origin), "nothing defines %s", id).about(id)
		}
		r.incomplete = r.incomplete || value == nil
		return value
	}
	ids := firsts{}
	for _, output := range r.Program.Outputs {
		if value := known(output.ID, output.Origin); value != nil && ids.claim(&r.problems, DuplicateID, "output", output.ID, at(output.Origin)) {
			value.boundary, value.output = true, true
		}
	}
	for _, explicit := range r.Program.Tensors {
		r.incomplete = r.incomplete || explicit.Broken
		if value := known(explicit.ValueID, explicit.Origin); value != nil && value.Tensor != nil && !explicit.Broken && value.Tensor != explicit.Tensor {
			r.problems.add(DuplicateValue, at(explicit.Origin), "%s has a tensor already", value.ID).note(at(value.Origin), "defined here")
		}
	}
	for _, value := range r.values {
		if value.lastUser == nil && !mistyped && len(r.plan.Nodes) > 0 {
			r.problems.add(unusedValue, at(value.Origin), "no node uses %s", value.ID)
		}
	}
	for _, node := range r.plan.Nodes {
		node.checkAliasesAreDead()
	}
	linkDependencies(r.plan.Nodes)
}

// checkAliasesAreDead reports the outputs that overwrite an input which is still needed.
func (n *NodePlan) checkAliasesAreDead() {
	for i, output := range n.Node.Outputs {
		switch input, place := n.aliased(i), at(output.Origin); {
		case input == nil:
		case input.Usage == Weights:
			n.report(liveInput, place, "%s would overwrite the weight %s", output.ID, input.ID)
		case input.Usage == StateUsage:
			n.report(liveInput, place, "%s would overwrite the state %s", output.ID, input.ID)
		case input.output:
			n.report(liveInput, place, "%s would overwrite %s, an output of the program", output.ID, input.ID)
		case input.lastUser != n:
			n.report(liveInput, place, "%s would overwrite %s, which a later node reads", output.ID, input.ID).note(input.lastUser.place("id"), "read here")
		}
	}
}
