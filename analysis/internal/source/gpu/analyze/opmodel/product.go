package opmodel

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

func productModel(name string) model {
	switch name {
	case "aten::mm", "aten::bmm", "aten::mv", "aten::dot":
		// Inductor calls these with a third tensor, which is the output and no input.
		return func(in inputs) Work { return matrixProduct(in.tensor(0), in.tensor(1), in.tensor(0)) }
	case "aten::addmm", "aten::_addmm_activation", "aten::baddbmm", "aten::addmv":
		return func(in inputs) Work { return matrixProduct(in.tensor(1), in.tensor(2), in.tensor(1), in.tensor(0)) }
	case "aten::_int_mm":
		return func(in inputs) Work { return matrixProduct(in.tensor(0), in.tensor(1), tensor{typ: "int32"}) }
	case "aten::_scaled_mm":
		return scaledProduct
	}
	return nil
}

// matrixProduct counts a times b, where each is a vector, a matrix or a batch of matrices.
// The output has the type of outputLike, and any more inputs are read too.
func matrixProduct(a, b, outputLike tensor, more ...tensor) Work {
	if len(a.shape) == 0 || len(b.shape) == 0 {
		return Work{}
	}
	output := slices.Clone(a.shape[:len(a.shape)-1])
	if len(b.shape) > 1 {
		output = append(output, b.shape[len(b.shape)-1])
	}
	work := Work{
		FLOPs: product(output...).Times(2, a.shape[len(a.shape)-1]),
		Bytes: a.bytes().Plus(b.bytes(), outputLike.bytesOf(output...)), Type: a.typ,
	}
	for _, t := range more {
		work.Bytes = work.Bytes.Plus(t.bytes())
	}
	return work
}

// scalarTypes has the types that an out_dtype can name, by their numbers in c10::ScalarType.
var scalarTypes = map[string]tables.ElementType{
	"5": tables.Float16, "6": tables.Float32, "15": tables.BFloat16, "23": tables.Float8, "24": tables.Float8, "25": tables.Float8, "26": tables.Float8,
}

// scaledProduct counts a product of 8-bit operands, which is followed by their scales and a bias.
func scaledProduct(in inputs) Work {
	outputType, recorded := scalarTypes[in.scalar(6)]
	work := matrixProduct(in.tensor(0), in.tensor(1), tensor{typ: cmp.Or(outputType, tables.BFloat16)}, in.tensor(2), in.tensor(3), in.tensor(4))
	work.Estimate = !recorded
	return work
}
