# A dense decoder with the dimensions of Qwen3-0.6B, planned for one CUDA device.
# Try maximum_active_sequences: 32, or prefer provider.example.causal_paged_attention.f16.page4k for attention.
veloq: 1

vars: {layers: 28, hidden: 1024, ffn: 3072, vocab: 151936, heads: 16, kv_heads: 8, dim: 128, context: 8192}

catalog:
  include: [cuda.veloq-catalog.yaml]
  # Ids containing ".example." are made up for this file; Ferrum does not ship them.
  providers:
    operation.dense_swiglu:
      - provider_id: provider.example.dense_swiglu.f16.fused
        capabilities: [capability.operation.dense_swiglu.f16, capability.example.fused_swiglu]
    operation.causal_paged_attention:
      - provider_id: provider.example.causal_paged_attention.f16.page4k
        dynamic_storage_bindings: [{role: input, ordinal: 8, storage: [{paged: 4KiB}]}]
  estimators:
    provider.example.dense_swiglu.f16.fused:
      scratch: {tokens: {bytes_per_token: 2 * intermediate_size}}
    provider.example.causal_paged_attention.f16.page4k:
      scratch: {tokens: {bytes_per_token: 8 * hidden_size}}
      binding: {actual_sequences: {bytes_per_sequence: 4KiB}}

policy:
  memory: {reserve_bytes: 1GiB, maximum_active_sequences: 16}
  admission: {maximum_scheduled_tokens: 2048}
  execution_determinism: bitwise_same_runtime_with_replay

program:
  family_id: family.example.dense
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
          inputs: [value.hidden.$(i), weight.$(i).input_norm, weight.$(i).q, weight.$(i).k, weight.$(i).v,
                   weight.$(i).o, weight.$(i).q_norm, weight.$(i).k_norm, state.$(i).kv]
          outputs: [value.$(i).attention]
          attributes: {query_heads: heads, rope_dim: dim, maximum_context_tokens: context, layer_index: i,
                       rope_theta: 1000000, epsilon: 1e-6, rope_interleaved: false, output_gate: false, causal: true}
        - id: node.layer.$(i).post_attention_norm
          operation_id: operation.rms_norm
          inputs: [value.$(i).attention, weight.$(i).post_norm]
          outputs: [value.$(i).normalized]
          attributes: {epsilon: 1e-6}
        - id: node.layer.$(i).feed_forward
          operation_id: operation.dense_swiglu
          required_capabilities: [capability.example.fused_swiglu]  # rejects the cuBLAS provider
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
          attributes: {epsilon: 1e-6}
        - id: node.logits
          operation_id: operation.last_token_dense_linear
          inputs: [value.final_hidden, weight.embedding]  # tied with the embedding table
          outputs: [value.output.logits]
