package advise

import (
	"fmt"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

var exposedComm = &Rule{
	Code: code("exposed-comm", "The step waits for communication.",
		"The step would be at least 5% shorter if its communication kernels took no time. That can be far less than `exposed_comm_ns` of `breakdown`, "+
			"which also counts communication that runs while the host is the limit. A collective's kernel includes its wait for the other ranks, "+
			"so rule out a straggler first. The gain is an upper bound.", `
model = DistributedDataParallel(model, bucket_cap_mb=100, gradient_as_bucket_view=True)
model.register_comm_hook(None, bf16_compress_hook)
with model.no_sync():  # For all but the last micro-batch.
    model(batch).backward()
`),
	Unit: ofSteps, UpperBound: true, threshold: 5, byGain: true, find: findExposedComm,
}

func findExposedComm(r *rank) (pattern, error) {
	kernels := r.all(func(work dependency.Event) bool { return r.Type(work) == tables.Kernel && r.IsComm(work) })
	return pattern{remedy: dependency.ScaleWork(kernels, 0), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Communication kernels are %s of the critical path. That includes their wait for other ranks.",
			human.Percent(share(r.DeviceTimeOnPath(r.Chosen, dependency.Comm), r.length)))
		f.Assumption = "if communication took no time"
		f.Remedy = "Rule out a straggler first. Then tune the bucket size or prefetching, use no_sync() while accumulating, or send gradients in bf16."
		f.Evidence = query("critical-path", "group-by", "kind,comm-kind")
		return r.placeEvents(f, kernels)
	}}, nil
}
