package tables

// An ElementType is the type of a tensor's elements, by its name in PyTorch's Python interface.
type ElementType string

// The types that have a meaning of their own. The others are told by their size alone.
const (
	Float64  ElementType = "float64"
	Float32  ElementType = "float32"
	Float16  ElementType = "float16"
	BFloat16 ElementType = "bfloat16"
	Float8   ElementType = "float8" // Of any layout.
	Bool     ElementType = "bool"

	// TensorList stands where an operator takes a list of tensors, whose types are not recorded.
	TensorList ElementType = "list"
)

var elementSizes = map[ElementType]int64{
	"complex128": 16,
	Float64:      8, "int64": 8, "uint64": 8, "complex64": 8,
	Float32: 4, "int32": 4, "uint32": 4,
	Float16: 2, BFloat16: 2, "int16": 2, "uint16": 2,
	Float8: 1, "int8": 1, "uint8": 1, Bool: 1,
}

// Size returns the bytes of one element, or 0 for a type that is not known.
func (t ElementType) Size() int64 { return elementSizes[t] }
