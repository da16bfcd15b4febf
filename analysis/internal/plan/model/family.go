package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A family is the models that share an architecture.
type family struct {
	name      string
	modelType string // The config's model_type. That of a multimodal model's decoder adds "_text".
	class     string // The config's architecture, without "ForCausalLM" or "ForConditionalGeneration".
	ferrum    string // What Ferrum does with the family, to follow "Ferrum 0.18.4".

	layer []block // The blocks of a layer, in order. Each decides which layers have it.
	// defaults has the keys that a config may leave out, with the values that transformers gives them.
	defaults map[string]any
	// fp8ScaleType is that of the family's FP8 checkpoints, if it is not f32.
	fp8ScaleType string
}

const (
	unplanned   = "does not plan this family: it runs it without its planner"
	unsupported = "does not plan this family"
)

// families lists all that a manifest can be written for.
var families = []family{
	{
		name: "Llama", modelType: "llama", class: "Llama", ferrum: unplanned,
		layer:    []block{attention{optionalBias: true}, mlp{optionalBias: true}},
		defaults: map[string]any{"num_key_value_heads": nil, "head_dim": nil},
	},
	{
		name: "Mistral", modelType: "mistral", class: "Mistral", ferrum: unplanned,
		layer:    []block{attention{slides: everyLayer}, mlp{}},
		defaults: map[string]any{"num_key_value_heads": 8, "head_dim": nil, "sliding_window": 4096},
	},
	{
		name: "Mixtral", modelType: "mixtral", class: "Mixtral", ferrum: unsupported,
		layer: []block{
			attention{slides: everyLayer},
			experts{countKey: "num_local_experts", sizeKey: "intermediate_size", module: "block_sparse_moe", projections: [3]string{"w1", "w3", "w2"}},
		},
		defaults: map[string]any{"head_dim": nil, "sliding_window": nil},
	},
	{
		name: "Qwen2", modelType: "qwen2", class: "Qwen2", ferrum: unplanned,
		layer:    []block{attention{qkvBias: true, slides: lateLayers, windowSwitch: true}, mlp{}},
		defaults: map[string]any{"head_dim": nil},
	},
	{
		name: "Qwen3", modelType: "qwen3", class: "Qwen3", ferrum: unplanned, fp8ScaleType: "bf16",
		layer:    []block{attention{headNorms: true, optionalBias: true, slides: lateLayers, windowSwitch: true}, mlp{}},
		defaults: map[string]any{"head_dim": 128},
	},
	{
		name: "Qwen3-MoE", modelType: "qwen3_moe", class: "Qwen3Moe", fp8ScaleType: "bf16",
		ferrum: "plans this family, from GPTQ checkpoints and GGUF files with at most 256 experts",
		layer: []block{
			attention{headNorms: true, optionalBias: true, slides: everyLayer, windowSwitch: true},
			mlp{in: not(sparseLayers)},
			experts{in: sparseLayers, countKey: "num_experts", sizeKey: "moe_intermediate_size"},
		},
	},
	{
		name: "Qwen3.5", modelType: "qwen3_5", class: "Qwen3_5", ferrum: "plans this family", fp8ScaleType: "bf16",
		layer:    []block{recurrentState{in: linearLayers}, gatedAttention, mlp{}},
		defaults: map[string]any{"attn_output_gate": true},
	},
	{
		name: "Qwen3.5-MoE", modelType: "qwen3_5_moe", class: "Qwen3_5Moe", fp8ScaleType: "bf16",
		ferrum: "plans this family, from quantized checkpoints (GPTQ, FP8) and GGUF files with at most 256 experts",
		layer: []block{
			recurrentState{in: linearLayers}, gatedAttention,
			experts{countKey: "num_experts", sizeKey: "moe_intermediate_size", shared: gatedSharedExpert},
		},
		defaults: map[string]any{"attn_output_gate": true},
	},
	{
		name: "gpt-oss", modelType: "gpt_oss", class: "GptOss",
		ferrum:   "plans this family on CUDA, from MXFP4 checkpoints with 32 experts, such as gpt-oss-20b",
		layer:    []block{attention{optionalBias: true, sinks: true, slides: evenLayers}, clampedExperts{}},
		defaults: map[string]any{"attention_bias": true},
	},
	{
		name: "Gemma 2", modelType: "gemma2", class: "Gemma2", ferrum: unsupported,
		layer:    []block{attention{optionalBias: true, outputNorm: true, slides: evenLayers}, mlp{gelu: true, outputNorm: true}},
		defaults: map[string]any{"tie_word_embeddings": true},
	},
	{
		name: "Gemma 3", modelType: "gemma3", class: "Gemma3", ferrum: unplanned,
		layer: []block{attention{headNorms: true, optionalBias: true, outputNorm: true, slides: localLayers}, mlp{gelu: true, outputNorm: true}},
		// The published multimodal configs leave out each of these that equals its default.
		defaults: map[string]any{
			"tie_word_embeddings": true, "vocab_size": 262208, "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
			"max_position_embeddings": 131072, "sliding_window_pattern": 6,
		},
	},
	{
		name: "Phi-3/4", modelType: "phi3", class: "Phi3", ferrum: unsupported,
		layer:    []block{attention{fused: true, slides: everyLayer}, mlp{fused: true}},
		defaults: map[string]any{"head_dim": nil, "sliding_window": nil},
	},
	{
		name: "DeepSeek-V3", modelType: "deepseek_v3", class: "DeepseekV3", ferrum: unsupported,
		layer: []block{
			latentAttention{},
			mlp{in: not(layersAfterDense)},
			experts{in: layersAfterDense, countKey: "n_routed_experts", sizeKey: "moe_intermediate_size", shared: plainSharedExperts},
		},
	},
}

var gatedAttention = attention{in: not(linearLayers), headNorms: true, optionalBias: true, outputGate: true, rotaryShare: 0.25}

// familyOf finds the family that the config's model_type and all its architectures name.
func familyOf(c *config) (*family, error) {
	modelType, architectures := c.text("model_type"), c.texts("architectures")
	if c.err != nil {
		return nil, c.err
	}
	if modelType == "" && len(architectures) == 0 {
		return nil, errors.New("it has neither model_type nor architectures, so it is no config of a Hugging Face model")
	}
	var names []string
	for i := range families {
		f := &families[i]
		isOtherClass := func(name string) bool {
			return !strings.EqualFold(name, f.class+"ForCausalLM") && !strings.EqualFold(name, f.class+"ForConditionalGeneration")
		}
		if slices.Contains([]string{"", f.modelType, f.modelType + "_text"}, modelType) && !slices.ContainsFunc(architectures, isOtherClass) {
			return f, nil
		}
		names = append(names, f.name)
	}
	return nil, fmt.Errorf("the architecture is not supported: model_type is %.40q, and architectures is %.80q; manifests can be written for the language models %s",
		modelType, architectures, strings.Join(names, ", "))
}
