package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A section is what one block adds to the manifest, for the layers that have the block.
type section struct {
	model  *Model
	layers []uint64

	Name, When string // When is empty if every layer has it.
	Weights    []string
	States     []state
	Nodes      []node
}

// A state is one that each sequence holds.
type state struct {
	ID, When, Tensor string
	Tokens           string // The most tokens that it keeps. Empty if it does not grow with the context.
}

type node struct {
	Name, When, Operation string
	Inputs                []string
	Output                string
	Attributes            []string // Each is "name: value".
	// Anchor names the attributes for a later node to repeat, which gives Anchor and no Attributes.
	Anchor string
}

// The values that pass from one block of a layer to the next.
const (
	layerInput      = "value.hidden.$(i)"
	attentionOutput = "value.$(i).attention"
	layerOutput     = "value.hidden.$(i+1)"
)

// newSection adds a section for the layers that a rule holds of. It returns nil if there are none.
func (m *Model) newSection(name string, in layerRule) *section {
	s := &section{model: m, layers: m.layersWhere(in, m.layers), Name: name}
	switch when := condition(s.layers, m.layers); when {
	case never:
		return nil
	case always:
	default:
		s.When = when
	}
	m.sections = append(m.sections, s)
	return s
}

// inFlow quotes an expression that YAML would cut at a comma inside brackets or braces.
func inFlow(expression string) string {
	if strings.Contains(expression, ",") {
		return strconv.Quote(expression)
	}
	return expression
}

// tensor writes a tensor with these dimensions and further keys. Without any, it has the short form.
func tensor(dimensions string, keys ...string) string {
	if keys = slices.DeleteFunc(keys, func(key string) bool { return key == "" }); len(keys) == 0 {
		return "[" + dimensions + "]"
	}
	return fmt.Sprintf("{dimensions: [%s], %s}", dimensions, strings.Join(keys, ", "))
}

const (
	asF32  = "element_type: f32"
	asBF16 = "element_type: bf16"
)

// weight adds a weight to each layer of the section, and returns its id.
func (s *section) weight(name, dimensions string, keys ...string) string {
	id := "weight.$(i)." + name
	s.Weights = append(s.Weights, id+": "+tensor(dimensions, keys...))
	return id
}

// matrix adds a weight that the checkpoint may quantize. Modules are the names, within a layer, of the matrices stacked in it.
func (s *section) matrix(name, dimensions string, modules ...string) string {
	return s.weight(name, dimensions, s.quantizedKey(modules...))
}

// quantizedKey returns the key that marks a stack of these modules as quantized, or "" if they are not.
func (s *section) quantizedKey(modules ...string) string {
	when := s.whenQuantized(modules[0])
	for _, module := range modules[1:] {
		if s.whenQuantized(module) != when {
			s.model.config.fail("quantization_config treats %s and %s differently, which is not supported", modules[0], module)
		}
	}
	if when == never {
		return ""
	}
	return "quantized: " + when
}

// A part is one matrix of the checkpoint inside a weight.
type part struct{ module, rows string }

// fusedMatrix adds a weight whose rows are those of the parts, each of which may be quantized or not.
func (s *section) fusedMatrix(name, dimensions string, parts ...part) string {
	var rows []string
	for _, p := range parts {
		if when := s.whenQuantized(p.module); when != never {
			rows = append(rows, inFlow(choose(when, p.rows, "0")))
		}
	}
	if rows == nil {
		return s.weight(name, dimensions)
	}
	return s.weight(name, dimensions, "quantized: ["+strings.Join(rows, ", ")+"]")
}

// whenQuantized returns the condition under which a layer's module is quantized.
func (s *section) whenQuantized(module string) string {
	quantizes := func(_ *config, layer uint64) bool { return s.model.quantization.covers(layer, module) }
	return condition(s.model.layersWhere(quantizes, s.layers), s.layers)
}

// state adds a state, and returns its id.
func (s *section) state(name string, st state) string {
	st.ID = "state.$(i)." + name
	s.States = append(s.States, st)
	return st.ID
}

// norm adds a norm with its weight, and returns its output.
func (s *section) norm(name, input string) string {
	output := "value.$(i)." + name
	s.Nodes = append(s.Nodes, node{
		Name: name, Operation: "rms_norm", Inputs: []string{input, s.weight(name, "hidden")}, Output: output,
		Attributes: []string{"epsilon: " + s.model.epsilon},
	})
	return output
}
