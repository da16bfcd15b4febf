package model

import (
	"cmp"
	"fmt"
)

// feedForward completes a section: a norm, the node that compute makes for the norm's output, and the residual.
func (s *section) feedForward(outputNorm bool, compute func(input string) node) {
	n := compute(s.norm("post_attention_norm", attentionOutput))
	n.Name, n.Output = "feed_forward", "value.$(i).mlp"
	s.Nodes = append(s.Nodes, n)
	output := n.Output
	if outputNorm {
		output = s.norm("mlp_output_norm", output)
	}
	s.Nodes = append(s.Nodes, node{Name: "residual", Operation: "residual_add", Inputs: []string{attentionOutput, output}, Output: layerOutput})
}

// mlp is the dense, gated feed-forward block.
type mlp struct {
	in layerRule // The layers that have it. Nil for all.

	fused        bool // The checkpoint has one matrix for the gate and the up projection.
	gelu         bool // The gate is a GELU, rather than a SiLU.
	optionalBias bool // The projections have biases if the config says mlp_bias.
	outputNorm   bool // The output is normalized before the residual is added.
}

func (b mlp) addTo(m *Model) {
	s := m.newSection("mlp", b.in)
	if s == nil {
		return
	}
	m.splitWidth("ffn", m.config.size("intermediate_size"))
	s.feedForward(b.outputNorm, func(input string) node {
		n := node{Operation: "dense_swiglu", Inputs: []string{input}}
		switch {
		case b.gelu:
			n.Operation = "dense_geglu_tanh"
			n.Inputs = append(n.Inputs, s.matrix("gate", "rank_ffn, hidden", "mlp.gate_proj"), s.matrix("up", "rank_ffn, hidden", "mlp.up_proj"))
		case b.fused:
			n.Inputs = append(n.Inputs, s.fusedMatrix("gate_up", "2, rank_ffn, hidden", part{"mlp.gate_up_proj", "2 * rank_ffn"}))
		default:
			n.Inputs = append(n.Inputs, s.matrix("gate_up", "2, rank_ffn, hidden", "mlp.gate_proj", "mlp.up_proj"))
		}
		n.Inputs = append(n.Inputs, s.matrix("down", "hidden, rank_ffn", "mlp.down_proj"))
		if b.optionalBias && m.config.flag("mlp_bias") {
			n.Operation, n.Attributes = "veloq.dense_swiglu", []string{"intermediate_size: rank_ffn"}
			n.Inputs = append(n.Inputs, s.weight("gate_up_bias", "2, rank_ffn"), s.weight("down_bias", "hidden"))
		}
		return n
	})
}

// sharedExperts is a kind of expert that every token passes through.
type sharedExperts int

const (
	noSharedExpert     sharedExperts = iota
	gatedSharedExpert                // One of shared_expert_intermediate_size, with a gate of its own.
	plainSharedExperts               // As many as n_shared_experts, each as wide as a routed one.
)

// experts is the feed-forward block that routes each token to a few of many experts.
// Tensor parallelism divides the width of every expert, and each device has the whole router.
type experts struct {
	in                layerRule // The layers that have it. Nil for all.
	countKey, sizeKey string    // The config's keys for the number of routed experts, and for the width of each.
	shared            sharedExperts

	// The checkpoint's names for the block and for an expert's gate, up and down projections, if they are not the usual.
	module      string
	projections [3]string
}

var usualProjections = [3]string{"gate_proj", "up_proj", "down_proj"}

// defineExperts adds the vars of routed experts, and returns their number and their width.
func (m *Model) defineExperts(countKey, sizeKey string) (count, width uint64) {
	c := m.config
	// Transformers takes these keys for one another, and saves whichever its release prefers.
	for _, synonym := range []string{"num_local_experts", "num_experts"} {
		if !c.has(countKey) && c.has(synonym) {
			countKey = synonym
		}
	}
	count, width = m.size("experts", countKey), c.size(sizeKey)
	if active := m.size("active_experts", "num_experts_per_tok"); active > count {
		c.fail("num_experts_per_tok is %d, but %s is only %d", active, countKey, count)
	}
	m.splitWidth("expert_ffn", width)
	return count, width
}

