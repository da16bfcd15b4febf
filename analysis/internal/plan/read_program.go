package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

// manifest reads the whole input of the resolver.
func (r *reader) manifest() *resolve.Input {
	root := r.readVars(r.root)
	r.top = root
	input := &resolve.Input{Catalog: r.catalog(root.get("catalog"), func([]site) bool { return false })}
	input.Policy = r.policy(root.get("policy"), &input.Catalog.Device)
	input.Program = r.program(root.get("program"))
	if schema := root.get("weight_schema").unlessNull(); !schema.absent() {
		input.Schema = r.weightSchema(schema)
	}
	input.Flawed = slices.ContainsFunc(r.root.diagnostics, isError) || slices.ContainsFunc(r.findings, func(f finding) bool { return isError(f.Diagnostic) })
	return input
}

func (r *reader) program(s site) resolve.Program {
	p := resolve.Program{Origin: s.origin(), FamilyID: optional(s.get("family_id"), "", r.id)}
	p.Partial = r.contain(func() {
		r.expectKeys(s)
		inputs, outputs, blocks := s.get("inputs"), s.get("outputs"), s.get("blocks")
		r.expect(!inputs.absent() && !outputs.absent() && !blocks.absent())
		if inputs.is(syntax.Sequence) {
			for item := range r.items(inputs) {
				p.Inputs = append(p.Inputs, r.declaration(item, item, item))
			}
		} else {
			for entry := range r.entries(inputs) {
				p.Inputs = append(p.Inputs, r.withTensor(r.declaration(entry, entry.name(), entry.name()), entry))
			}
		}
		p.Quantization = optional(s.get("quantization"), nil, r.quantization)
		r.declarations(s, &p)
		for item := range r.items(blocks) {
			for block := range r.copies(item) {
				r.block(block, &p)
			}
		}
		r.contain(func() { p.Outputs = each(r, outputs, r.reference) })
		r.expect(outputs.sound())
	})
	nameless := func(d *resolve.Declaration) bool { return d.ID == "" || d.ValueID == "" }
	p.Inputs, p.Weights = slices.DeleteFunc(p.Inputs, nameless), slices.DeleteFunc(p.Weights, nameless)
	p.States = slices.DeleteFunc(p.States, func(s *resolve.State) bool { return nameless(&s.Declaration) })
	return p
}

// declaration reads the ids of an input, a weight or a state. Without a value id, its own is that too.
func (r *reader) declaration(s, id, valueID site) *resolve.Declaration {
	if valueID.absent() || valueID.node == id.node {
		own := r.define(valueName, id)
		return &resolve.Declaration{Origin: s.origin(), ID: own, ValueID: own}
	}
	return &resolve.Declaration{Origin: s.origin(), ID: r.id(id), ValueID: r.define(valueName, valueID)}
}

func (r *reader) withTensor(d *resolve.Declaration, tensor site) *resolve.Declaration {
	d.Broken = r.contain(func() { d.Tensor = r.tensor(tensor) })
	return d
}

// declarations reads the weights, states and tensors of the program or of a block.
func (r *reader) declarations(s site, p *resolve.Program) {
	if weights := s.get("weights"); weights.is(syntax.Sequence) {
		for item := range r.items(weights) {
			p.Weights = append(p.Weights, r.withWeight(r.declaration(item, item.get("weight_id"), item.get("value_id")), item.get("tensor")))
		}
	} else {
		for entry := range r.entries(weights) {
			p.Weights = append(p.Weights, r.withWeight(r.declaration(entry, entry.name(), entry.name()), entry))
		}
	}
	if states := s.get("states"); states.is(syntax.Sequence) {
		for item := range r.items(states) {
			if r.applies(item) {
				p.States = append(p.States, r.state(item, item.get("id")))
			}
		}
	} else {
		for entry := range r.entries(states) {
			if r.applies(entry) {
				p.States = append(p.States, r.state(entry, entry.name()))
			}
		}
	}
	for entry := range r.entries(s.get("tensors")) {
		id := r.use(valueName, entry.name())
		p.Tensors = append(p.Tensors, r.withTensor(&resolve.Declaration{Origin: entry.origin(), ID: id, ValueID: id}, entry))
	}
}

