package model

import (
	"cmp"
	"fmt"
	"slices"
)

// attention is the block of grouped-query attention with a KV cache.
type attention struct {
	in layerRule // The layers that have it. Nil for all.

	fused        bool // The checkpoint has one matrix for queries, keys and values.
	headNorms    bool // Queries and keys are normalized head by head.
	qkvBias      bool // Queries, keys and values always have a bias.
	optionalBias bool // All four projections have one if the config says attention_bias.
	sinks        bool // Each query head has a learned logit for no token.
	outputGate   bool // The query projection also gives a gate, if the config says attn_output_gate.
	outputNorm   bool // The output is normalized before the residual is added.

	rotaryShare float64 // The part of a head that is rotated, if the config does not say and it is not all.

	slides       layerRule // The layers with a sliding window, unless layer_types says. Nil if the family has none.
	windowSwitch bool      // Windows count only if the config says use_sliding_window.
}

// rowWithScale is the width of one cached vector. An int8 vector has a scale of 4 bytes, as in Ferrum.
const rowWithScale = `"%s + if(kv_type == int8, 4, 0)"`

func (a attention) addTo(m *Model) {
	s := m.newSection("attention", a.in)
	if s == nil {
		return
	}
	c := m.config
	heads := c.size("num_attention_heads")
	kvHeads := c.sizeOr("num_key_value_heads", heads)
	if heads%kvHeads != 0 {
		c.fail("num_key_value_heads is %d, which does not divide the %d of num_attention_heads", kvHeads, heads)
	}
	m.splitHeads(split{variable: "heads", noun: "attention heads", heads: heads})
	m.splitHeads(split{variable: "kv_heads", noun: "KV heads", heads: kvHeads, replicates: true})
	dim := m.define("dim", c.sizeOr("head_dim", c.size("hidden_size")/heads))
	if dim == 0 {
		c.fail("hidden_size is less than num_attention_heads, which leaves a head no width")
	}
	m.share("queries", "rank_heads * dim")
	m.share("keys", "rank_kv_heads * dim")

	a.outputGate = a.outputGate && c.flag("attn_output_gate")
	hasBias := a.optionalBias && c.flag("attention_bias")
	weights := a.addWeights(s, hasBias)
	sliding := a.slidingLayers(s)
	tokens := choose(sliding, "min(context, window)", "context")

	// Ferrum's operations each take one type of cache, so the var kv_type chooses among several nodes.
	isFerrums := a.headNorms && !hasBias && !a.outputNorm
	width := "dim"
	if !isFerrums {
		width = fmt.Sprintf(rowWithScale, width)
	}
	cache := s.state("kv", state{Tensor: tensor("2, rank_kv_heads, "+width, "element_type: kv_type"), Tokens: tokens})
	ours := ourAttention(cache, weights, "queries", "keys")
	ferrums := node{Name: ours.Name, Output: ours.Output, When: "kv_type == f16", Inputs: slices.Concat([]string{layerInput}, weights, []string{cache})}
	ferrums.Attributes = []string{
		"maximum_context_tokens: context", "layer_index: i", "causal: true", "epsilon: " + m.epsilon,
		"rope_theta: " + rational(c.setting("rope_theta", 10000)),
		fmt.Sprint("rope_dim: ", max(1, uint64(float64(dim)*c.setting("partial_rotary_factor", cmp.Or(a.rotaryShare, 1))))),
	}
	switch {
	case isFerrums:
		ferrums.Operation, ferrums.Anchor = "causal_paged_attention", "attention"
		ferrums.Attributes = append(ferrums.Attributes, "query_heads: rank_heads", "rope_interleaved: false", fmt.Sprint("output_gate: ", a.outputGate))
		int8Cache := ferrums
		int8Cache.When, int8Cache.Operation, int8Cache.Attributes = "kv_type == int8", "causal_paged_attention.int8-kv", nil
		scales := s.state("kv_scales", state{When: int8Cache.When, Tensor: tensor("2, rank_kv_heads", asF32), Tokens: tokens})
		int8Cache.Inputs = append(slices.Clone(ferrums.Inputs), scales)
		ours.When = "kv_type != f16 && kv_type != int8"
		s.Nodes = []node{ferrums, int8Cache, ours}
	case a.sinks && hasBias:
		ferrums.Operation = "gpt_oss.causal_paged_attention"
		ferrums.Attributes = append(ferrums.Attributes,
			"sliding_window_tokens: "+inFlow(choose(sliding, fmt.Sprint(m.window), "0")),
			"yarn_factor: "+rational(c.setting("factor", 32)), "yarn_truncate: false",
			fmt.Sprint("yarn_original_context_tokens: ", uint64(c.setting("original_max_position_embeddings", 4096))),
			"yarn_beta_fast: "+rational(c.setting("beta_fast", 32)), "yarn_beta_slow: "+rational(c.setting("beta_slow", 1)))
		ours.When = "kv_type != f16"
		s.Nodes = []node{ferrums, ours}
	default:
		s.Nodes = []node{ours}
	}
}