func (b experts) addTo(m *Model) {
	s, c := m.newSection("experts", b.in), m.config
	if s == nil {
		return
	}
	count, width := m.defineExperts(b.countKey, b.sizeKey)
	projections := cmp.Or(b.projections, usualProjections)
	routed := func(names ...string) (modules []string) {
		for _, expert := range m.quantization.expertsToCompare(count) {
			for _, name := range names {
				modules = append(modules, fmt.Sprintf("%s.experts.%d.%s", cmp.Or(b.module, "mlp"), expert, name))
			}
		}
		return modules
	}
	addShared := func(module string, width uint64) []string {
		m.splitWidth("shared_ffn", width)
		return []string{
			s.matrix("shared_gate_up", "2, rank_shared_ffn, hidden", module+".gate_proj", module+".up_proj"),
			s.matrix("shared_down", "hidden, rank_shared_ffn", module+".down_proj"),
		}
	}
	s.feedForward(false, func(input string) node {
		normalizes := !c.has("norm_topk_prob") || c.flag("norm_topk_prob")
		n := node{
			Operation: "routed_swiglu_moe",
			Inputs: []string{
				input,
				s.weight("router", "experts, hidden"),
				s.matrix("experts_gate_up", "experts, 2, rank_expert_ffn, hidden", routed(projections[0], projections[1])...),
				s.matrix("experts_down", "experts, hidden, rank_expert_ffn", routed(projections[2])...),
			},
			Attributes: []string{"experts_per_token: active_experts", fmt.Sprint("normalize_topk: ", normalizes)},
		}
		switch {
		case b.shared == gatedSharedExpert:
			n.Operation = "routed_shared_swiglu_moe"
			n.Inputs = append(n.Inputs, s.weight("shared_gate", "1, hidden"))
			n.Inputs = append(n.Inputs, addShared("mlp.shared_expert", c.size("shared_expert_intermediate_size"))...)
		case b.shared == plainSharedExperts && c.count("n_shared_experts") > 0:
			n.Operation = "veloq.routed_shared_swiglu_moe"
			n.Inputs = append(n.Inputs, addShared("mlp.shared_experts", c.count("n_shared_experts")*width)...)
			n.Attributes = []string{
				"expert_count: experts", "experts_per_token: active_experts",
				"routed_intermediate_size: rank_expert_ffn", "shared_intermediate_size: rank_shared_ffn",
			}
		}
		return n
	})
}

// clampedExperts is the block of gpt-oss: routed experts with biases, whose gate and up rows alternate in one matrix.
type clampedExperts struct{}

func (clampedExperts) addTo(m *Model) {
	s := m.newSection("experts", nil)
	m.defineExperts("num_local_experts", "intermediate_size")
	s.feedForward(false, func(input string) node {
		return node{
			Operation: "gpt_oss.routed_clamped_swiglu_moe",
			Inputs: []string{
				input,
				s.weight("router", "experts, hidden", asBF16),
				s.weight("router_bias", "experts", asBF16),
				s.weight("gate_up", "experts, 2 * rank_expert_ffn, hidden", asBF16, s.quantizedKey("mlp.experts.gate_up_proj")),
				s.weight("gate_up_bias", "experts, 2 * rank_expert_ffn", asBF16),
				s.weight("down", "experts, hidden, rank_expert_ffn", asBF16, s.quantizedKey("mlp.experts.down_proj")),
				s.weight("down_bias", "experts, hidden", asBF16),
			},
			Attributes: []string{
				"experts_per_token: active_experts", "normalize_topk: true", "swiglu_limit: 7",
				"gate_up_interleaved: true", "down_bias_before_route_reduction: true",
			},
		}
	})
}
