package opmodel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// The names of the convolutions.
const (
	Convolution              = "aten::convolution"
	ConvolutionBackward      = "aten::convolution_backward"
	CuDNNConvolutionBackward = "aten::cudnn_convolution_backward" // Until PyTorch 1.10.
)

// GradientOperators are the children of a CuDNNConvolutionBackward, each of which computes one gradient.
var GradientOperators = []string{CuDNNConvolutionBackward + "_input", CuDNNConvolutionBackward + "_weight"}

func convolutionModel(name string) model {
	switch name {
	case Convolution:
		return forwardConvolution
	case ConvolutionBackward, CuDNNConvolutionBackward:
		return backwardConvolution
	}
	return nil
}

// convolutionFLOPs counts one pass. The weight's shape already allows for groups.
func convolutionFLOPs(x, w, y []int64, transposed bool) Amount {
	if len(x) < 3 || len(w) != len(x) || len(y) != len(x) {
		return Amount{}
	}
	if transposed {
		y = x
	}
	return product(y...).Times(2).Times(w[1:]...)
}

func forwardConvolution(in inputs) Work {
	const bias, transposed = 2, 6
	x, w, y := in.tensor(0), in.tensor(1), outputShape(in)
	if y == nil {
		y = in.Output
	}
	flops := convolutionFLOPs(x.shape, w.shape, y, in.isTrue(transposed))
	if !flops.Known {
		return Work{}
	}
	return Work{FLOPs: flops, Bytes: x.bytes().Plus(w.bytes(), x.bytesOf(y...), in.tensor(bias).bytes()), Type: x.typ}
}

// outputShape works out a forward convolution's output from its recorded arguments. It returns nil without them.
func outputShape(in inputs) []int64 {
	const strideAt, paddingAt, dilationAt, transposedAt, outputPaddingAt, groupsAt = 3, 4, 5, 6, 7, 8
	x, w := in.tensor(0).shape, in.tensor(1).shape
	if len(x) < 3 || len(w) != len(x) {
		return nil
	}
	y := []int64{x[0], w[0]}
	if in.isTrue(transposedAt) {
		groups, _ := strconv.ParseInt(in.scalar(groupsAt), 10, 64)
		y[1] = w[1] * max(groups, 1)
	}
	for dimension := range len(x) - 2 {
		setting := func(position int) int64 {
			values := tables.Integers(in.scalar(position))
			if len(values) == 1 { // One value applies to every dimension.
				return values[0]
			}
			return itemAt(values, dimension)
		}
		size, stride, padding, window := x[2+dimension], setting(strideAt), setting(paddingAt), setting(dilationAt)*(w[2+dimension]-1)+1
		switch {
		case stride <= 0:
			return nil
		case in.isTrue(transposedAt):
			y = append(y, (size-1)*stride-2*padding+window+setting(outputPaddingAt))
		default:
			y = append(y, (size+2*padding-window)/stride+1)
		}
	}
	return y
}

// backwardOperands returns a backward convolution's input, weight and output.
func backwardOperands(in inputs) (x, w, y tensor) {
	if in.Name == CuDNNConvolutionBackward {
		return in.tensor(0), in.tensor(2), in.tensor(1)
	}
	return in.tensor(1), in.tensor(2), in.tensor(0)
}

func backwardConvolution(in inputs) Work {
	const transposedAt, maskAt = 7, 10
	x, w, y := backwardOperands(in)
	modern := in.Name == ConvolutionBackward
	flops := convolutionFLOPs(x.shape, w.shape, y.shape, modern && in.isTrue(transposedAt))
	if !flops.Known {
		return Work{}
	}
	gradients, biasBytes, estimate := in.Gradients, Exactly(0), false
	if mask := tables.SplitList(in.scalar(maskAt)); modern && len(mask) == 3 {
		gradients = int64(strings.Count(mask[0]+mask[1], "True"))
		if mask[2] == "True" {
			biasBytes = y.bytesOf(y.shape[1])
		}
	} else if gradients == 0 {
		gradients, estimate = 2, true
	}
	return Work{FLOPs: flops.Times(gradients), Bytes: x.bytes().Plus(w.bytes()).Times(gradients).Plus(y.bytes(), biasBytes), Type: x.typ, Estimate: estimate}
}

// Outputs remembers the shapes of convolutions' outputs. Older profilers record no strides,
// so the shape of a forward pass's output can only be learnt from its backward pass.
type Outputs map[string][]int64

func operandsKey(x, w tensor) string { return fmt.Sprint(x.shape, w.shape) }

// Learn notes the output of a backward convolution. Backward passes that disagree leave it unknown.
func (o Outputs) Learn(backward Call) {
	x, w, y := backwardOperands(readInputs(backward))
	if known, seen := o[operandsKey(x, w)]; seen && !slices.Equal(known, y.shape) {
		y.shape = nil
	}
	o[operandsKey(x, w)] = y.shape
}

// Of returns the shape of a forward convolution's output, or nil.
func (o Outputs) Of(forward Call) []int64 {
	in := readInputs(forward)
	return o[operandsKey(in.tensor(0), in.tensor(1))]
}
