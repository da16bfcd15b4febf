package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// An ElementType is the type of a tensor's elements.
type ElementType string

// ElementTypes lists the element types in Ferrum's order. The last is ours: Ferrum plans no KV cache of 8-bit floats.
var ElementTypes = []ElementType{"bool", "u8", "u32", "i8", "i32", "f16", "bf16", "f32", "fp8"}

// Compare orders element types as Ferrum does.
func (t ElementType) Compare(other ElementType) int {
	return cmp.Compare(slices.Index(ElementTypes, t), slices.Index(ElementTypes, other))
}

func (t ElementType) size() uint64 {
	switch t {
	case "f16", "bf16":
		return 2
	case "u32", "i32", "f32":
		return 4
	}
	return 1
}

// A LayoutKind is a way to arrange a tensor's elements.
type LayoutKind int

// The layouts, in Ferrum's order.
const (
	RowMajor LayoutKind = iota // Ferrum's "contiguous".
	Strided
	Blocked
)

func (k LayoutKind) String() string { return [...]string{"contiguous", "strided", "blocked"}[k] }

// A Layout arranges the elements of one tensor.
type Layout struct {
	Kind             LayoutKind
	Strides          []uint64 // If Strided: in bytes.
	Block, AxisOrder []uint64 // If Blocked.
	Padded           []uint64 // If Blocked: the physical dimensions, in AxisOrder. Nil for exact padding.
}

// MarshalJSON writes Ferrum's form.
func (l Layout) MarshalJSON() ([]byte, error) {
	switch l.Kind {
	case Strided:
		return compact(object{"strided": object{"byte_strides": l.Strides}})
	case Blocked:
		var padding any = "exact"
		if l.Padded != nil {
			padding = object{"zero_fill": object{"physical_dimensions": l.Padded}}
		}
		return compact(object{"blocked": struct {
			Block     []uint64 `json:"block"`
			AxisOrder []uint64 `json:"axis_order"`
			Padding   any      `json:"padding"`
		}{l.Block, l.AxisOrder, padding}})
	}
	return compact("contiguous")
}

// A Tensor describes the elements of a value. In a derived tensor, an extent that an error left unknown is 0.
type Tensor struct {
	Dimensions  []uint64    `json:"dimensions"`
	ElementType ElementType `json:"element_type"`
	Layout      Layout      `json:"layout"`
}

// Shape writes the dimensions: "8192×1024".
func (t *Tensor) Shape() string {
	if t == nil {
		return "?"
	}
	extents := make([]string, len(t.Dimensions))
	for i, extent := range t.Dimensions {
		if extents[i] = "?"; extent != 0 {
			extents[i] = fmt.Sprint(extent)
		}
	}
	return cmp.Or(strings.Join(extents, "×"), "scalar")
}

// String writes the type and the dimensions: "f16 8192×1024".
func (t *Tensor) String() string {
	if t == nil {
		return "?"
	}
	if t.Layout.Kind != RowMajor {
		return fmt.Sprintf("%s %s %s", t.ElementType, t.Shape(), t.Layout.Kind)
	}
	return fmt.Sprintf("%s %s", t.ElementType, t.Shape())
}

// Known reports whether there is a tensor, and all its extents are known.
func (t *Tensor) Known() bool { return t != nil && !slices.Contains(t.Dimensions, 0) }

// Bytes returns the storage that a known tensor needs.
func (t *Tensor) Bytes() uint64 {
	size := t.ElementType.size()
	switch {
	case t.Layout.Kind == Strided:
		for axis, stride := range t.Layout.Strides {
			size = sum(size, product(t.Dimensions[axis]-1, stride))
		}
		return size
	case t.Layout.Padded != nil:
		return product(product(t.Layout.Padded...), size)
	}
	return product(product(t.Dimensions...), size)
}

// Check returns what makes a declared tensor invalid.
func (t *Tensor) Check() error {
	if axis := slices.Index(t.Dimensions, 0); axis >= 0 {
		return fmt.Errorf("the extent of axis %d is 0", axis)
	}
	rank := len(t.Dimensions)
	switch layout := t.Layout; layout.Kind {
	case Strided:
		if len(layout.Strides) != rank || slices.Contains(layout.Strides, 0) {
			return fmt.Errorf("a tensor of rank %d needs %d strides, none of them 0", rank, rank)
		}
	case Blocked:
		if err := checkBlocking(layout.Block, layout.AxisOrder, rank); err != nil {
			return err
		}
		switch padded := padding(t.Dimensions, layout.Block, layout.AxisOrder); {
		case padded == nil && layout.Padded != nil:
			return errors.New("the blocks divide the dimensions, so the padding must be exact")
		case !slices.Equal(padded, layout.Padded):
			return fmt.Errorf("the padding must be zero_fill, with the physical dimensions [%s]", human.List(padded))
		}
	}
	return nil
}

func checkBlocking(block, axisOrder []uint64, rank int) error {
	if len(block) != rank || slices.Contains(block, 0) {
		return fmt.Errorf("a tensor of rank %d needs %d block extents, none of them 0", rank, rank)
	}
	if axes := Set(axisOrder...); len(axisOrder) != rank || len(axes) != rank || rank > 0 && axes[rank-1] >= uint64(rank) {
		return fmt.Errorf("axis_order must name each of the %d axes once, from 0", rank)
	}
	return nil
}

// padding returns the smallest physical dimensions that hold whole blocks, or nil if the logical ones do.
func padding(dimensions, block, axisOrder []uint64) []uint64 {
	padded, exact := make([]uint64, len(axisOrder)), true
	for i, axis := range axisOrder {
		padded[i] = roundUp(dimensions[axis], block[axis])
		exact = exact && padded[i] == dimensions[axis]
	}
	if exact {
		return nil
	}
	return padded
}