// addWeights returns the ids in the order of Ferrum's operations.
func (a attention) addWeights(s *section, hasBias bool) []string {
	queries := "queries"
	if a.outputGate {
		queries = "2 * queries"
	}
	weights := []string{s.weight("input_norm", "hidden")}
	if a.fused {
		weights = append(weights, s.matrix("qkv", queries+" + 2 * keys, hidden", "self_attn.qkv_proj"))
	} else {
		weights = append(weights,
			s.matrix("q", queries+", hidden", "self_attn.q_proj"),
			s.matrix("k", "keys, hidden", "self_attn.k_proj"),
			s.matrix("v", "keys, hidden", "self_attn.v_proj"))
	}
	weights = append(weights, s.matrix("o", "hidden, queries", "self_attn.o_proj"))
	if a.headNorms {
		weights = append(weights, s.weight("q_norm", "dim"), s.weight("k_norm", "dim"))
	}
	if hasBias || a.qkvBias {
		weights = append(weights, s.weight("q_bias", queries), s.weight("k_bias", "keys"), s.weight("v_bias", "keys"))
	}
	if hasBias {
		weights = append(weights, s.weight("o_bias", "hidden"))
	}
	if a.sinks {
		weights = append(weights, s.weight("sinks", "rank_heads"))
	}
	if a.outputNorm {
		weights = append(weights, s.weight("attention_output_norm", "hidden"))
	}
	return weights
}

// slidingLayers returns the condition under which a layer has a sliding window, and notes the window's size in the model.
func (a attention) slidingLayers(s *section) string {
	m, c := s.model, s.model.config
	if a.slides == nil || a.windowSwitch && !c.flag("use_sliding_window") {
		return never
	}
	window := c.sizeOr("sliding_window", 0)
	if window == 0 || m.context > 0 && window >= m.context {
		return never
	}
	slides := a.slides
	if c.has("layer_types") {
		slides = func(c *config, layer uint64) bool { return layerType(c, layer, "sliding_attention") }
	}
	when := condition(m.layersWhere(slides, s.layers), s.layers)
	if when != never {
		m.window = window
	}
	return when
}

// ourAttention returns the node for attention that Ferrum has no operation for.
func ourAttention(cache string, weights []string, queryFeatures, kvFeatures string) node {
	return node{
		Name: "attention", Operation: "veloq.attention", Inputs: append([]string{layerInput, cache}, weights...), Output: attentionOutput,
		Attributes: []string{"query_features: " + queryFeatures, "kv_features: " + kvFeatures, "maximum_context_tokens: context"},
	}
}

// latentAttention is DeepSeek's block. It caches one compressed vector for all heads, which no device can divide.
type latentAttention struct{}

func (latentAttention) addTo(m *Model) {
	s, c := m.newSection("attention", nil), m.config
	m.splitHeads(split{variable: "heads", noun: "attention heads", heads: c.size("num_attention_heads")})
	m.size("kv_latent", "kv_lora_rank")
	m.size("nope_dim", "qk_nope_head_dim")
	m.size("rope_dim", "qk_rope_head_dim")
	m.size("value_dim", "v_head_dim")
	m.share("queries", "rank_heads * (nope_dim + rope_dim)")

	const cached = "kv_latent + rope_dim"
	weights := []string{s.weight("input_norm", "hidden")}
	queryLatent := c.sizeOr("q_lora_rank", 0)
	if queryLatent > 0 {
		m.define("q_latent", queryLatent)
		weights = append(weights,
			s.matrix("q_a", "q_latent, hidden", "self_attn.q_a_proj"),
			s.weight("q_a_norm", "q_latent"),
			s.matrix("q_b", "queries, q_latent", "self_attn.q_b_proj"))
	} else {
		weights = append(weights, s.matrix("q", "queries, hidden", "self_attn.q_proj"))
	}
	weights = append(weights,
		s.matrix("kv_a", cached+", hidden", "self_attn.kv_a_proj_with_mqa"),
		s.weight("kv_a_norm", "kv_latent"),
		s.matrix("kv_b", "rank_heads * (nope_dim + value_dim), kv_latent", "self_attn.kv_b_proj"),
		s.matrix("o", "hidden, rank_heads * value_dim", "self_attn.o_proj"))
	if c.flag("attention_bias") {
		weights = append(weights, s.weight("kv_a_bias", cached), s.weight("o_bias", "hidden"))
		if queryLatent > 0 {
			weights = append(weights, s.weight("q_a_bias", "q_latent"))
		}
	}
	cache := s.state("kv", state{Tensor: tensor("1, 1, "+fmt.Sprintf(rowWithScale, cached), "element_type: kv_type"), Tokens: "context"})
	s.Nodes = []node{ourAttention(cache, weights, "queries", cached)}
}
