# builtin:operations has the operations that the manifests of `veloq-lsp init` use. builtin:cuda and builtin:metal include it.
# Plans use the text inside the program, so editing a copy of this file changes nothing.
#
# An id with ".veloq." in it is ours. Every other operation is that of Ferrum 0.18.4, with the same fingerprint.
veloq: 1

vars:
  multiprocessors: 192  # Of a large CUDA device. Each adds 64 KiB to the scratch of a layer of experts.

operations:
  operation.token_embedding:
    version: "1.1"
    inputs: [{dimensions: [tokens], element_types: [u32]}, [vocab_size, hidden_size]]
    outputs: [[tokens, hidden_size]]
    attributes: {hidden_size: unsigned, vocab_size: unsigned}
    resources: {scratch: optional}
    provider: {minimum_version: "1.0", required_capabilities: [capability.operation.token_embedding.f16]}

  operation.rms_norm:
    inputs: [[tokens, hidden_size], [hidden_size]]
    outputs: [[tokens, hidden_size]]
    attributes:
      hidden_size: unsigned
      epsilon: &epsilon {value_kind: rational, constraint: {rational_range: {minimum: 1e-12, maximum: 1}}}
    oracle: &close {relative_tolerance: {tolerance: 1/1000}}
    provider: {required_capabilities: [capability.operation.rms_norm.f16]}

  operation.residual_add:
    inputs: [[tokens, hidden_size], [tokens, hidden_size]]
    outputs: &in_place [{dimensions: [tokens, hidden_size], alias: {may_alias: {tensor_index: 0}}}]
    attributes: {hidden_size: unsigned}
    oracle: *close
    provider: {required_capabilities: [capability.operation.residual_add.f16]}

  operation.last_token_dense_linear:
    version: "1.1"
    inputs: [[tokens, hidden_size], [out_features, hidden_size]]
    outputs: [[1, out_features]]
    attributes: {hidden_size: unsigned, out_features: unsigned}
    resources: {scratch: optional}
    oracle: *close
    provider: {required_capabilities: [capability.operation.last_token_dense_linear.f16]}

  # Every kind of attention includes the input norm, the projections and the residual.
  operation.causal_paged_attention:
    version: "2.0"
    inputs:
      - [tokens, hidden_size]
      - [hidden_size]
      - [query_projection_features, hidden_size]
      - [kv_features, hidden_size]
      - [kv_features, hidden_size]
      - [hidden_size, query_features]
      - [head_dim]
      - [head_dim]
      - {dimensions: [2, key_value_heads, head_dim], access: read_write}
    outputs: *in_place
    attributes: &attention_attributes
      hidden_size: unsigned
      query_heads: unsigned
      key_value_heads: unsigned
      head_dim: unsigned
      query_features: unsigned
      query_projection_features: unsigned
      kv_features: unsigned
      rope_dim: unsigned
      maximum_context_tokens: unsigned
      layer_index: &from_zero {value_kind: unsigned, constraint: {unsigned_range: {minimum: 0, maximum: 4294967295}}}
      rope_theta: &positive {value_kind: rational, constraint: {rational_range: {minimum: 1/18446744073709551615, maximum: 9223372036854775807}}}
      epsilon: *epsilon
      rope_interleaved: bool
      output_gate: bool
      causal: &always {value_kind: bool, constraint: {bool_equals: true}}
    resources: {scratch: required, binding: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.causal_paged_attention.f16]}

  operation.causal_paged_attention.int8-kv:
    inputs:
      - [tokens, hidden_size]
      - [hidden_size]
      - [query_projection_features, hidden_size]
      - [kv_features, hidden_size]
      - [kv_features, hidden_size]
      - [hidden_size, query_features]
      - [head_dim]
      - [head_dim]
      - {dimensions: [2, key_value_heads, head_dim], element_types: [i8], access: read_write}
      - {dimensions: [2, key_value_heads], element_types: [f32], access: read_write}
    outputs: *in_place
    attributes: *attention_attributes
    resources: {scratch: required, binding: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.causal_paged_attention.f16.int8-kv]}

  operation.gpt_oss.causal_paged_attention:
    inputs:
      - [tokens, hidden_size]
      - [hidden_size]
      - [query_features, hidden_size]
      - [kv_features, hidden_size]
      - [kv_features, hidden_size]
      - [hidden_size, query_features]
      - [query_features]
      - [kv_features]
      - [kv_features]
      - [hidden_size]
      - [query_heads]
      - {dimensions: [2, kv_heads, head_dim], access: read_write}
    outputs: *in_place
    attributes:
      hidden_size: unsigned
      query_heads: unsigned
      kv_heads: unsigned
      head_dim: unsigned
      query_features: unsigned
      kv_features: unsigned
      rope_dim: unsigned
      maximum_context_tokens: unsigned
      rope_theta: *positive
      yarn_factor: *positive
      yarn_original_context_tokens: unsigned
      yarn_beta_fast: *positive
      yarn_beta_slow: *positive
      yarn_truncate: {value_kind: bool, constraint: {bool_equals: false}}
      sliding_window_tokens: *from_zero
      causal: *always
      epsilon: *epsilon
      layer_index: *from_zero
    resources: {scratch: required, binding: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.gpt_oss.causal_paged_attention.f16]}

  operation.gated_delta_recurrent_attention:
    version: "6.0"
    inputs:
      - [tokens, hidden_size]
      - [hidden_size]
      - [qkvzba_features, hidden_size]
      - [qkv_features, conv_kernel]
      - {dimensions: [value_heads], element_types: [f32]}
      - {dimensions: [value_heads], element_types: [f32]}
      - {dimensions: [value_head_dim], element_types: [f32]}
      - [hidden_size, value_features]
      - {dimensions: [qkv_features, conv_state_width], access: read_write}
      - {dimensions: [value_heads, value_head_dim, key_head_dim], element_types: [f32], access: read_write}
    outputs: *in_place
    attributes:
      hidden_size: unsigned
      key_heads: unsigned
      value_heads: unsigned
      key_head_dim: unsigned
      value_head_dim: unsigned
      qkv_features: unsigned
      value_features: unsigned
      qkvz_features: unsigned
      ba_features: unsigned
      qkvzba_features: unsigned
      conv_kernel: unsigned
      conv_state_width: unsigned
      epsilon: *epsilon
      layer_index: *from_zero
      decay_parameterization: {value_kind: text, constraint: {text_choices: {values: [log_rate, negative_rate]}}}
      value_head_mapping: {value_kind: text, constraint: {text_choices: {values: [grouped_by_key_head, interleaved_by_key_head]}}}
    resources: {scratch: required, binding: optional}
    oracle: *close
    provider: {required_capabilities: [capability.operation.gated_delta_recurrent_attention.f16]}

  operation.dense_swiglu:
    inputs: [[tokens, hidden_size], [2, intermediate_size, hidden_size], [hidden_size, intermediate_size]]
    outputs: [[tokens, hidden_size]]
    attributes: {hidden_size: unsigned, intermediate_size: unsigned}
    resources: {scratch: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.dense_swiglu.f16]}

  operation.dense_geglu_tanh:
    inputs: [[tokens, hidden_size], [intermediate_size, hidden_size], [intermediate_size, hidden_size], [hidden_size, intermediate_size]]
    outputs: [[tokens, hidden_size]]
    attributes: {hidden_size: unsigned, intermediate_size: unsigned}
    resources: {scratch: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.dense_geglu_tanh.f16]}

  operation.routed_swiglu_moe:
    inputs:
      - [tokens, hidden_size]
      - [expert_count, hidden_size]
      - [expert_count, 2, routed_intermediate_size, hidden_size]
      - [expert_count, hidden_size, routed_intermediate_size]
    outputs: [[tokens, hidden_size]]
    attributes: {hidden_size: unsigned, expert_count: unsigned, experts_per_token: unsigned, routed_intermediate_size: unsigned, normalize_topk: bool}
    resources: {scratch: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.routed_swiglu_moe.f16]}

  operation.routed_shared_swiglu_moe:
    inputs:
      - [tokens, hidden_size]
      - [expert_count, hidden_size]
      - [expert_count, 2, routed_intermediate_size, hidden_size]
      - [expert_count, hidden_size, routed_intermediate_size]
      - [1, hidden_size]
      - [2, shared_intermediate_size, hidden_size]
      - [hidden_size, shared_intermediate_size]
    outputs: [[tokens, hidden_size]]
    attributes:
      hidden_size: unsigned
      expert_count: unsigned
      experts_per_token: unsigned
      routed_intermediate_size: unsigned
      shared_intermediate_size: unsigned
      normalize_topk: bool
    resources: {scratch: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.routed_shared_swiglu_moe.f16]}

  operation.gpt_oss.routed_clamped_swiglu_moe:
    inputs:
      - [tokens, hidden_size]
      - {dimensions: [expert_count, hidden_size], element_types: [bf16]}
      - {dimensions: [expert_count], element_types: [bf16]}
      - {dimensions: [expert_count, gate_up_features, hidden_size], element_types: [bf16]}
      - {dimensions: [expert_count, gate_up_features], element_types: [bf16]}
      - {dimensions: [expert_count, hidden_size, intermediate_size], element_types: [bf16]}
      - {dimensions: [expert_count, hidden_size], element_types: [bf16]}
    outputs: [[tokens, hidden_size]]
    attributes:
      hidden_size: unsigned
      expert_count: unsigned
      experts_per_token: unsigned
      intermediate_size: unsigned
      gate_up_features: unsigned
      normalize_topk: *always
      swiglu_limit: {value_kind: rational, constraint: {rational_range: {minimum: 7, maximum: 7}}}
      gate_up_interleaved: *always
      down_bias_before_route_reduction: *always
    resources: {scratch: required}
    oracle: *close
    provider: {required_capabilities: [capability.operation.gpt_oss.routed_clamped_swiglu_moe.mxfp4_bf16]}

  # Ours stand for what Ferrum has no operation for. They model memory alone, so they take weights of any shape.
  operation.veloq.attention:
    inputs:
      - [tokens, hidden_size]
      - {dimensions: [cache_parts, cache_heads, cache_width], element_types: [f16, bf16, f32, i8, fp8], access: read_write}
    extra_weights: true
    outputs: *in_place
    attributes: {query_features: unsigned, kv_features: unsigned, maximum_context_tokens: unsigned}
    resources: {scratch: required, binding: required}

  operation.veloq.dense_swiglu:
    inputs: [[tokens, hidden_size]]
    extra_weights: true
    outputs: [[tokens, hidden_size]]
    attributes: {intermediate_size: unsigned}
    resources: {scratch: required}

  operation.veloq.routed_shared_swiglu_moe:
    inputs: [[tokens, hidden_size]]
    extra_weights: true
    outputs: [[tokens, hidden_size]]
    attributes: {expert_count: unsigned, experts_per_token: unsigned, routed_intermediate_size: unsigned, shared_intermediate_size: unsigned}
    resources: {scratch: required}

