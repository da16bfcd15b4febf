package advise

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
)

var allocatorChurn = &Rule{
	Code: code("allocator-churn", "Steps keep allocating and freeing memory through the driver.",
		"After the first step, at least 2% of the critical path is in calls such as `cudaMalloc` and `cudaFree`. "+
			"PyTorch's caching allocator should need none by then. It does if the program calls `torch.cuda.empty_cache()`, "+
			"or if shapes vary so much that cached blocks do not fit. The gain is an upper bound.", `
os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"  # Before the first use of CUDA.
# Remove torch.cuda.empty_cache() from the loop, and pad batches to a few sizes.
`),
	Unit: ofSteps, UpperBound: true, threshold: 2, find: findAllocatorChurn,
}

var allocationCalls = []string{
	"cudaMalloc", "cudaFree", "cudaHostAlloc", "cudaMallocHost", "cudaFreeHost",
	"hipMalloc", "hipFree", "hipHostAlloc", "hipHostMalloc", "hipFreeHost", "hipHostFree",
}

func isAllocation(name string) bool {
	return slices.Contains(allocationCalls, dependency.CallName(name))
}

// findChurn returns the calls after the first step that allocate or free.
func (r *rank) findChurn() []dependency.Event {
	return slices.DeleteFunc(r.Named(r.Lane(), dependency.CallTypes, isAllocation), func(call dependency.Event) bool {
		return r.windowAt(r.Span(call).Start) == 0
	})
}

func findAllocatorChurn(r *rank) (pattern, error) {
	if len(r.Windows) == 1 {
		return pattern{needs: NeedsLaterSteps}, nil
	}
	calls := r.churning()
	time := r.Time(calls)
	return pattern{measure: r.onPath(time), remedy: dependency.ScaleHost(time, 0), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Allocating and freeing through the driver is %s of the step, in %s after the first step.",
			human.Percent(f.Measure), human.Plural(len(calls), "call"))
		f.Assumption = "if the caching allocator served every request"
		f.Remedy = "Drop empty_cache(), set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or use fewer distinct shapes."
		f.Evidence = query("stats", "type", "runtime", "name-regex", "^("+strings.Join(allocationCalls, "|")+")(_|$)", "group-by", "step,name")
		return r.placePath(f, calls)
	}}, nil
}
