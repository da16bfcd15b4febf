package advise

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

var misalignedGEMM = &Rule{
	Code: code("misaligned-gemm", "Matrix products use slow kernels, because a dimension is not aligned.",
		"At least 5% of kernel time is in tensor-core kernels that load one or two elements at a time. cuBLAS falls back to those "+
			"when a matrix's rows are no multiple of 16 bytes, as with a vocabulary of 50,257. With `record_shapes=True` the finding names the dimension. "+
			"The gain assumes that aligned kernels would take half the time.", `
vocabulary = (50257 + 63) // 64 * 64  # 50,304
head = nn.Linear(hidden, vocabulary)
`),
	Unit: ofKernelTime, threshold: 5, find: findMisalignedGEMM,
}

const alignment = 16 // Bytes.

var misalignedKernel = regexp.MustCompile(`tensorop.*_align[12]\b`)

func findMisalignedGEMM(r *rank) (pattern, error) {
	kernels := r.kernelsNamed(func(name string) bool { return strings.Contains(name, "_align") && misalignedKernel.MatchString(name) })
	return pattern{measure: r.ofKernelTime(kernels), remedy: dependency.ScaleWork(kernels, 1.0/2), describe: func(f *Finding) error {
		dimension, err := r.misalignedDimension(kernels)
		if err != nil {
			return err
		}
		f.Seen = fmt.Sprintf("Kernels for misaligned matrices are %s of kernel time.", human.Percent(f.Measure))
		switch {
		case dimension != "":
			f.Seen += fmt.Sprintf(" The dimension %s is no multiple of %d bytes.", dimension, alignment)
		case !r.File.HasShapes:
			f.Seen += " To name the dimension, capture with " + r.File.HowToCapture(tables.ShapesOption) + "."
		}
		f.Assumption = "if aligned kernels took half the time"
		f.Remedy = "Pad the vocabulary, the features or the sequence to a multiple of 8, or better 64."
		f.Evidence = query("stats", "type", "kernel", "name-regex", misalignedKernel.String())
		if r.File.HasShapes {
			f.Evidence.Keys["group-by"] = "op,shape"
		}
		return r.placeEvents(f, kernels)
	}}, nil
}

// misalignedDimension returns the size of the misaligned dimension that the most of some kernels' time has, or "".
func (r *rank) misalignedDimension(kernels []dependency.Event) (string, error) {
	inputsOf, err := r.inputs(kernels)
	if err != nil || !r.File.HasShapes {
		return "", err
	}
	byInputs := map[[2]string]int64{}
	for _, kernel := range kernels {
		inputs := inputsOf(kernel)
		byInputs[[2]string{inputs[tables.ArgShapes], inputs[tables.ArgTypes]}] += r.Span(kernel).Length()
	}
	times := map[string]int64{}
	for inputs, time := range byInputs {
		types := tables.SplitList(inputs[1])
		for i, shape := range tables.SplitList(inputs[0]) {
			// Only the last dimension is a row's length, unless the matrix is transposed. Then it shows in the other operand or the bias too.
			sizes := tables.Integers(shape)
			if len(sizes) == 0 || i >= len(types) {
				continue
			}
			if last := sizes[len(sizes)-1]; last > 1 && last*tables.ElementType(types[i]).Size()%alignment != 0 {
				times[strconv.FormatInt(last, 10)] += time
			}
		}
	}
	return first(heaviest(times)), nil
}