# Our providers read every format. Their ids sort after Ferrum's, so one is selected only where Ferrum has none for the weights.
providers:
  operation.last_token_dense_linear:
    - provider_id: provider.veloq.last_token_dense_linear
      <<: &any_format
        accepted_weight_formats:
          - weight-format.safetensors.dense
          - weight-format.safetensors.gptq-marlin-int4
          - weight-format.safetensors.fp8-e4m3-block-grid-inverse-scale
          - weight-format.safetensors.gpt-oss-mxfp4-source
          - weight-format.veloq.awq
          - weight-format.veloq.gptq
          - weight-format.veloq.fp8
        accepted_quantization_formats:
          - quantization.marlin.gptq-int4-symmetric
          - quantization.safetensors.fp8-e4m3-block-grid-inverse-scale
          - quantization.safetensors.mxfp4-e2m1-e8m0-group32-lsb-even
          - quantization.veloq.awq
          - quantization.veloq.gptq
          - quantization.veloq.fp8
  operation.causal_paged_attention:
    - provider_id: provider.veloq.causal_paged_attention
      <<: *any_format
      resource_estimator_id: estimator.causal_paged_attention
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}]
  operation.causal_paged_attention.int8-kv:
    - provider_id: provider.veloq.causal_paged_attention.int8-kv
      <<: *any_format
      resource_estimator_id: estimator.causal_paged_attention.int8-kv
      dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}, {role: input, ordinal: 9, storage: [{paged: 64KiB}]}]
  operation.gpt_oss.causal_paged_attention:
    - provider_id: provider.veloq.gpt_oss.causal_paged_attention
      <<: *any_format
      resource_estimator_id: estimator.gpt_oss.causal_paged_attention
      dynamic_storage_bindings: [{role: input, ordinal: 11, storage: [{paged: 64KiB}]}]
  operation.gated_delta_recurrent_attention:
    - {provider_id: provider.veloq.gated_delta_recurrent_attention, <<: *any_format, resource_estimator_id: estimator.gated_delta_recurrent_attention}
  operation.dense_swiglu:
    - {provider_id: provider.veloq.dense_swiglu, <<: *any_format, resource_estimator_id: estimator.gated_mlp}
  operation.dense_geglu_tanh:
    - {provider_id: provider.veloq.dense_geglu_tanh, <<: *any_format, resource_estimator_id: estimator.gated_mlp}
  operation.routed_swiglu_moe:
    - {provider_id: provider.veloq.routed_swiglu_moe, <<: *any_format, resource_estimator_id: estimator.routed_swiglu_moe}
  operation.routed_shared_swiglu_moe:
    - {provider_id: provider.veloq.routed_shared_swiglu_moe, <<: *any_format, resource_estimator_id: estimator.routed_shared_swiglu_moe}
  operation.gpt_oss.routed_clamped_swiglu_moe:
    - {provider_id: provider.veloq.gpt_oss.routed_clamped_swiglu_moe, <<: *any_format, resource_estimator_id: estimator.gpt_oss.routed_clamped_swiglu_moe}
  operation.veloq.attention:
    - provider_id: provider.veloq.attention
      <<: *any_format
      dynamic_storage_bindings: [{role: input, ordinal: 1, storage: [{paged: 64KiB}]}]
  operation.veloq.dense_swiglu:
    - {provider_id: provider.veloq.dense_swiglu.any_weights, <<: *any_format, resource_estimator_id: estimator.gated_mlp}
  operation.veloq.routed_shared_swiglu_moe:
    - {provider_id: provider.veloq.routed_shared_swiglu_moe.any_weights, <<: *any_format, resource_estimator_id: estimator.routed_shared_swiglu_moe}

