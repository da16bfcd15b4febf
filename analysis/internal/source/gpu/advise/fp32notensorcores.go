package advise

import (
	"fmt"
	"regexp"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
)

var fp32NoTensorCores = &Rule{
	Code: code("fp32-no-tensor-cores", "Matrix products and convolutions run in fp32, without tensor cores.",
		"At least 10% of kernel time is in such kernels, on an NVIDIA device that has tensor cores. Mixed precision uses them, "+
			"and from compute capability 8.0 so does TF32. Both change the numerics, so check the loss. "+
			"The gain assumes that those kernels would take a third of their time.", `
torch.set_float32_matmul_precision("high")  # TF32, from compute capability 8.0.
with torch.autocast("cuda", dtype=torch.bfloat16):  # On 7.x, use float16 with a GradScaler.
    loss = model(batch)
`),
	Unit: ofKernelTime, threshold: 10, find: findFP32NoTensorCores,
}

// The compute capabilities that brought tensor cores, and their TF32 mode.
const (
	voltaMajor  = 7
	ampereMajor = 8
)

var (
	// fp32Kernel matches cuBLAS's and cuDNN's kernels for fp32. Those of CUDA 12 say ffma where they use no tensor cores.
	fp32Kernel = regexp.MustCompile(`sgemm|scudnn|gemmSN|dgrad(2d\w*)?_engine<float|wgrad_alg\d\w*_engine<float|winograd\w*<float|xmma_gemm_f32f32_f32f32\w*_ffma`)
	// mayBeFP32 is much quicker, and spares most names the expression.
	mayBeFP32 = containsAny("gemm", "scudnn", "_engine<float", "winograd")
)

func isFP32Kernel(name string) bool {
	return mayBeFP32(name) && !strings.Contains(name, "tensorop") && fp32Kernel.MatchString(name)
}

func findFP32NoTensorCores(r *rank) (pattern, error) {
	kernels := r.kernelsNamed(isFP32Kernel)
	if len(kernels) == 0 {
		return pattern{}, nil
	}
	major, known := r.nvidiaMajor()
	if !known {
		return pattern{needs: NeedsCapability}, nil
	}
	if major < voltaMajor {
		return pattern{}, nil
	}
	return pattern{measure: r.ofKernelTime(kernels), remedy: dependency.ScaleWork(kernels, 1.0/3), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Matrix products and convolutions in fp32, without tensor cores, are %s of kernel time.", human.Percent(f.Measure))
		f.Assumption = "if tensor cores ran them in a third of the time"
		f.Remedy = "Use torch.autocast. It changes the numerics."
		if major >= ampereMajor {
			f.Remedy = `Use torch.autocast, or torch.set_float32_matmul_precision("high"). Both change the numerics.`
		}
		f.Evidence = query("stats", "type", "kernel", "name-regex", fp32Kernel.String())
		return r.placeEvents(f, kernels)
	}}, nil
}

// nvidiaMajor returns the device's compute capability, or 0 for one that is not NVIDIA's or has no tensor cores.
// For a file that does not describe its device, the names of the libraries' kernels may tell.
func (r *rank) nvidiaMajor() (major int64, known bool) {
	const nvidiaWarp = 32
	if device, ok := r.File.HardwareOf(0); ok && device.Major > 0 {
		foreign := device.WarpSize != 0 && device.WarpSize != nvidiaWarp || containsAny("AMD", "Radeon")(device.Name)
		if foreign || strings.Contains(device.Name, "GTX 16") { // That series is of capability 7.5, without tensor cores.
			return 0, true
		}
		return device.Major, true
	}
	switch {
	case len(r.kernelsNamed(containsAny("ampere_", "sm80_", "sm86_", "sm89_", "sm90_", "sm100_", "cutlass_80_"))) > 0:
		return ampereMajor, true
	case len(r.kernelsNamed(containsAny("volta_", "turing_", "sm70_", "sm75_"))) > 0:
		return voltaMajor, true
	}
	return 0, len(r.kernelsNamed(containsAny("maxwell_", "Cijk_"))) > 0
}
