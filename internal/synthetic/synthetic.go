// Package synthetic writes the Kineto traces, or the Nsight Systems export, of a made-up data-parallel training job.
// No GPU ran it: it serves examples and tests that need several ranks with device work.
package synthetic

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// A Job says what to simulate. The same job always gives the same bytes.
type Job struct {
	Seed                 uint64
	Ranks, Steps, Layers int
	SlowRank             int // Its data loader takes 9 ms longer than the others'; -1 for none.
}

const (
	microsecond = 1000
	millisecond = 1000 * microsecond
	mebibyte    = 1 << 20
)

// An operator is one part of a layer, with the kernel of each direction.
type operator struct {
	name, backward, dims, kernel, backwardKernel string
	time, output                                 int64
}

const (
	gemm        = "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x256x64_warpgroupsize2x1x1_execute_segment_k_off_kernel__5x_cublas"
	elementwise = "void at::native::vectorized_elementwise_kernel<4, at::native::%s, std::array<char*, 3ul> >(int, std::array<char*, 3ul>)"
	allReduce   = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
)

var layer = []operator{
	{
		"aten::native_layer_norm", "NativeLayerNormBackward0", "[[8,1024,2048],[],[2048],[2048],[]]",
		"void at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>(int, float)",
		"void at::native::layer_norm_grad_input_kernel<c10::BFloat16, float>(int, float)", 60 * microsecond, 32 * mebibyte,
	},
	{"aten::mm", "MmBackward0", "[[8192,2048],[2048,6144]]", gemm, gemm, 420 * microsecond, 96 * mebibyte},
	{
		"aten::_flash_attention_forward", "ScaledDotProductFlashAttentionBackward0", "[[8,1024,16,128],[8,1024,16,128],[8,1024,16,128]]",
		"void pytorch_flash::flash_fwd_kernel<Flash_fwd_kernel_traits<128, 128, 64, 4> >(Flash_fwd_params)",
		"void pytorch_flash::flash_bwd_dq_dk_dv_loop_kernel<Flash_bwd_kernel_traits<128, 64, 128, 8> >(Flash_bwd_params)", 310 * microsecond, 32 * mebibyte,
	},
	{"aten::mm", "MmBackward0", "[[8192,2048],[2048,8192]]", gemm, gemm, 560 * microsecond, 128 * mebibyte},
	{
		"aten::gelu", "GeluBackward0", "[[8,1024,8192],[]]",
		fmt.Sprintf(elementwise, "GeluCUDAKernelImpl"), fmt.Sprintf(elementwise, "GeluBackwardCUDAKernelImpl"), 110 * microsecond, 128 * mebibyte,
	},
	{"aten::mm", "MmBackward0", "[[8192,8192],[8192,2048]]", gemm, gemm, 540 * microsecond, 32 * mebibyte},
}

// Traces returns the text of each rank's trace.
func (j Job) Traces() [][]byte {
	ranks := make([]*rank, j.Ranks)
	for i := range ranks {
		ranks[i] = newRank(i, j.Ranks, rand.New(rand.NewPCG(j.Seed, uint64(i))))
	}
	for step := range j.Steps {
		buckets := make([][]launch, j.Ranks)
		for i, r := range ranks {
			buckets[i] = r.beginStep(j.Layers, i == j.SlowRank)
		}
		// A collective ends for all when the last rank has joined it and the data has moved.
		for bucket := range j.Layers {
			var joined int64
			for i, r := range ranks {
				joined = max(joined, buckets[i][bucket].ready, r.free[commStream])
			}
			for i, r := range ranks {
				start := max(buckets[i][bucket].ready, r.free[commStream])
				r.run(buckets[i][bucket], "kernel", allReduce, commStream, joined+r.about(1400*microsecond)-start,
					`,"Collective name":"allreduce","Process Group Name":"0"`)
			}
		}
		for _, r := range ranks {
			r.endStep(step + 1)
		}
	}
	traces := make([][]byte, j.Ranks)
	for i, r := range ranks {
		traces[i] = append(bytes.TrimSuffix(r.text.Bytes(), []byte(",\n")), "\n]}\n"...)
	}
	return traces
}

// Write writes the job's traces into dir, as rank0.pt.trace.json.gz and so on.
func (j Job) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for i, text := range j.Traces() {
		if err := writeGzip(filepath.Join(dir, fmt.Sprintf("rank%d.pt.trace.json.gz", i)), text); err != nil {
			return err
		}
	}
	return nil
}

func writeGzip(path string, data []byte) error {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(data); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// Example is the job of examples/pytorch/synthetic-gpu and of examples/nsight/synthetic.
var Example = Job{Seed: 1, Ranks: 4, Steps: 4, Layers: 4, SlowRank: 2}
