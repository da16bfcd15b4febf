package opmodel

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// These operators are bound by memory, so their models give bytes and no FLOPs.

// memoryBound has the models by name, without the prefix aten::.
var memoryBound = func() map[string]model {
	models := map[string]model{"copy_": copyInto, "fill_": fill, "zero_": fill, "cat": concatenation}
	add := func(count model, names string) {
		for name := range strings.FieldsSeq(names) {
			models[name] = count
		}
	}
	const arithmetic = `add sub mul div neg abs pow sqrt rsqrt reciprocal exp log sin cos tanh sigmoid erf relu silu gelu leaky_relu
		clamp clamp_min clamp_max addcmul addcdiv lerp masked_fill bitwise_and bitwise_or bitwise_not`
	for name := range strings.FieldsSeq(arithmetic) {
		models[name], models[name+"_"] = elementwise, inPlace
		models["_foreach_"+name], models["_foreach_"+name+"_"] = forEach, forEach
	}
	add(elementwise, "where maximum minimum threshold_backward gelu_backward silu_backward tanh_backward sigmoid_backward leaky_relu_backward")
	add(comparison, "eq ne lt le gt ge logical_and logical_or logical_not")
	add(reduction(1), "sum mean amax amin")
	add(reduction(2), "linalg_vector_norm")
	add(passes(2, 0), "_softmax _log_softmax")
	add(passes(3, 0), "_softmax_backward_data _log_softmax_backward_data")
	for name := range strings.FieldsSeq("native_layer_norm _fused_rms_norm native_group_norm native_batch_norm cudnn_batch_norm miopen_batch_norm") {
		models[name], models[name+"_backward"] = passes(2, 1), passes(3, 2)
	}
	return models
}()

func memoryBoundModel(name string) model {
	if name, ok := strings.CutPrefix(name, "aten::"); ok {
		return memoryBound[name]
	}
	for _, prefix := range []string{"triton_poi_", "triton_red_", "triton_per_"} {
		if strings.HasPrefix(name, prefix) {
			return compiledKernel
		}
	}
	return nil
}

// broadcast returns the shape that the inputs broadcast to, and the one with the widest type among those that have dimensions.
func broadcast(in inputs) (shape []int64, widest tensor) {
	for _, t := range in.tensors {
		if len(t.shape) > 0 && (widest.shape == nil || t.typ.Size() > widest.typ.Size()) {
			widest = t
		}
		for len(shape) < len(t.shape) {
			shape = slices.Insert(shape, 0, 1)
		}
		for i, size := range t.shape {
			if at := len(shape) - len(t.shape) + i; shape[at] == 1 {
				shape[at] = size
			}
		}
	}
	if widest.shape == nil {
		widest = in.tensor(0)
	}
	return shape, widest
}

func elementwise(in inputs) Work {
	shape, widest := broadcast(in)
	return Work{Bytes: in.bytesFrom(0).Plus(widest.bytesOf(shape...)), Type: widest.typ}
}

func inPlace(in inputs) Work {
	self := in.tensor(0)
	return Work{Bytes: in.bytesFrom(0).Plus(self.bytesOf(self.shape...)), Type: self.typ}
}

func comparison(in inputs) Work {
	shape, widest := broadcast(in)
	return Work{Bytes: in.bytesFrom(0).Plus(product(shape...)), Type: widest.typ}
}

func copyInto(in inputs) Work {
	work := fill(in)
	work.Bytes = work.Bytes.Plus(in.tensor(1).bytes())
	return work
}

func fill(in inputs) Work {
	self := in.tensor(0)
	return Work{Bytes: self.bytesOf(self.shape...), Type: self.typ}
}

// listBytes returns the size of a list of tensors. Their types are not recorded, so it takes the narrowest that is usual
// in a model, two bytes. The result is then a lower bound, like all the counts of bytes.
func listBytes(list tensor) Amount {
	if len(list.items) == 0 {
		return Amount{}
	}
	sum := Exactly(0)
	for _, shape := range list.items {
		sum = sum.Plus(product(shape...).Times(2))
	}
	return sum
}

func concatenation(in inputs) Work {
	return Work{Bytes: listBytes(in.tensor(0)).Times(2), Estimate: true}
}

// forEach counts an elementwise operator over lists of tensors, whose outputs are like the first list.
func forEach(in inputs) Work {
	bytes := listBytes(in.tensor(0))
	for _, list := range in.tensors {
		if len(list.items) > 0 {
			bytes = bytes.Plus(listBytes(list))
		}
	}
	return Work{Bytes: bytes, Estimate: true}
}

// reduction counts the input, and the output if the dimensions to reduce were recorded at a position.
func reduction(dimensionsAt int) model {
	return func(in inputs) Work {
		self := in.tensor(0)
		if !self.exists() {
			return Work{}
		}
		work := Work{Bytes: self.bytes(), Type: self.typ}
		if dimensions := tables.Integers(in.scalar(dimensionsAt)); dimensions != nil {
			output := slices.Clone(self.shape)
			for i := range output {
				if slices.Contains(dimensions, int64(i)) || slices.Contains(dimensions, int64(i-len(output))) {
					output[i] = 1
				}
			}
			work.Bytes = work.Bytes.Plus(self.bytesOf(output...))
		}
		return work
	}
}

// passes counts an operator that goes over tensors of its first input's size some times, and over its parameters some times.
// The parameters are the other inputs of one dimension, apart from workspaces, which are bytes.
func passes(overInput, overParameters int64) model {
	return func(in inputs) Work {
		self := in.tensor(0)
		bytes := self.bytesOf(self.shape...).Times(overInput)
		for i, t := range in.tensors {
			if i > 0 && len(t.shape) == 1 && len(self.shape) > 1 && t.typ != "uint8" {
				bytes = bytes.Plus(t.bytes().Times(overParameters))
			}
		}
		return Work{Bytes: bytes, Type: self.typ}
	}
}

// compiledKernel counts one of Inductor's kernels, whose outputs are among its inputs.
// A buffer that is updated in place is listed once, so the sum can be too low.
func compiledKernel(in inputs) Work {
	work := Work{Type: in.tensor(0).typ}
	if gigabytes, err := strconv.ParseFloat(in.Signature[tables.ArgKernelGB], 64); err == nil && gigabytes > 0 && gigabytes < 1e9 {
		work.Bytes = Exactly(int64(gigabytes * 1e9))
	} else if len(in.tensors) > 0 {
		work.Bytes, work.Estimate = in.bytesFrom(0), true
	}
	return work
}
