# builtin:cuda has the CUDA providers of Ferrum 0.18.4. The manifest that includes it gives the device's memory.
# Plans use the text inside the program, so editing a copy of this file changes nothing.
#
# The formats are those of the checkpoint. Ferrum repacks FP8 and MXFP4 for its kernels, which is not modelled.
veloq: 1
include: [builtin:operations]

device:
  id: device.cuda.0
  dynamic_storage_profiles: [contiguous, {paged: 64KiB}]

providers:
  operation.token_embedding: [{provider_id: provider.cuda.token_embedding.f16}]
  operation.rms_norm: [{provider_id: provider.cuda.rms_norm.f16}]
  operation.residual_add: [{provider_id: provider.cuda.residual_add.f16}]
  operation.last_token_dense_linear: [{provider_id: provider.cuda.last_token_dense_linear.f16.cublas}]

  operation.causal_paged_attention:
    - provider_id: provider.cuda.causal_paged_attention.f16
      <<: &gptq_or_fp8
        accepted_weight_formats: [weight-format.safetensors.gptq-marlin-int4, weight-format.safetensors.fp8-e4m3-block-grid-inverse-scale]
        accepted_quantization_formats: [quantization.marlin.gptq-int4-symmetric, quantization.safetensors.fp8-e4m3-block-grid-inverse-scale]
      resource_estimator_id: estimator.causal_paged_attention
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}]

  operation.causal_paged_attention.int8-kv:
    - provider_id: provider.cuda.causal_paged_attention.f16.int8-kv
      <<: *gptq_or_fp8
      resource_estimator_id: estimator.causal_paged_attention.int8-kv
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}, {role: input, ordinal: 9, storage: [{paged: 64KiB}]}]

  operation.gpt_oss.causal_paged_attention:
    - provider_id: provider.cuda.gpt_oss.causal_paged_attention.f16
      resource_estimator_id: estimator.gpt_oss.causal_paged_attention
      dynamic_storage_bindings: [{role: input, ordinal: 11, storage: [{paged: 64KiB}]}]

  operation.gated_delta_recurrent_attention:
    - provider_id: provider.cuda.gated_delta_recurrent_attention.f16
      <<: &fp8
        accepted_weight_formats: [weight-format.safetensors.fp8-e4m3-block-grid-inverse-scale]
        accepted_quantization_formats: [quantization.safetensors.fp8-e4m3-block-grid-inverse-scale]
      resource_estimator_id: estimator.gated_delta_recurrent_attention

  operation.dense_swiglu:
    - {provider_id: provider.cuda.dense_swiglu.f16.cublas, <<: *fp8, resource_estimator_id: estimator.gated_mlp}

  operation.dense_geglu_tanh:
    - {provider_id: provider.cuda.dense_geglu_tanh.f16.cublas, resource_estimator_id: estimator.gated_mlp}

  operation.routed_swiglu_moe:
    - provider_id: provider.cuda.routed_swiglu_moe.f16.gptq_marlin
      <<: &gptq
        accepted_weight_formats: [weight-format.safetensors.gptq-marlin-int4]
        accepted_quantization_formats: [quantization.marlin.gptq-int4-symmetric]
      resource_estimator_id: estimator.routed_swiglu_moe

  operation.routed_shared_swiglu_moe:
    - {provider_id: provider.cuda.routed_shared_swiglu_moe.f16.gptq_marlin, <<: *gptq, resource_estimator_id: estimator.routed_shared_swiglu_moe}
    - {provider_id: provider.cuda.routed_shared_swiglu_moe.f16.marlin-fp8-w8a16, <<: *fp8, resource_estimator_id: estimator.routed_shared_swiglu_moe}

  operation.gpt_oss.routed_clamped_swiglu_moe:
    - provider_id: provider.cuda.gpt_oss.routed_clamped_swiglu_moe.mxfp4_bf16
      accepted_weight_formats: [weight-format.safetensors.gpt-oss-mxfp4-source]
      accepted_quantization_formats: [quantization.safetensors.mxfp4-e2m1-e8m0-group32-lsb-even]
      resource_estimator_id: estimator.gpt_oss.routed_clamped_swiglu_moe
