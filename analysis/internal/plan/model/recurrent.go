package model

// recurrentState is the gated delta block, whose state has one size however long the sequence is.
type recurrentState struct {
	in layerRule // The layers that have it.
}

func (r recurrentState) addTo(m *Model) {
	s, c := m.newSection("linear_attention", r.in), m.config
	if s == nil {
		return
	}
	m.splitHeads(split{variable: "key_heads", noun: "linear key heads", heads: c.size("linear_num_key_heads")})
	m.splitHeads(split{variable: "value_heads", noun: "linear value heads", heads: c.size("linear_num_value_heads")})
	m.size("key_dim", "linear_key_head_dim")
	m.size("value_dim", "linear_value_head_dim")
	m.define("conv_kernel", c.required("linear_conv_kernel_dim", 2))
	m.share("values", "rank_value_heads * value_dim")
	m.share("qkv", "2 * rank_key_heads * key_dim + values")

	inputs := []string{
		layerInput,
		s.weight("input_norm", "hidden"),
		s.fusedMatrix("qkvzba", "qkv + values + 2 * rank_value_heads, hidden",
			part{"linear_attn.in_proj_qkv", "qkv"}, part{"linear_attn.in_proj_z", "values"},
			part{"linear_attn.in_proj_b", "rank_value_heads"}, part{"linear_attn.in_proj_a", "rank_value_heads"}),
		s.weight("conv", "qkv, conv_kernel"),
		s.weight("a_log", "rank_value_heads", asF32),
		s.weight("dt_bias", "rank_value_heads", asF32),
		s.weight("gate_norm", "value_dim", asF32),
		s.matrix("out", "hidden, values", "linear_attn.out_proj"),
		s.state("conv", state{Tensor: tensor("qkv, conv_kernel - 1")}),
		s.state("delta", state{Tensor: tensor("rank_value_heads, value_dim, key_dim", asF32)}),
	}
	s.Nodes = []node{{
		Name: "attention", Operation: "gated_delta_recurrent_attention", Inputs: inputs, Output: attentionOutput,
		Attributes: []string{
			"key_heads: rank_key_heads", "qkvz_features: qkv + values", "ba_features: 2 * rank_value_heads", "layer_index: i",
			"epsilon: " + m.epsilon, "decay_parameterization: log_rate", "value_head_mapping: grouped_by_key_head",
		},
	}}
}
