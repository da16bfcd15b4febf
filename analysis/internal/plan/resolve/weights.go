package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func (c *Component) bytes() uint64 {
	if c.Encoding.Blocks {
		return product(product(c.Dimensions...), c.Encoding.BytesPerBlock)
	}
	return product(product(c.Dimensions...), c.Encoding.ElementType.size())
}

func (c *Component) check() error {
	switch e := c.Encoding; {
	case len(c.Dimensions) == 0 || slices.Contains(c.Dimensions, 0):
		return errors.New("a component needs dimensions, none of them 0")
	case e.Blocks && (e.ValuesPerBlock == 0 || e.BytesPerBlock == 0):
		return errors.New("the values and the bytes of a block must be above 0")
	case e.Blocks || e.FormatID == "":
	case e.Bits < 1 || e.Bits > 8:
		return fmt.Errorf("bits_per_weight is %d, outside 1..8", e.Bits)
	case !IsPowerOfTwo(e.GroupSize):
		return fmt.Errorf("the group size %d is not a power of two", e.GroupSize)
	}
	return nil
}

// bindWeights gives each weight the components that store it.
func (r *resolver) bindWeights() {
	var tensors map[string]*storedWeight
	if r.Schema != nil {
		tensors = r.checkSchema()
	}
	owners := map[*Component]*Value{}
	for _, weight := range r.Program.Weights {
		value, stored := r.plan.Values[weight.ValueID], tensors[weight.ID]
		if stored != nil {
			stored.used = true
		}
		if value == nil || value.Origin != weight.Origin || value.Tensor == nil {
			continue // It is broken, or a duplicate.
		}
		switch {
		case weight.Quantized:
			if r.checkQuantized(weight) {
				value.components = r.Program.Quantization.components(weight)
			}
		case r.Schema == nil:
			value.components = []*Component{{Origin: weight.Origin, ID: weight.ID, Dimensions: value.Tensor.Dimensions, Encoding: Encoding{ElementType: value.Tensor.ElementType}}}
		case r.matchWeight(weight, stored):
			value.components = stored.components
		}
		for _, component := range value.components {
			if owner := owners[component]; owner != nil {
				r.problems.add(globalOverlap, at(weight.Origin), "%s shares the component %s with %s", value.ID, component.ID, owner.ID).
					hint("to tie weights, use one value in both places").note(at(owner.Origin), "the other weight")
				continue
			}
			owners[component] = value
			r.components = append(r.components, component)
		}
	}
	if r.Schema == nil || r.Program.Partial {
		return
	}
	for _, tensor := range r.Schema.Tensors {
		if tensor.Required && !tensor.Broken && !tensors[tensor.ID].used {
			r.problems.add(schemaMismatch, at(tensor.Origin, "id"), "the schema requires %s, but the program has no such weight", tensor.ID)
		}
	}
}

// A storedWeight is a tensor of the schema with its components.
type storedWeight struct {
	*WeightTensor
	components []*Component
	used       bool
}

func (r *resolver) matchWeight(weight *Declaration, stored *storedWeight) bool {
	switch tensor := weight.Tensor; {
	case stored == nil && r.Schema.Partial, stored != nil && stored.Broken:
	case stored == nil:
		r.problems.add(schemaMismatch, at(weight.Origin), "the weight schema has no tensor %s", weight.ID)
	case tensor.ElementType != stored.ElementType || !slices.Equal(tensor.Dimensions, stored.Dimensions):
		r.problems.add(schemaMismatch, at(weight.Origin), "%s is %s, but the schema has %s", weight.ID, tensor, &Tensor{Dimensions: stored.Dimensions, ElementType: stored.ElementType}).
			note(at(stored.Origin, "dimensions"), "the schema's tensor")
	default:
		return true
	}
	return false
}

// checkSchema returns the tensors of the weight schema by id.
func (r *resolver) checkSchema() map[string]*storedWeight {
	components, partial := r.checkComponents(), r.Schema.Partial
	tensors, ids, reached := map[string]*storedWeight{}, firsts{}, map[string]bool{}
	for _, tensor := range r.Schema.Tensors {
		partial = partial || tensor.Broken
		stored := &storedWeight{WeightTensor: tensor}
		if ids.claim(&r.problems, invalidSchema, "tensor", tensor.ID, at(tensor.Origin, "id")) {
			tensors[tensor.ID] = stored
		}
		if len(tensor.Components) == 0 && !tensor.Broken {
			r.problems.add(invalidSchema, at(tensor.Origin, "physical_layout"), "the layout names no component")
		}
		for _, reference := range tensor.Components {
			reached[reference.ID] = true
			if component := components[reference.ID]; component == nil && !r.Schema.Partial && !tensor.Broken {
				r.problems.add(invalidSchema, at(reference.Origin), "the schema has no component %s", reference.ID)
				partial = true // The component that was meant is not unused.
			} else if component != nil && !component.Broken && !slices.Contains(stored.components, component) {
				stored.components = append(stored.components, component)
			}
		}
	}
	for _, component := range r.Schema.Components {
		if component.Required && !component.Broken && !reached[component.ID] && !partial {
			r.problems.add(invalidSchema, at(component.Origin, "id"), "no tensor uses the required component %s", component.ID)
		}
	}
	r.incomplete = r.incomplete || partial
	return tensors
}

func (r *resolver) checkComponents() map[string]*Component {
	components, formats := map[string]*Component{}, map[string]*Component{}
	ids, names := firsts{}, firsts{}
	for _, component := range r.Schema.Components {
		if !ids.claim(&r.problems, invalidSchema, "component", component.ID, at(component.Origin, "id")) {
			continue
		}
		components[component.ID] = component
		if component.Broken {
			r.incomplete = true
			continue
		}
		for i, name := range component.ExternalNames {
			names.claim(&r.problems, invalidSchema, "external name", name, at(component.Origin, "external_names", i))
		}
		format := component.Encoding.FormatID
		if err := component.check(); err != nil {
			r.problems.add(invalidSchema, at(component.Origin, "id"), "%v", err)
		} else if first := formats[format]; first == nil {
			formats[format] = component
		} else if format != "" && first.Encoding != component.Encoding {
			r.problems.add(invalidSchema, keyAt(component.Origin, "encoding"), "%s has two encodings", format).note(keyAt(first.Origin, "encoding"), "the first")
		}
	}
	return components
}

// A placement is where a component lies in its arena.
type placement struct {
	arena  string
	offset uint64
}

// layOutWeights packs the components into one arena per element type, in the order of their ids.
// Estimators cannot see offsets, so the alignment that Ferrum iterates towards is known at once.
func (r *resolver) layOutWeights(memory *Memory) {
	var alignment uint64
	for _, node := range r.plan.Nodes {
		for _, verdict := range node.Verdicts {
			if verdict.IsCandidate() {
				alignment = max(alignment, verdict.Estimate.Alignment)
			}
		}
	}
	slices.SortFunc(r.components, func(a, b *Component) int { return cmp.Compare(a.ID, b.ID) })
	memory.placements = make(map[*Component]placement, len(r.components))
	arenas := map[ElementType]*Allocation{}
	for _, component := range r.components {
		element := component.Encoding.ElementType
		arena := arenas[element]
		if arena == nil {
			arena = &Allocation{ID: resourceID("weight-arena", string(element)), Alignment: alignment, Usage: Weights, ElementType: element}
			arenas[element] = arena
			memory.Allocations = append(memory.Allocations, arena)
		}
		offset := roundUp(arena.Bytes, max(alignment, element.size()))
		memory.placements[component] = placement{arena.ID, offset}
		arena.Bytes = sum(offset, component.bytes())
	}
}
