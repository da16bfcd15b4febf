package advise

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
)

var layoutConversion = &Rule{
	Code: code("layout-conversion", "Convolutions convert their tensors to another layout and back.",
		"At least 5% of kernel time turns NCHW into NHWC or the reverse, because the fast convolution kernels want channels last. "+
			"Keep the model and its input in that layout. The gain is an upper bound.", `
model = model.to(memory_format=torch.channels_last)
images = images.to("cuda", memory_format=torch.channels_last)
`),
	Unit: ofKernelTime, UpperBound: true, threshold: 5, find: findLayoutConversion,
}

var conversionMarks = []string{"nchwToNhwc", "nhwcToNchw", "batched_transpose"}

func findLayoutConversion(r *rank) (pattern, error) {
	kernels := r.kernelsNamed(containsAny(conversionMarks...))
	return pattern{measure: r.ofKernelTime(kernels), remedy: dependency.ScaleWork(kernels, 0), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Converting between NCHW and NHWC is %s of kernel time.", human.Percent(f.Measure))
		f.Assumption = "if no conversion were left"
		f.Remedy = "Use memory_format=torch.channels_last for the model and its input."
		f.Evidence = query("stats", "type", "kernel", "name-regex", strings.Join(conversionMarks, "|"))
		return r.placeEvents(f, kernels)
	}}, nil
}
