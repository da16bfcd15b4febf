package plan

import (
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
)

const qwen3Config = `{"architectures": ["Qwen3ForCausalLM"], "model_type": "qwen3", "attention_bias": false, "head_dim": 128, "hidden_size": 1024,
	"intermediate_size": 3072, "max_position_embeddings": 40960, "num_attention_heads": 16, "num_hidden_layers": 28, "num_key_value_heads": 8,
	"rms_norm_eps": 1e-06, "rope_theta": 1000000, "tie_word_embeddings": true, "torch_dtype": "bfloat16", "vocab_size": 151936}`

func TestStarterHasThePublishedParameters(t *testing.T) {
	_, reference := evaluated(t, example(t))
	for _, test := range []struct {
		name, config string
		parameters   uint64
	}{
		{"Qwen3-0.6B", qwen3Config, 596_049_920},
		{"Llama-3-8B", `{"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "max_position_embeddings": 8192, "num_attention_heads": 32,
			"num_hidden_layers": 32, "num_key_value_heads": 8, "rms_norm_eps": 1e-05, "rope_theta": 500000.0, "vocab_size": 128256}`, 8_030_261_248},
		{"Llama-3-70B", `{"model_type": "llama", "hidden_size": 8192, "intermediate_size": 28672, "num_attention_heads": 64,
			"num_hidden_layers": 80, "num_key_value_heads": 8, "rope_parameters": {"rope_theta": 500000.0}, "vocab_size": 128256}`, 70_553_706_496},
		{"Qwen2.5-0.5B", `{"model_type": "qwen2", "hidden_size": 896, "intermediate_size": 4864, "num_attention_heads": 14, "num_hidden_layers": 24,
			"num_key_value_heads": 2, "tie_word_embeddings": true, "vocab_size": 151936}`, 494_032_768},
		{"Mistral-7B-v0.1", `{"model_type": "mistral", "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_hidden_layers": 32,
			"num_key_value_heads": 8, "head_dim": null, "sliding_window": 4096, "vocab_size": 32000}`, 7_241_732_096},
		{"Mistral-7B-v0.1 by its defaults", `{"architectures": ["MistralForCausalLM"], "hidden_size": 4096, "intermediate_size": 14336,
			"num_attention_heads": 32, "num_hidden_layers": 32, "vocab_size": 32000}`, 7_241_732_096},
		// Two tables of 8×16, three norms, four projections with biases, and an MLP of width 32 with biases.
		{"biases", `{"model_type": "llama", "hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1,
			"vocab_size": 8, "attention_bias": true, "mlp_bias": true}`, 2*8*16 + 3*16 + 4*(16*16+16) + 3*16*32 + 2*32 + 16},
	} {
		t.Run(test.name, func(t *testing.T) {
			text, err := Starter(t.Context(), test.config)
			if err != nil || !IsModelConfig([]byte(test.config)) {
				t.Fatal("refused:", err)
			}
			outcome, plan := evaluated(t, document.File{Path: "/model.veloq-plan.yaml", Text: text})
			if len(outcome.Diagnostics) > 0 {
				t.Fatal(outcome.Diagnostics)
			}
			if got := plan.Memory.Static; got != 2*test.parameters {
				t.Errorf("the weights take %d bytes, want 2 × %d", got, test.parameters)
			}
			// An operation is Ferrum's, as the example has it, or else says that it is ours.
			for id, offer := range plan.Operations {
				if ferrum := reference.Operations[id]; !strings.Contains(id, ".veloq.") && (ferrum == nil || ferrum.Fingerprint() != offer.Fingerprint()) {
					t.Errorf("%s is not Ferrum's", id)
				}
			}
		})
	}
}

func TestStarterRefuses(t *testing.T) {
	for _, test := range [][3]string{
		{`"qwen3"`, `"qwen3_moe"`, "dense decoders"},
		{"ForCausalLM", "ForSequenceClassification", "Qwen3ForSequenceClassification"},
		{`"head_dim"`, `"quantization_config": {"bits": 4}, "head_dim"`, "quantized"},
		{`"vocab_size"`, `"vocabulary"`, "vocab_size is missing"},
		{"1024", `"wide"`, "hidden_size cannot be string"},
		{": 28", ": 4000000000", "too many"},
		{`"num_key_value_heads": 8`, `"num_key_value_heads": 5`, "query_heads % key_value_heads"},
		{"}", "", "not valid JSON"},
	} {
		if _, err := Starter(t.Context(), strings.Replace(qwen3Config, test[0], test[1], 1)); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("with %s for %s: got %v, want %q", test[1], test[0], err, test[2])
		}
	}
}
