package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/plan/model"
)

func sizedConfigs(t testing.TB) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/configs/sizes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

// configOf returns the first config of testdata/configs/sizes.txtar with a name.
func configOf(t *testing.T, name string) string {
	t.Helper()
	files := sizedConfigs(t)
	return string(files[slices.IndexFunc(files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, name+" ") })].Data)
}

func TestWholeConfigsOfEveryFamily(t *testing.T) {
	for _, file := range sizedConfigs(t) {
		var name string
		var weights, kv uint64
		if _, err := fmt.Sscan(file.Name, &name, &weights, &kv); err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			const padding = 256 // The few sinks of a small model do not fill the 16 bytes that a weight is aligned to.
			m := planModel(t, string(file.Data), Choices{}).Memory
			if m.Static < weights || m.Static > weights+padding || m.KVBytesPerToken != kv {
				t.Errorf("got %d static bytes and %d a token, want %d and %d", m.Static, m.KVBytesPerToken, weights, kv)
			}
			if !strings.HasSuffix(name, "Config") {
				return
			}
			if half := planModel(t, string(file.Data), Choices{KVType: "fp8"}).Memory; half.Static != m.Static || half.KVBytesPerToken != kv/2 {
				t.Errorf("with fp8, got %d static bytes and %d a token", half.Static, half.KVBytesPerToken)
			}
			if scaled := planModel(t, string(file.Data), Choices{KVType: "int8"}).Memory.KVBytesPerToken; scaled <= kv/2 || scaled >= kv {
				t.Errorf("with int8, a token takes %d bytes", scaled)
			}
		})
	}
}

// tinyModel has 4 layers. Each has four 256×256 matrices for attention, three 256×512 for its MLP, and two norms.
const tinyModel = `{"model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 2, "num_hidden_layers": 4, "vocab_size": 1024}`

func TestQuantizedSizes(t *testing.T) {
	type matrix func(rows, columns uint64) uint64
	var (
		dense matrix = func(n, k uint64) uint64 { return 2 * n * k }
		awq   matrix = func(n, k uint64) uint64 { return n*k/2 + 2*n*k/64 + n*k/(2*64) }
		gptq8 matrix = func(n, k uint64) uint64 { return n*k + 2*n + n + 4*k } // With one group a row.
		fp8   matrix = func(n, k uint64) uint64 { return n*k + 4*(n/64)*(k/128) }
	)
	layer := func(attention, mlp matrix) uint64 { return 4*attention(256, 256) + 2*mlp(512, 256) + mlp(256, 512) }
	const unquantized = 2 * (2*1024*256 + 9*256) // The two tables and the norms.
	const awqKeys = `"quant_method": "awq", "bits": 4, "group_size": 64, "version": "GEMM"`
	for keys, want := range map[string]uint64{
		awqKeys + `, "modules_to_not_convert": null`:                                                                                                 4 * layer(awq, awq),
		awqKeys + `, "modules_to_not_convert": ["mlp.gate", "lm_head", "visual"]`:                                                                    4 * layer(awq, awq),
		awqKeys + `, "modules_to_not_convert": ["self_attn"]`:                                                                                        4 * layer(dense, awq),
		awqKeys + `, "modules_to_not_convert": ["*.self_attn.*"]`:                                                                                    4 * layer(dense, awq),
		awqKeys + `, "modules_to_not_convert": ["model.layers.0."]`:                                                                                  layer(dense, dense) + 3*layer(awq, awq),
		awqKeys + `, "modules_to_not_convert": ["layers.0.mlp", "layers.3.mlp"]`:                                                                     2*layer(awq, dense) + 2*layer(awq, awq),
		`"quant_method": "gptq", "bits": 8, "group_size": -1`:                                                                                        4 * layer(gptq8, gptq8),
		`"quant_method": "gptq", "bits": 8, "group_size": -1, "lm_head": true`:                                                                       4*layer(gptq8, gptq8) + gptq8(1024, 256) - dense(1024, 256),
		`"quant_method": "gptq", "bits": 8, "group_size": -1, "dynamic": {"-:.*attn.*": {}}`:                                                         4 * layer(dense, gptq8),
		`"quant_method": "fp8", "weight_block_size": [64, 128], "ignored_layers": ["lm_head"]`:                                                       4 * layer(fp8, fp8),
		`"quant_method": "gptq", "bits": 8, "group_size": -1, "modules_in_block_to_quantize": [["mlp.gate_proj", "mlp.up_proj"], ["mlp.down_proj"]]`: 4 * layer(dense, gptq8),
	} {
		config := replaced(t, tinyModel, "{", `{"quantization_config": {`+keys+`}, `)
		if got := planModel(t, config, Choices{}).Memory.Static; got != unquantized+want {
			t.Errorf("%s: got %d static bytes, want %d", keys, got, unquantized+want)
		}
	}

	// Phi has one matrix for queries, keys and values, and one for gate and up, and so fewer of GPTQ's indices.
	phi := replaced(t, tinyModel, `"llama"`, `"phi3", "num_key_value_heads": 2, "quantization_config": {"quant_method": "gptq", "bits": 8, "group_size": -1}`)
	if got, want := planModel(t, phi, Choices{}).Memory.Static, unquantized+4*(gptq8(768, 256)+gptq8(256, 256)+gptq8(1024, 256)+gptq8(256, 512)); got != want {
		t.Errorf("Phi has %d static bytes, want %d", got, want)
	}
}

