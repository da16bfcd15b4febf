package opmodel

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A tensor is one input of an operator. An input that is no tensor has no shape and no type.
type tensor struct {
	shape, strides []int64
	typ            tables.ElementType
	items          [][]int64 // For a list of tensors, the shape of each.
}

// exists reports whether the input is a tensor. Without types, one of no dimensions cannot be told from none.
func (t tensor) exists() bool { return t.typ != "" || len(t.shape) > 0 }

// bytesOf returns the size of a tensor with the same type and another shape.
func (t tensor) bytesOf(shape ...int64) Amount {
	if t.typ.Size() == 0 {
		return Amount{}
	}
	return product(shape...).Times(t.typ.Size())
}

// bytes returns what reading the input takes. A dimension that is broadcast, by a stride of 0, is read once.
func (t tensor) bytes() Amount {
	if !t.exists() {
		return Exactly(0)
	}
	shape := slices.Clone(t.shape)
	for i := range shape {
		if len(t.strides) == len(shape) && t.strides[i] == 0 {
			shape[i] = min(shape[i], 1)
		}
	}
	return t.bytesOf(shape...)
}

// inputs are the arguments of a call, by position.
type inputs struct {
	Call
	tensors []tensor
	scalars []string
}

func readInputs(call Call) inputs {
	list := func(arg tables.Arg) []string { return tables.SplitList(call.Signature[arg]) }
	in := inputs{Call: call, scalars: list(tables.ArgScalars)}
	types, strides := list(tables.ArgTypes), list(tables.ArgStrides)
	for i, shape := range list(tables.ArgShapes) {
		t := tensor{shape: tables.Integers(shape), strides: tables.Integers(itemAt(strides, i)), typ: tables.ElementType(itemAt(types, i))}
		if strings.HasPrefix(shape, "[[") {
			for _, item := range tables.SplitList(shape) {
				t.items = append(t.items, tables.Integers(item))
			}
		}
		in.tensors = append(in.tensors, t)
	}
	return in
}

// itemAt returns an item of a list, or the zero value past its end.
func itemAt[T any](list []T, i int) (item T) {
	if i < len(list) {
		return list[i]
	}
	return item
}

func (in inputs) tensor(position int) tensor { return itemAt(in.tensors, position) }

// scalar returns the value of an input that is no tensor, or "" if it was not recorded.
func (in inputs) scalar(position int) string { return itemAt(in.scalars, position) }

func (in inputs) isTrue(position int) bool { return in.scalar(position) == "True" }

// bytesFrom returns what reading the tensors from a position on takes.
func (in inputs) bytesFrom(position int) Amount {
	sum := Exactly(0)
	for _, t := range in.tensors[min(position, len(in.tensors)):] {
		sum = sum.Plus(t.bytes())
	}
	return sum
}
