package advise

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

var elementwiseChain = &Rule{
	Code: code("elementwise-chain", "Elementwise kernels follow each other, and could be one.",
		"At least 10% of kernel time is in runs of three or more elementwise, reduction or concatenation kernels, outside the optimizer. "+
			"Each reads and writes whole tensors, where a fused kernel would do so once. Norms, activations and rotary embeddings that are written "+
			"out in Python are the usual cause. The gain assumes that fused kernels would take a third of the time.", `
block.mlp = torch.compile(block.mlp)
x = F.rms_norm(x, (hidden,), weight)  # Was: x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * weight
`),
	Unit: ofKernelTime, threshold: 10, find: findElementwiseChain,
}

const shortestChain = 3

var (
	elementwiseMarks = []string{"elementwise_kernel", "reduce_kernel<", "CatArrayBatchedCopy"}
	isElementwise    = containsAny(elementwiseMarks...)
)

func findElementwiseChain(r *rank) (pattern, error) {
	kernels, chains := r.chainedKernels()
	return pattern{measure: r.ofKernelTime(kernels), remedy: dependency.ScaleWork(kernels, 1.0/3), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Chains of elementwise kernels are %s of kernel time. They are %s long on average.",
			human.Percent(f.Measure), human.Plural(len(kernels)/chains, "kernel"))
		f.Assumption = "if fused kernels took a third of the time"
		f.Remedy = "Apply torch.compile to the module, or use fused norms and activations."
		f.Evidence = query("stats", "type", "kernel", "name-regex", strings.Join(elementwiseMarks, "|"), "group-by", "op")
		return r.placeEvents(f, kernels)
	}}, nil
}

// chainedKernels returns the kernels that are in chains, and the number of chains. A fill does not break one.
func (r *rank) chainedKernels() (kernels []dependency.Event, chains int) {
	elementwise := r.kernelsNamed(isElementwise)
	candidates := dependency.MarksOf(r.Count(), elementwise)
	ofOptimizer := dependency.MarksOf(r.Count(), r.launchedDuring(elementwise, r.Time(r.optimizerSteps())))
	length := 0
	endChain := func() {
		if length < shortestChain {
			kernels = kernels[:len(kernels)-length]
		} else {
			chains++
		}
		length = 0
	}
	for _, stream := range r.streams {
		for _, work := range stream {
			if candidates.Has(work) && !ofOptimizer.Has(work) {
				kernels, length = append(kernels, work), length+1
			} else if r.Type(work) != tables.Memset {
				endChain()
			}
		}
		endChain()
	}
	return kernels, chains
}