func TestSlidingWindows(t *testing.T) {
	const layerBytes = 2 * 2 * 128 * 2 // Of a token.
	family := func(keys string) string {
		return replaced(t, tinyModel, `"llama"`, keys+`, "num_key_value_heads": 2, "head_dim": 128`)
	}
	for keys, tokens := range map[string]uint64{
		`"mistral", "sliding_window": 1024`:                                                    4 * 1024,
		`"mistral", "sliding_window": 16384`:                                                   4 * 8192,
		`"mistral", "sliding_window": null`:                                                    4 * 8192,
		`"qwen2", "sliding_window": 1024, "max_window_layers": 3, "use_sliding_window": false`: 4 * 8192,
		`"qwen2", "sliding_window": 1024, "max_window_layers": 3, "use_sliding_window": true`:  3*8192 + 1024,
		`"gemma2", "sliding_window": 1024`:                                                     2*8192 + 2*1024,
		`"gemma3_text", "sliding_window": 1024, "sliding_window_pattern": 3`:                   8192 + 3*1024,
		`"gemma2", "sliding_window": 1024, "layer_types": ["full_attention", "sliding_attention", "full_attention", "full_attention"]`: 3*8192 + 1024,
	} {
		if m := planModel(t, family(keys), Choices{}).Memory; m.Largest.Sequence != tokens*layerBytes || m.KVBytesPerToken != 4*layerBytes {
			t.Errorf("%s: a sequence takes %d bytes, want %d; a token takes %d", keys, m.Largest.Sequence, tokens*layerBytes, m.KVBytesPerToken)
		}
	}
	onFerrum := Choices{Server: &Server{backend: "cuda", capacity: 1 << 40}}
	if got := planModel(t, family(`"mistral", "sliding_window": 1024`), onFerrum).Memory.Largest.Sequence; got != 4*8192*layerBytes {
		t.Errorf("Ferrum keeps the whole context, but a sequence takes %d bytes", got)
	}
}

