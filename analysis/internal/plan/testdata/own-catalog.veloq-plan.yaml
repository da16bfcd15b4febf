# A plan for a qwen3 model on one CUDA device. Open it in an editor, or: veloq-lsp run FILE
# Weights and the KV cache are planned as f16, which takes as many bytes as bf16. Every layer keeps its whole context.
veloq: 1

vars:
  context: 8192  # The longest sequence; the model allows 40960.
  layers: 2
  hidden: 1024
  ffn: 3072
  vocab: 151936
  heads: 16
  kv_heads: 8
  dim: 128

policy:
  memory:
    reserve_bytes: 1GiB  # The device's memory is under catalog.device, below.
    maximum_active_sequences: 16
  admission:
    maximum_scheduled_tokens: min(2048, context)

program:
  family_id: family.qwen3
  inputs:
    value.input.token_ids: {dimensions: [context], element_type: u32}
  outputs: [value.output.logits]
  weights:
    weight.embedding: [vocab, hidden]
    weight.final_norm: [hidden]
  blocks:
    - id: block.embedding
      nodes:
        - id: node.embedding
          operation_id: operation.token_embedding
          inputs: [value.input.token_ids, weight.embedding]
          outputs: [value.hidden.0]

    - id: block.layer.$(i)
      repeat: {count: layers, as: i}
      weights:
        weight.$(i).input_norm: [hidden]
        weight.$(i).q: [heads * dim, hidden]
        weight.$(i).k: [kv_heads * dim, hidden]
        weight.$(i).v: [kv_heads * dim, hidden]
        weight.$(i).o: [hidden, heads * dim]
        weight.$(i).q_norm: [dim]
        weight.$(i).k_norm: [dim]
        weight.$(i).post_norm: [hidden]
        weight.$(i).gate_up: [2, ffn, hidden]
        weight.$(i).down: [hidden, ffn]
      states:
        state.$(i).kv:
          tensor: [2, kv_heads, dim]
          capacity_demand: {token_scaled: {maximum_tokens: context}}
      nodes:
        - id: node.layer.$(i).attention
          operation_id: operation.causal_paged_attention
          inputs: [value.hidden.$(i), weight.$(i).input_norm, weight.$(i).q, weight.$(i).k, weight.$(i).v, weight.$(i).o,
                   weight.$(i).q_norm, weight.$(i).k_norm, state.$(i).kv]
          outputs: [value.$(i).attention]
          attributes: {query_heads: heads, rope_dim: dim, maximum_context_tokens: context, layer_index: i,
                       rope_theta: 1000000, epsilon: 1e-06, rope_interleaved: false, output_gate: false, causal: true}
        - id: node.layer.$(i).post_attention_norm
          operation_id: operation.rms_norm
          inputs: [value.$(i).attention, weight.$(i).post_norm]
          outputs: [value.$(i).normalized]
          attributes: {epsilon: 1e-06}
        - id: node.layer.$(i).feed_forward
          operation_id: operation.dense_swiglu
          inputs: [value.$(i).normalized, weight.$(i).gate_up, weight.$(i).down]
          outputs: [value.$(i).mlp]
        - id: node.layer.$(i).residual
          operation_id: operation.residual_add
          inputs: [value.$(i).attention, value.$(i).mlp]
          outputs: [value.hidden.$(i+1)]

    - id: block.head
      nodes:
        - id: node.final_norm
          operation_id: operation.rms_norm
          inputs: [value.hidden.$(layers), weight.final_norm]
          outputs: [value.final_hidden]
          attributes: {epsilon: 1e-06}
        - id: node.logits
          operation_id: operation.last_token_dense_linear
          inputs: [value.final_hidden, weight.embedding]  # Tied with the embedding table.
          outputs: [value.output.logits]

