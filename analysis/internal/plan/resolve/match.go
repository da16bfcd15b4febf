package resolve

import (
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// A symbol is a name of a contract, once a tensor has mentioned it.
type symbol struct {
	value    uint64   // 0 while only unknown extents have.
	binder   *Binding // What gave it the value.
	disputed bool     // Another tensor gave it another.
}

// known returns the symbol's value, or 0 if it has none that can be trusted.
func (s symbol) known() uint64 {
	if s.disputed {
		return 0
	}
	return s.value
}

type symbols map[string]symbol

// bind gives a symbol its first value, and reports whether a later one agrees. An extent of 0 is unknown.
func (s *symbols) bind(name string, extent uint64, binder *Binding) bool {
	if *s == nil {
		*s = symbols{}
	}
	entry := (*s)[name]
	if entry.value == 0 {
		entry.value, entry.binder = extent, binder
	}
	agrees := extent == 0 || extent == entry.value
	entry.disputed = entry.disputed || !agrees
	(*s)[name] = entry
	return agrees
}

func (s symbols) values() map[string]uint64 {
	values := make(map[string]uint64, len(s))
	for name, symbol := range s {
		values[name] = symbol.known()
	}
	return values
}

// A matcher holds the tensors of one node to its contracts.
// What is unknown or disputed stays unknown in the outputs, so that one mistake gives one message.
type matcher struct {
	node                *NodePlan
	dimensions, strides symbols
}

func (m *matcher) match(b *Binding) {
	contract := b.Contract
	for _, extent := range contract.Dimensions {
		if extent.Kind == Symbolic {
			m.dimensions.bind(extent.Symbol, 0, b)
		}
	}
	if b.Value == nil || b.Value.Tensor == nil {
		m.skipStrides(b)
		return
	}
	value, tensor := b.Value, b.Value.Tensor
	explain := func(problem *Problem) *Problem {
		if b.Role == In {
			problem.note(at(value.Origin), "%s is %s", value.ID, tensor)
		}
		return problem.note(at(m.node.Offer.Origin, string(b.Role)+"s", b.Ordinal), "%s %d takes %s", b.Role, b.Ordinal, contract)
	}
	if !slices.Contains(contract.ElementTypes, tensor.ElementType) {
		explain(m.node.report(tensorElementType, at(b.origin), "%s is %s, but %s %d takes %s", value.ID, tensor.ElementType, b.Role, b.Ordinal, human.List(contract.ElementTypes)))
	}
	if len(tensor.Dimensions) != len(contract.Dimensions) {
		explain(m.node.report(tensorRank, at(b.origin), "%s has rank %d, but %s %d takes [%s]", value.ID, len(tensor.Dimensions), b.Role, b.Ordinal, human.List(contract.Dimensions)))
		m.skipStrides(b)
		return
	}
	for axis, want := range contract.Dimensions {
		extent := tensor.Dimensions[axis]
		if want.Kind != Symbolic {
			if extent != 0 && (extent < want.Minimum || extent > want.Maximum) {
				explain(m.node.report(tensorDimension, at(b.origin), "axis %d of %s is %d, but must be %s", axis, value.ID, extent, want))
			}
		} else if first := m.dimensions[want.Symbol]; !m.dimensions.bind(want.Symbol, extent, b) && !first.disputed {
			explain(m.node.report(tensorDimension, at(b.origin), "axis %d of %s is %d, but %s is %d in %s", axis, value.ID, extent, want, first.value, first.binder.Value.ID)).
				note(at(first.binder.Value.Origin), "%s is %s", first.binder.Value.ID, first.binder.Value.Tensor)
		}
	}
	if !slices.ContainsFunc(contract.Layouts, func(want LayoutContract) bool { return m.matchLayout(b, want) }) {
		explain(m.node.report(tensorLayout, at(b.origin), "the %s layout of %s does not suit %s %d, which takes: %s", tensor.Layout.Kind, value.ID, b.Role, b.Ordinal, human.List(contract.Layouts)))
		m.skipStrides(b)
	}
}

// skipStrides marks the stride symbols of a binding that cannot give them values as unknown.
func (m *matcher) skipStrides(b *Binding) {
	for _, layout := range b.Contract.Layouts {
		for _, stride := range layout.Strides {
			if stride.Kind == Symbolic {
				m.strides.bind(stride.Symbol, 0, b)
			}
		}
	}
}

// matchLayout binds stride symbols only if the whole layout matches.
func (m *matcher) matchLayout(b *Binding, want LayoutContract) bool {
	layout := b.Value.Tensor.Layout
	if layout.Kind != want.Kind || !slices.Equal(layout.Block, want.Block) || !slices.Equal(layout.AxisOrder, want.AxisOrder) {
		return false
	}
	trial := maps.Clone(m.strides)
	for axis, stride := range want.Strides {
		if actual := layout.Strides[axis]; stride.Kind == Exact && stride.Minimum != actual || stride.Kind == Symbolic && !trial.bind(stride.Symbol, actual, b) {
			return false
		}
	}
	m.strides = trial
	return true
}

// build returns the one tensor that an output's contract allows, or nil.
func (m *matcher) build(b *Binding) *Tensor {
	contract := b.Contract
	ambiguous := func(what string) *Tensor {
		m.node.report(tensorAmbiguous, at(b.origin), "the contract leaves the %s of %s open", what, b.Value.ID).hint("give the value's tensor under tensors")
		return nil
	}
	if len(contract.ElementTypes) != 1 {
		return ambiguous("element type")
	}
	if len(contract.Layouts) != 1 {
		return ambiguous("layout")
	}
	want := contract.Layouts[0]
	dimensions, open := m.dimensions.extents(contract.Dimensions)
	if open != nil {
		return ambiguous("extent " + open.String())
	}
	strides, open := m.strides.extents(want.Strides)
	if open != nil {
		return ambiguous("stride " + open.String())
	}
	if slices.Contains(strides, 0) {
		return nil
	}
	layout := Layout{want.Kind, strides, want.Block, want.AxisOrder, padding(dimensions, want.Block, want.AxisOrder)}
	return &Tensor{dimensions, contract.ElementTypes[0], layout}
}

// extents returns the values of constraints, or else the first that leaves its value open.
func (s symbols) extents(constraints []Extent) (values []uint64, open *Extent) {
	for i, constraint := range constraints {
		if symbol, mentioned := s[constraint.Symbol]; constraint.Kind == Symbolic && mentioned {
			values = append(values, symbol.known())
		} else if constraint.Kind != Symbolic && constraint.Minimum == constraint.Maximum {
			values = append(values, constraint.Minimum)
		} else {
			return nil, &constraints[i]
		}
	}
	return values, nil
}