func TestStarterRefusesConfigs(t *testing.T) {
	quantized := func(keys string) []string {
		return []string{`"vocab_size"`, `"quantization_config": {` + keys + `}, "vocab_size"`}
	}
	const awq = `"quant_method": "awq", "bits": 4, "group_size": 64`
	moe, hybrid := configOf(t, "Qwen3MoeConfig"), configOf(t, "Qwen3_5TextConfig")
	for _, test := range []struct {
		config string
		edits  []string
		want   string
	}{
		{qwen3Config, []string{`"qwen3"`, `"mamba"`}, `model_type is "mamba"`},
		{qwen3Config, []string{`"qwen3"`, `"qwen3_moe"`}, "Qwen3ForCausalLM"},
		{qwen3Config, []string{"ForCausalLM", "ForSequenceClassification"}, "Qwen3ForSequenceClassification"},
		{qwen3Config, []string{`"vocab_size"`, `"vocabulary"`}, "vocab_size is missing"},
		{qwen3Config, []string{`"num_key_value_heads"`, `"other"`}, "num_key_value_heads is missing"},
		{qwen3Config, []string{"1024", `"wide"`}, `hidden_size is "wide"`},
		{qwen3Config, []string{"1024", "10.5"}, "hidden_size is 10.5"},
		{qwen3Config, []string{"3072", "0"}, "intermediate_size is 0"},
		{qwen3Config, []string{"3072", "null"}, "intermediate_size is null"},
		{qwen3Config, []string{": true", `: "true"`}, `tie_word_embeddings is "true"`},
		{qwen3Config, []string{": 28", ": 4000000000"}, "too many"},
		{qwen3Config, []string{`"num_key_value_heads": 8`, `"num_key_value_heads": 5`}, "does not divide the 16"},
		{qwen3Config, []string{"151936}", "151936,}"}, "not valid JSON at line 3"},
		{qwen3Config, []string{"bfloat16", "float8_e4m3fn"}, "no quantization_config"},
		{qwen3Config, []string{`"vocab_size"`, `"quantization": {"bits": 4}, "vocab_size"`}, "its key quantization"},
		{qwen3Config, quantized(`"bits": 4`), "no quant_method"},
		{qwen3Config, quantized(`"quant_method": "bitsandbytes"`), `"bitsandbytes" is not supported`},
		{qwen3Config, quantized(`"quant_method": "mxfp4"`), "mxfp4 is not supported for Qwen3"},
		{qwen3Config, quantized(`"quant_method": "gptq", "bits": 4`), "group_size is missing"},
		{qwen3Config, quantized(`"quant_method": "gptq", "bits": 5, "group_size": 64`), "bits is 5"},
		{qwen3Config, quantized(`"quant_method": "fp8", "weight_block_size": [128]`), "weight_block_size is [128]"},
		{qwen3Config, quantized(awq + `, "version": "gemv"`), `version is "gemv"`},
		{qwen3Config, quantized(awq + `, "lm_head": true`), "tie_word_embeddings makes that"},
		{qwen3Config, quantized(awq + `, "dynamic": {"+:.*mlp.*": {"bits": 8}}`), "other bits or groups"},
		{qwen3Config, quantized(awq + `, "modules_to_not_convert": ["re:(?!a)"]`), "cannot be read"},
		{qwen3Config, quantized(awq + `, "modules_to_not_convert": ["up_proj"]`), "treats mlp.gate_proj and mlp.up_proj differently"},
		{moe, quantized(awq + `, "modules_to_not_convert": ["mlp.experts.5"]`), "mlp.experts.5.gate_proj differently"},
		{moe, []string{`"moe_intermediate_size"`, `"other"`}, "moe_intermediate_size is missing"},
		{moe, []string{`"num_experts_per_tok": 3`, `"num_experts_per_tok": 13`}, "is only 12"},
		{hybrid, []string{`"layer_types": [`, `"layer_types": ["full_attention", `}, "but num_hidden_layers is"},
		{hybrid, []string{`"full_attention"`, `"chunked_attention"`}, `"chunked_attention"`},
		{hybrid, []string{`"linear_key_head_dim"`, `"other"`}, "linear_key_head_dim is missing"},
		{`[]`, nil, "not a JSON object"},
		{`{}`, nil, "neither model_type nor architectures"},
	} {
		_, _, err := Starter(t.Context(), Checkpoint{Config: replaced(t, test.config, test.edits...)}, Choices{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %q", test.edits, err, test.want)
		}
	}
}

// FuzzConfig holds any config to the promise that it is refused, or gives a manifest that is well formed.
func FuzzConfig(f *testing.F) {
	for _, file := range sizedConfigs(f) {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, config string) {
		m, err := model.Read(config)
		if err != nil {
			return
		}
		text, err := m.Manifest(Choices{Memory: "1GiB"}.settings(m))
		if err != nil {
			t.Fatal(err)
		}
		if found := parseFile(manifestFile(text), true).diagnostics; len(found) > 0 {
			t.Errorf("%v in\n%s", found, text)
		}
	})
}
