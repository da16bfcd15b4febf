package resolve

// A Usage is what a resource is for: one of these, or the name of a WorkspaceKind.
type Usage string

// The usages of values.
const (
	Weights     Usage = "weights"
	Activations Usage = "activations"
	StateUsage  Usage = "state"
)

// A Value is a tensor that nodes read or write.
type Value struct {
	ID       string
	Origin   Origin // Of its definition.
	Usage    Usage
	Tensor   *Tensor   // Nil if unknown.
	Producer *NodePlan // Nil for an input, a weight or a state.
	Resource *Resource // Nil for a weight. Values linked by must_alias share one.

	state      *State
	components []*Component // Of a weight.
	boundary   bool         // It is an input or an output of the program.
	output     bool
	lastUser   *NodePlan
}

// Bytes returns the storage that one instance of the value takes, or 0 if that is unknown.
func (v *Value) Bytes() (bytes uint64) {
	switch {
	case v.Usage == Weights:
		for _, component := range v.components {
			bytes = sum(bytes, component.bytes())
		}
	case !v.Tensor.Known():
	case v.state != nil && v.state.TokenScaled:
		return roundUp(v.state.BytesPerToken, v.Tensor.ElementType.size())
	default:
		return v.Tensor.Bytes()
	}
	return bytes
}

// define adds a value, and returns nil if its id is taken.
func (r *resolver) define(value *Value) *Value {
	if first := r.plan.Values[value.ID]; first != nil {
		r.problems.add(DuplicateValue, at(value.Origin), "the value %s is defined twice", value.ID).note(at(first.Origin), "first defined here")
		return nil
	}
	r.plan.Values[value.ID] = value
	r.values = append(r.values, value)
	return value
}

func (r *resolver) newResource(kind, name string, origin Origin) *Resource {
	resource := &Resource{ID: resourceID(kind, name), origin: origin, index: len(r.resources)}
	r.resources = append(r.resources, resource)
	return resource
}

// declare adds the value of a declaration, and returns nil if its id is taken.
func (r *resolver) declare(d *Declaration, usage Usage) *Value {
	value := &Value{ID: d.ValueID, Origin: d.Origin, Usage: usage}
	if d.Broken {
		r.incomplete = true
	} else {
		r.setTensor(value, d.Tensor, d.Origin)
	}
	return r.define(value)
}

func (r *resolver) setTensor(value *Value, tensor *Tensor, origin Origin) {
	if tensor.Known() && tensor.Bytes() == overflowed {
		r.problems.add(sizeOverflow, at(origin), "the bytes of %s do not fit in 64 bits", tensor)
		return
	}
	value.Tensor = tensor
}

// declareValues defines the program's inputs, states and weights.
func (r *resolver) declareValues() {
	program := &r.Program
	if !program.Partial {
		for _, part := range []struct {
			field string
			count int
		}{{"inputs", len(program.Inputs)}, {"blocks", len(program.Blocks)}, {"outputs", len(program.Outputs)}} {
			if part.count == 0 {
				r.problems.add(programEmpty, keyAt(program.Origin, part.field), "the program has no %s", part.field)
			}
		}
	}
	tensors := r.explicitTensors()
	for _, input := range program.Inputs {
		declared := *input
		if explicit := tensors[input.ValueID]; explicit != nil && input.Tensor == nil {
			declared.Tensor, declared.Broken = explicit.Tensor, explicit.Broken
		}
		if declared.Tensor == nil && !declared.Broken && !program.Partial {
			r.problems.add(missingTensor, at(input.Origin), "the input %s has no tensor", input.ValueID).hint("give its largest dimensions, as in `%s: [8192]`", input.ValueID)
		}
		if value := r.declare(&declared, Activations); value != nil {
			value.boundary, value.Resource = true, r.newResource("activation", value.ID, value.Origin)
		}
	}
	ids := firsts{}
	for _, state := range program.States {
		if !ids.claim(&r.problems, DuplicateID, "state", state.ID, at(state.Origin)) {
			continue
		}
		if value := r.declare(&state.Declaration, StateUsage); value != nil {
			value.state, value.Resource = state, r.newResource("state", state.ID, value.Origin)
			r.checkState(state, value.Tensor)
		}
	}
	ids = firsts{}
	for _, weight := range program.Weights {
		if ids.claim(&r.problems, DuplicateID, "weight", weight.ID, at(weight.Origin)) {
			r.declare(weight, Weights)
		}
	}
}

// explicitTensors returns the first tensor that the program gives to each value.
func (r *resolver) explicitTensors() map[string]*Declaration {
	tensors := map[string]*Declaration{}
	for _, declaration := range r.Program.Tensors {
		if tensors[declaration.ValueID] == nil {
			tensors[declaration.ValueID] = declaration
		}
	}
	return tensors
}

func (r *resolver) checkState(state *State, tensor *Tensor) {
	if tensor == nil {
		return
	}
	demand := func(field string) Place { return at(state.Origin, "capacity_demand", "token_scaled", field) }
	if state.TokenScaled && state.BytesPerToken < tensor.Bytes() {
		r.problems.add(invalidDemand, demand("bytes_per_token"), "bytes_per_token is %d, but the tensor takes %d", state.BytesPerToken, tensor.Bytes())
	}
	if state.TokenScaled && state.MaximumTokens == 0 {
		r.problems.add(invalidDemand, demand("maximum_tokens"), "maximum_tokens must be at least 1")
	}
	if state.Zeroed && state.Lifetime != PerSequence {
		r.problems.add(zeroInitialization, at(state.Origin, "initialization"), "only a sequence state can start as zeros, and this one lasts a %s", state.Lifetime)
	}
}