# Ferrum's standard f16 operations and their CUDA providers, as of July 2026 (plan schema 5.0).
catalog:
  device:
    id: device.cuda.0
    total_memory_bytes: 24GiB  # Set this to your device's.
    dynamic_storage_profiles: [contiguous, {paged: 64KiB}]

  operations:
    operation.token_embedding:
      inputs: [{dimensions: [tokens], element_types: [u32]}, [vocab_size, hidden_size]]
      outputs: [[tokens, hidden_size]]
      attributes: {hidden_size: unsigned, vocab_size: unsigned}
      provider: {required_capabilities: [capability.operation.token_embedding.f16]}

    operation.rms_norm:
      inputs: [[tokens, hidden_size], [hidden_size]]
      outputs: [[tokens, hidden_size]]
      attributes:
        hidden_size: unsigned
        epsilon: {value_kind: rational, constraint: {rational_range: {minimum: 1e-12, maximum: 1}}}
      oracle: {relative_tolerance: {tolerance: 1/1000}}
      provider: {required_capabilities: [capability.operation.rms_norm.f16]}

    operation.causal_paged_attention:  # includes the input norm, the projections and the residual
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
      outputs: [{dimensions: [tokens, hidden_size], alias: {may_alias: {tensor_index: 0}}}]
      attributes:
        hidden_size: unsigned
        query_heads: unsigned
        key_value_heads: unsigned
        head_dim: unsigned
        query_features: unsigned
        query_projection_features: unsigned
        kv_features: unsigned
        rope_dim: unsigned
        maximum_context_tokens: unsigned
        layer_index: {value_kind: unsigned, constraint: {unsigned_range: {minimum: 0, maximum: 4294967295}}}
        rope_theta: {value_kind: rational, constraint: {rational_range: {minimum: 1/18446744073709551615, maximum: 9223372036854775807}}}
        epsilon: {value_kind: rational, constraint: {rational_range: {minimum: 1e-12, maximum: 1}}}
        rope_interleaved: bool
        output_gate: bool
        causal: {value_kind: bool, constraint: {bool_equals: true}}
      resources: {scratch: required, binding: required}
      oracle: {relative_tolerance: {tolerance: 1/1000}}
      provider: {required_capabilities: [capability.operation.causal_paged_attention.f16]}

    operation.dense_swiglu:
      inputs: [[tokens, hidden_size], [2, intermediate_size, hidden_size], [hidden_size, intermediate_size]]
      outputs: [[tokens, hidden_size]]
      attributes: {hidden_size: unsigned, intermediate_size: unsigned}
      resources: {scratch: required}
      oracle: {relative_tolerance: {tolerance: 1/1000}}
      provider: {required_capabilities: [capability.operation.dense_swiglu.f16]}

    operation.residual_add:
      inputs: [[tokens, hidden_size], [tokens, hidden_size]]
      outputs: [{dimensions: [tokens, hidden_size], alias: {may_alias: {tensor_index: 0}}}]
      attributes: {hidden_size: unsigned}
      oracle: {relative_tolerance: {tolerance: 1/1000}}
      provider: {required_capabilities: [capability.operation.residual_add.f16]}

    operation.last_token_dense_linear:
      version: "1.1"
      inputs: [[tokens, hidden_size], [out_features, hidden_size]]
      outputs: [[1, out_features]]
      attributes: {hidden_size: unsigned, out_features: unsigned}
      resources: {scratch: optional}
      oracle: {relative_tolerance: {tolerance: 1/1000}}
      provider: {required_capabilities: [capability.operation.last_token_dense_linear.f16]}

  providers:
    operation.token_embedding: [{provider_id: provider.cuda.token_embedding.f16}]
    operation.rms_norm: [{provider_id: provider.cuda.rms_norm.f16}]
    operation.causal_paged_attention:
      - provider_id: provider.cuda.causal_paged_attention.f16
        dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 64KiB}]}]
    operation.dense_swiglu: [{provider_id: provider.cuda.dense_swiglu.f16.cublas}]
    operation.residual_add: [{provider_id: provider.cuda.residual_add.f16}]
    operation.last_token_dense_linear: [{provider_id: provider.cuda.last_token_dense_linear.f16.cublas}]

  estimators:
    provider.cuda.dense_swiglu.f16.cublas:
      scratch: {tokens: {bytes_per_token: 6 * intermediate_size}}

    provider.cuda.causal_paged_attention.f16:  # a build with the vllm-paged-attn-v2 feature
      require:
        - query_features == query_heads * head_dim
        - kv_features == key_value_heads * head_dim
        - query_projection_features == query_features * if(output_gate, 2, 1)
        - query_heads % key_value_heads == 0
        - head_dim <= 256 && rope_dim <= head_dim && rope_dim % 2 == 0
      let:
        blocked: head_dim % 8 == 0 && 64KiB % (64 * kv_features) == 0
        rows: query_heads * ceil_div(maximum_context_tokens, 512)
        entries: if(blocked, ceil_div(maximum_context_tokens, 16), ceil_div(4 * kv_features * maximum_context_tokens, 64KiB))
      scratch:
        affine:
          fixed_bytes: if(blocked && (head_dim == 128 || head_dim == 256), 2 * align(4 * rows, 16) + align(2 * rows * head_dim, 16), 0)
          bytes_per_sequence: 0
          bytes_per_token: >-
            2 * align(2 * hidden_size, 16) + align(2 * query_projection_features, 16)
            + 2 * align(2 * kv_features, 16) + 2 * align(2 * query_features, 16)
      binding:
        actual_sequences:
          bytes_per_sequence: 16 + align(8 * entries, 16)