# These are the workspaces of Ferrum's CUDA providers, which ours are taken to need too.
estimators:
  estimator.causal_paged_attention:  # For a build with the feature vllm-paged-attn-v2.
    require: &attention_shapes
      - query_features == query_heads * head_dim
      - kv_features == key_value_heads * head_dim
      - query_projection_features == query_features * if(output_gate, 2, 1)
      - query_heads % key_value_heads == 0
      - rope_dim <= head_dim
    let:
      blocked: head_dim % 8 == 0 && 64KiB % (64 * kv_features) == 0
      rows: query_heads * ceil_div(maximum_context_tokens, 512)
      pages: if(blocked, ceil_div(maximum_context_tokens, 16), ceil_div(4 * kv_features * maximum_context_tokens, 64KiB))
    scratch:
      affine:
        fixed_bytes: if(blocked && (head_dim == 128 || head_dim == 256), 2 * align(4 * rows, 16) + align(2 * rows * head_dim, 16) + 16, 0)
        bytes_per_token: &attention_row >-
          2 * align(2 * hidden_size, 16) + align(2 * query_projection_features, 16)
          + 2 * align(2 * kv_features, 16) + 2 * align(2 * query_features, 16)
    binding: &page_table
      actual_sequences:
        bytes_per_sequence: 24 + align(8 * pages, 16)

  estimator.causal_paged_attention.int8-kv:
    require: *attention_shapes
    let:
      pages: ceil_div(2 * kv_features * maximum_context_tokens, 64KiB) + ceil_div(8 * key_value_heads * maximum_context_tokens, 64KiB)
    scratch: {tokens: {bytes_per_token: *attention_row}}
    binding: *page_table

  estimator.gpt_oss.causal_paged_attention: &plain_attention
    scratch:
      tokens:
        bytes_per_token: 2 * align(2 * hidden_size, 16) + 3 * align(2 * query_features, 16) + 2 * align(2 * kv_features, 16)
    binding:
      actual_sequences:
        bytes_per_sequence: 16 + align(8 * ceil_div(4 * kv_features * maximum_context_tokens, 64KiB), 16)

  provider.veloq.attention: *plain_attention

  estimator.gated_delta_recurrent_attention:
    scratch:
      affine:
        fixed_bytes: 16
        bytes_per_sequence: 16 + align(2 * qkv_features * conv_state_width, 16)
        bytes_per_token: >-
          16 + 2 * align(2 * hidden_size, 16) + align(2 * qkvzba_features, 16) + align(2 * value_features, 16)
          + 3 * align(4 * value_features, 16) + 2 * align(4 * key_heads * key_head_dim, 16) + 2 * align(4 * value_heads, 16)
    binding: {actual_sequences: {bytes_per_sequence: 16}}

  estimator.gated_mlp:
    scratch: {tokens: {bytes_per_token: 6 * intermediate_size}}

  estimator.routed_swiglu_moe:
    let: &experts
      tiles: max(2 * routed_intermediate_size, hidden_size) / 64
      fixed: 68 * expert_count + 4 * expert_count * tiles + 64KiB * multiprocessors + 260
      routed: >-
        2 * expert_count + 12 * experts_per_token + 4 * ceil_div(experts_per_token, 16) * (1 + tiles)
        + experts_per_token * (6 * routed_intermediate_size + 2 * hidden_size)
    scratch: {affine: {fixed_bytes: fixed, bytes_per_token: routed}}

  estimator.routed_shared_swiglu_moe:
    let: *experts
    scratch: {affine: {fixed_bytes: fixed, bytes_per_token: routed + 2 + 6 * shared_intermediate_size + 2 * hidden_size}}

  estimator.gpt_oss.routed_clamped_swiglu_moe:
    let:
      routed_intermediate_size: intermediate_size
      <<: *experts
      padding: 2 * experts_per_token * (align(intermediate_size, 128) - intermediate_size)
    scratch: {affine: {fixed_bytes: fixed, bytes_per_token: routed + padding + 2 * hidden_size}}
