package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// A Contract says which tensors one input or output of an operation takes.
type Contract struct {
	Dimensions   []Extent         `json:"dimensions"`
	ElementTypes []ElementType    `json:"element_types"` // A set.
	Layouts      []LayoutContract `json:"layouts"`       // A set.
	Access       Access           `json:"access"`
	Alias        Alias            `json:"alias"`
}

// Access is what an operation does to a tensor.
type Access string

// The kinds of access.
const (
	Read      Access = "read"
	Write     Access = "write"
	ReadWrite Access = "read_write"
)

// An ExtentKind is a way to constrain a dimension or a stride.
type ExtentKind int

// The constraints, in Ferrum's order. A stride is never a range.
const (
	Exact ExtentKind = iota
	Symbolic
	Ranged
)

// An Extent constrains one dimension.
type Extent struct {
	Kind             ExtentKind
	Symbol           string
	Minimum, Maximum uint64 // Both hold the value of an Exact extent.
}

func (e Extent) String() string {
	switch {
	case e.Kind == Symbolic:
		return e.Symbol
	case e.Minimum == e.Maximum:
		return fmt.Sprint(e.Minimum)
	}
	return fmt.Sprintf("%d..%d", e.Minimum, e.Maximum)
}

// MarshalJSON writes Ferrum's form.
func (e Extent) MarshalJSON() ([]byte, error) {
	switch e.Kind {
	case Symbolic:
		return compact(object{"symbol": e.Symbol})
	case Ranged:
		return compact(object{"range": bounds{e.Minimum, e.Maximum}})
	}
	return compact(object{"exact": e.Minimum})
}

type bounds struct {
	Minimum any `json:"minimum"`
	Maximum any `json:"maximum"`
}

// A LayoutContract is one layout that a Contract accepts.
type LayoutContract struct {
	Kind             LayoutKind
	Strides          []Extent // If Strided.
	Block, AxisOrder []uint64 // If Blocked.
}

// Compare orders layouts as Ferrum does.
func (l LayoutContract) Compare(other LayoutContract) int {
	strides := slices.CompareFunc(l.Strides, other.Strides, func(a, b Extent) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Minimum, b.Minimum), cmp.Compare(a.Symbol, b.Symbol))
	})
	return cmp.Or(cmp.Compare(l.Kind, other.Kind), strides, slices.Compare(l.Block, other.Block), slices.Compare(l.AxisOrder, other.AxisOrder))
}

func (l LayoutContract) String() string {
	switch l.Kind {
	case Strided:
		return fmt.Sprintf("strided by [%s]", human.List(l.Strides))
	case Blocked:
		return fmt.Sprintf("blocked by [%s] in the order [%s]", human.List(l.Block), human.List(l.AxisOrder))
	}
	return l.Kind.String()
}

// MarshalJSON writes Ferrum's form.
func (l LayoutContract) MarshalJSON() ([]byte, error) {
	switch l.Kind {
	case Strided:
		strides := make([]any, len(l.Strides))
		for i, stride := range l.Strides {
			if strides[i] = stride; stride.Kind == Exact {
				strides[i] = object{"exact_bytes": stride.Minimum}
			}
		}
		return compact(object{"strided": object{"strides": strides}})
	case Blocked:
		return compact(object{"blocked": struct {
			Block     []uint64 `json:"block"`
			AxisOrder []uint64 `json:"axis_order"`
		}{l.Block, l.AxisOrder}})
	}
	return compact("contiguous")
}

// An AliasKind says whether an output shares the storage of an input.
type AliasKind string

// The kinds of alias.
const (
	NoAlias   AliasKind = "no_alias"
	MayAlias  AliasKind = "may_alias"
	MustAlias AliasKind = "must_alias"
)

// An Alias ties an output to an input.
type Alias struct {
	Kind  AliasKind
	Input uint64
}

// MarshalJSON writes Ferrum's form.
func (a Alias) MarshalJSON() ([]byte, error) {
	if a.Kind == NoAlias {
		return compact(a.Kind)
	}
	return compact(object{string(a.Kind): object{"tensor_index": a.Input}})
}

// String writes the types and the dimensions: "f16 [tokens, hidden_size]".
func (c *Contract) String() string {
	return fmt.Sprintf("%s [%s]", human.List(c.ElementTypes), human.List(c.Dimensions))
}

// axes returns the axes that a symbol names.
func (c *Contract) axes(symbol string) []int {
	var axes []int
	for axis, extent := range c.Dimensions {
		if extent.Kind == Symbolic && extent.Symbol == symbol {
			axes = append(axes, axis)
		}
	}
	return axes
}

// check returns what makes the contract one that no tensor can meet.
func (c *Contract) check() error {
	if len(c.ElementTypes) == 0 || len(c.Layouts) == 0 {
		return errors.New("a contract needs an element type and a layout")
	}
	extents := slices.Clone(c.Dimensions)
	for _, layout := range c.Layouts {
		if layout.Kind == Strided && len(layout.Strides) != len(c.Dimensions) {
			return fmt.Errorf("a contract of rank %d needs as many strides", len(c.Dimensions))
		}
		if layout.Kind == Blocked {
			if err := checkBlocking(layout.Block, layout.AxisOrder, len(c.Dimensions)); err != nil {
				return err
			}
		}
		extents = append(extents, layout.Strides...)
	}
	for _, extent := range extents {
		switch {
		case extent.Kind == Symbolic && isBlank(extent.Symbol):
			return errors.New("a symbol is blank")
		case extent.Kind != Symbolic && extent.Minimum == 0:
			return errors.New("the contract allows an extent of 0")
		case extent.Minimum > extent.Maximum:
			return fmt.Errorf("the range %s is inverted", extent)
		}
	}
	return nil
}