func (r *reader) state(s, id site) *resolve.State {
	state := &resolve.State{Declaration: *r.declaration(s, id, s.get("value_id"))}
	state.Broken = r.part(s, func() {
		state.Tensor = r.tensor(s.get("tensor"))
		state.Lifetime = word(r, s.get("lifetime"), resolve.PerSequence)
		state.Zeroed = word(r, s.get("initialization"), "none") == "zero"
		if kind, data := r.variant(s.get("capacity_demand"), ""); kind == "token_scaled" {
			if state.Tensor != nil {
				state.BytesPerToken = state.Tensor.Bytes()
			}
			state.TokenScaled, state.MaximumTokens = true, r.unsigned(data.get("maximum_tokens"))
			state.BytesPerToken = optional(data.get("bytes_per_token"), state.BytesPerToken, r.unsigned)
		}
	})
	return state
}

// block adds a block to the program, and then the blocks inside it.
func (r *reader) block(s site, p *resolve.Program) {
	if r.expectKeys(s); !r.applies(s) {
		return
	}
	block := &resolve.Block{Origin: s.origin()}
	r.contain(func() {
		id := s.get("id")
		var ok bool
		if block.ID, ok = r.expand(id); ok && block.ID == "" {
			r.fail(invalidID, id, "the block's id is empty")
		}
	})
	r.declarations(s, p)
	nodes, inner := s.get("nodes"), s.get("blocks")
	for node := range r.items(nodes) {
		if r.applies(node) {
			block.Nodes = append(block.Nodes, r.node(node))
		}
	}
	if !nodes.absent() {
		p.Blocks = append(p.Blocks, block)
	} else if inner.absent() && r.expect(s.is(syntax.Mapping) && s.sound()) {
		r.add(s, missingField.At(s.headSpan(), "the key nodes is missing"))
	}
	for item := range r.items(inner) {
		r.block(item, p)
	}
}

func (r *reader) reference(s site) resolve.Reference {
	return resolve.Reference{Origin: s.origin(), ID: r.use(valueName, s)}
}

// node counts a fault only for its outputs: without them, later nodes would seem to use unknown values.
func (r *reader) node(s site) *resolve.Node {
	n := &resolve.Node{Origin: s.origin()}
	outputs := s.get("outputs")
	badOutputs := !r.expect(!outputs.absent() && outputs.sound())
	n.Outputs = each(r, outputs, func(s site) resolve.Reference {
		return resolve.Reference{Origin: s.origin(), ID: r.define(valueName, s)}
	})
	r.contain(func() {
		n.ID = r.id(s.get("id"))
		n.Inputs = each(r, s.get("inputs"), r.reference)
	})
	n.Broken = r.contain(func() {
		r.expectKeys(s)
		r.expect(s.get("inputs").sound() && s.get("work").sound())
		n.OperationID = r.use(operationName, s.get("operation_id"))
		n.Version = optional(s.get("required_version"), resolve.Version{}, r.version)
		n.Work = optional(s.get("work"), nil, r.work)
		n.Capabilities = each(r, s.get("required_capabilities"), r.capability)
		n.Preferred = optional(s.get("preferred_provider").unlessNull(), "", func(s site) string { return r.use(providerName, s) })
		n.Attributes = r.attributes(s.get("attributes"), r.operations[n.OperationID])
	}) || badOutputs
	return n
}

func (r *reader) work(s site) *resolve.Work {
	if kind, data := r.variant(s, ""); kind == "tokens" {
		return &resolve.Work{ValueID: r.use(valueName, data.get("value_id")), Axis: r.unsigned(data.get("axis"))}
	}
	return &resolve.Work{}
}

// attributes reads the values that the operation gives a kind. The others are listed without one.
func (r *reader) attributes(s site, operation *resolve.Operation) map[string]resolve.Literal {
	if operation == nil || operation.Broken {
		return nil
	}
	attributes := map[string]resolve.Literal{}
	for entry := range r.entries(s) {
		name := entry.key.Text
		if attribute, known := operation.Attributes.Entries[name]; known {
			attributes[name] = r.literal(entry, attribute.Kind)
		} else {
			attributes[name] = resolve.Literal{}
		}
		if !r.attributeKeys[entry.key] { // One copy of a block is enough.
			r.attributeKeys[entry.key] = true
			r.note(attributeName, attributeID(operation.ID, name), entry.name(), false)
		}
	}
	return attributes
}
