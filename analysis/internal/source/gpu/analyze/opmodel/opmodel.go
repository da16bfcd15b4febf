// Package opmodel counts the arithmetic and the memory traffic of PyTorch's operators from their recorded inputs.
//
// FLOPs are those of the textbook algorithm, with a multiply-add as 2, and without bias, scaling or softmax.
// Bytes are the least possible traffic: every input read once, and every output written once.
package opmodel

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Work is what one call of an operator does. What its inputs do not determine is not known, and is never given as 0.
type Work struct {
	FLOPs, Bytes Amount
	Type         tables.ElementType // That of its main operand, which decides the peak that it can reach.
	Estimate     bool               // It rests on an assumption, because an argument was not recorded.
}

// A Call is an operator's name and inputs.
type Call struct {
	Name      string
	Signature *tables.Signature // May be nil.

	// These stand in for arguments that older profilers do not record.
	Gradients int64   // For a backward convolution, how many of the input's and the weight's it computes; 0 if not known.
	Output    []int64 // For a forward convolution, the shape of its output.
}

// A model counts the work of an operator.
type model func(inputs) Work

// modelOf returns the model for an operator's name, or nil.
//
// Wrappers such as linear and conv2d have none, so that the operator inside them, whose inputs are uniform, carries the work.
func modelOf(name string) model {
	for _, family := range []func(string) model{productModel, convolutionModel, attentionModel, memoryBoundModel} {
		if found := family(name); found != nil {
			return found
		}
	}
	return nil
}

// HasModel reports whether an operator with this name has a model.
func HasModel(name string) bool { return modelOf(name) != nil }

// IsMemoryBound reports whether an operator with this name is judged by its bytes alone.
func IsMemoryBound(name string) bool { return memoryBoundModel(name) != nil }

// Of returns the work of a call.
func Of(call Call) Work {
	count := modelOf(call.Name)
	if count == nil || call.Signature == nil {
		return Work{}
	}
	return count(readInputs(call))
}
