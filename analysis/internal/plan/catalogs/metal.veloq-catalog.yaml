# builtin:metal has the Metal providers of Ferrum 0.18.4. The manifest that includes it gives the device's memory.
# Plans use the text inside the program, so editing a copy of this file changes nothing.
#
# Their quantized formats are those of GGUF files, which are not listed here.
veloq: 1
include: [builtin:operations]

device:
  id: device.metal.0
  dynamic_storage_profiles: [contiguous, {paged: 64KiB}]

providers:
  operation.token_embedding: [{provider_id: provider.metal.token_embedding.f16}]
  operation.rms_norm: [{provider_id: provider.metal.rms_norm.f16}]
  operation.residual_add: [{provider_id: provider.metal.residual_add.f16}]
  operation.last_token_dense_linear: [{provider_id: provider.metal.last_token_dense_linear.f16.native}]

  # The size of Metal's page tables comes from the device, so attention is given the workspaces that it has on CUDA.
  operation.causal_paged_attention:
    - provider_id: provider.metal.causal_paged_attention.f16.native
      resource_estimator_id: estimator.causal_paged_attention
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}]
  operation.causal_paged_attention.int8-kv:
    - provider_id: provider.metal.causal_paged_attention.f16.int8-kv.native
      resource_estimator_id: estimator.causal_paged_attention.int8-kv
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}, {role: input, ordinal: 9, storage: [{paged: 64KiB}]}]

  operation.gated_delta_recurrent_attention: [{provider_id: provider.metal.gated_delta_recurrent_attention.f16.native}]
  operation.dense_swiglu: [{provider_id: provider.metal.dense_swiglu.f16.native, resource_estimator_id: estimator.gated_mlp}]
  operation.routed_swiglu_moe: [{provider_id: provider.metal.routed_swiglu_moe.f16.q4k_q6k}]
  operation.routed_shared_swiglu_moe: [{provider_id: provider.metal.routed_shared_swiglu_moe.f16.q4k}]

estimators:
  provider.metal.last_token_dense_linear.f16.native:
    scratch: {affine: {fixed_bytes: 15, bytes_per_sequence: 2 * (hidden_size + out_features)}}

  provider.metal.gated_delta_recurrent_attention.f16.native:
    scratch:
      affine:
        fixed_bytes: align(2 * qkv_features * conv_state_width, 16)
        bytes_per_token: >-
          align(2 * hidden_size, 16) + align(2 * qkvzba_features, 16) + align(2 * value_features, 16)
          + 2 * align(4 * value_features, 16) + 2 * align(4 * key_heads * key_head_dim, 16) + 2 * align(4 * value_heads, 16)

  provider.metal.routed_swiglu_moe.f16.q4k_q6k:
    let: &experts
      routed: 2 * expert_count + experts_per_token * (8 + 2 * routed_intermediate_size + 2 * hidden_size)
    scratch: {affine: {fixed_bytes: 96, bytes_per_token: routed}}

  provider.metal.routed_shared_swiglu_moe.f16.q4k:
    let: *experts
    scratch: {affine: {fixed_bytes: 160, bytes_per_token: routed + 2 + 6 * shared_intermediate_size + 2 * hidden_size}}
