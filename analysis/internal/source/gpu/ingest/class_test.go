package ingest

import (
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

func TestClassesOfNames(t *testing.T) {
	for class, names := range map[tables.Class][]string{
		tables.AttentionClass: {
			"void cutlass::device_kernel<flash::enable_sm90_or_later<flash::FlashAttnFwdSm90<cutlass::gemm::collective::Mainloop>>>(Params)",
			"void qk_int_sv_f8_attn_kernel<128u, 64u>(signed char*)", "qk_int8_sv_f8_kernel", "_sage_fwd", "flash_attn_3::fwd", "triton_tem_fused_flex_attention_0",
			"void flashinfer::BatchPrefillWithPagedKVCacheKernel<flashinfer::KernelTraits<128u>>(Params)", "aclnnFlashAttentionScore_FlashAttentionScore",
		},
		tables.ConvClass: {"sm80_xmma_fprop_implicit_gemm_indexed_tf32", "igemm_wrw_gtcx2_nhwc_bf16", "aten::convolution_backward", "aten::conv2d"},
		tables.GemmClass: {
			"bmm_MxE4m3_MxE2m1MxE4m3_Fp32_t128x16x256u2_s3", "ampere_sgemm_32x32_sliced1x4_tn", "Cijk_Alik_Bljk_BBS_BH", "nvjet_tst_64x64", "aten::addmm", "aten::_scaled_mm",
			"void cutlass::Kernel<cutlass_80_tensorop_s1688gemm_256x64_16x4_tn_align1>(Params)", "void cublasLt::splitKreduce_kernel<32, 16>(int)",
			"_matmul_ogs_NNT_bf16xbf16xmxfp4_16x128x256x1_swiglu", "void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u>(float*)", "aclnnMatmul_MatMulV2", "all_gather_matmul_kernel",
		},
		tables.NormClass: {
			"std::enable_if<(((8)>(0)))&&vllm::_typeConvert<c10::BFloat16>::exists, void>::type vllm::fused_add_rms_norm_kernel<c10::BFloat16, 8>(int)",
			"void flashinfer::norm::RMSNormKernel<8u, __nv_bfloat16>(float)", "_ZN5aiter24add_rmsnorm_quant_kernelIDF16b", "triton_per_fused_add_native_layer_norm_3",
		},
		tables.ReduceClass: {
			"void moe::dev::routing::routingIndicesHistogramKernel<moe::dev::routing::routingRenormalize::KernelParams<float>>(Params)",
			"void moe::dev::finalize::finalizeKernelVecLoad<moe::dev::finalize::KernelParams<cutlass::bfloat16_t>>(Params)",
			"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::NormTwoOps<float>>>(R)", "triton_red_fused_all_reduce_sum_1",
		},
		tables.MemoryClass: {
			"void vllm::reshape_and_cache_flash_kernel<__nv_bfloat16>(long const*)", "void store_kvcache<2048l, 4, false, long>(StoreKVCacheParams)",
			"void vllm::concat_and_cache_mla_kernel<half>(int)", "void at::native::elementwise_kernel<128, 4, at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}>(int)",
			"triton_poi_fused__to_copy_1", "fbgemm::split_embedding_codegen_forward", "fsdp::all_gather_copy_in", "SubTensorOpWithScalar1d",
		},
		tables.ElementwiseClass: {
			"void vllm::rotary_embedding_kernel<c10::BFloat16, true>(long const*)", "fused_rope_forward_kernel", "triton_poi_fused_convolution_relu_0", "aten::add_",
			"void tensorrt_llm::kernels::quantize_with_block_size<(flashinfer::Type)0, __nv_bfloat16>(flashinfer::Layout)",
			"void at::native::distribution_elementwise_grid_stride_kernel<float, 4, at::native::normal_kernel<float>>(int)",
		},
		tables.CommClass:  {"void pplx::all_to_all_kernel<4>(int*)", "void flashinfer::trtllm_allreduce_kernel<half>(Params)"},
		tables.OtherClass: {"my_kernel", "void get_property<cutlass::half_t>(gemm::Params)", "convert_message", ""},
	} {
		for _, name := range names {
			if got := classOfName(name); got != class {
				t.Errorf("%s is %s, want %s", name, tables.Classes[got], tables.Classes[class])
			}
		}
	}
}

func TestUserFrames(t *testing.T) {
	for name, want := range map[string]bool{
		"train.py(12): main": true, "models/gpt (old)/block.py(3): forward": true, "/home/me/torch/run.py(1): <module>": true,
		`C:\work\train.py(9): step`: true, "<ipython-input-4-ab12>(2): <module>": true,
		"torch/nn/modules/module.py(1775): _call_impl": false, "contextlib.py(130): __enter__": false, "transformers/trainer.py(9): train": false,
		"/opt/venv/lib/python3.12/site-packages/rare/core.py(5): f": false, `C:\v\Lib\site-packages\rare\core.py(5): f`: false,
		"/tmp/torchinductor_me/ab/cabc.py(80): call": false, "<built-in function sqrt>": false, "<string>(2): __init__": false, "nn.Module: Linear_0": false,
	} {
		if got := isUserFrame(name); got != want {
			t.Errorf("isUserFrame(%q) is %v", name, got)
		}
	}
}
