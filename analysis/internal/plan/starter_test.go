package plan

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/plan/model"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/internal/testenv"
)

const qwen3Config = `{"architectures": ["Qwen3ForCausalLM"], "model_type": "qwen3", "attention_bias": false, "head_dim": 128, "hidden_size": 1024,
	"intermediate_size": 3072, "max_position_embeddings": 40960, "num_attention_heads": 16, "num_hidden_layers": 28, "num_key_value_heads": 8,
	"rms_norm_eps": 1e-06, "rope_theta": 1000000, "tie_word_embeddings": true, "torch_dtype": "bfloat16", "vocab_size": 151936}`

func starterText(t *testing.T, config string, choices Choices) string {
	t.Helper()
	text, _, err := Starter(t.Context(), Checkpoint{Config: config}, choices)
	if err != nil || !IsModelConfig([]byte(config)) {
		t.Fatal("refused:", err)
	}
	return text
}

func manifestFile(text string) document.File {
	return document.File{Path: "/model.veloq-plan.yaml", Text: text}
}

// planOf resolves a manifest once, without the trials of a whole evaluation. Its only problem may be that it does not fit.
func planOf(t *testing.T, text string) *resolve.Plan {
	t.Helper()
	e := &evaluation{reader: newReader(t.Context(), &documenttest.Host{}, parseFile(manifestFile(text), true), unsavedBuiltins())}
	var err error
	if e.plan, err = resolve.Resolve(t.Context(), e.manifest(), 1); err != nil {
		t.Fatal(err)
	}
	isOther := func(p *resolve.Problem) bool { return e.fitPlace(p).absent() }
	if e.plan.Memory == nil || len(e.root.diagnostics) > 0 || slices.ContainsFunc(e.plan.Problems, isOther) {
		t.Fatalf("%v %v in\n%s", e.root.diagnostics, e.diagnose(), text)
	}
	return e.plan
}

// planModel plans a config as init would, without the trials that its answer needs.
func planModel(t *testing.T, config string, choices Choices) *resolve.Plan {
	t.Helper()
	m, err := model.Read(config)
	if err != nil {
		t.Fatal("refused:", err)
	}
	choices.Memory = "4TiB"
	text, err := m.Manifest(choices.settings(m))
	if err != nil {
		t.Fatal(err)
	}
	return planOf(t, text)
}

func sharedText(t *testing.T, elem ...string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestServedModelsHaveTheirPublishedSizes(t *testing.T) {
	table := csv.NewReader(strings.NewReader(sharedText(t, "models", "expected.tsv")))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil || len(rows) < 1+22 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			want := func(column string) uint64 {
				n, err := strconv.ParseUint(row[slices.Index(rows[0], column)], 10, 64)
				if err != nil {
					t.Fatal(err)
				}
				return n
			}
			config := sharedText(t, "models", row[0]+".json")
			m := planModel(t, config, Choices{Context: 32768}).Memory
			if weights := float64(want("weight_bytes")); math.Abs(float64(m.Static)-weights) > weights/10_000 {
				t.Errorf("the static bytes are %d, want %.0f", m.Static, weights)
			}
			if m.KVBytesPerToken != want("kv_bytes_per_token") || m.Largest.Sequence != want("bytes_per_sequence_32k") {
				t.Errorf("a token takes %d bytes and a sequence %d, want %d and %d",
					m.KVBytesPerToken, m.Largest.Sequence, want("kv_bytes_per_token"), want("bytes_per_sequence_32k"))
			}
		})
	}
}

func TestQwen35HasTheFiguresOfARealServer(t *testing.T) {
	reply := sharedText(t, "ferrum", "serve-health-qwen35-4b-cuda.json")
	server, err := ReadHealth(reply)
	if err != nil {
		t.Fatal(err)
	}
	text := starterText(t, sharedText(t, "models", "qwen3.5-4b.json"), Choices{Server: server})
	outcome, plan := evaluated(t, manifestFile(text))
	if m := plan.Memory; m.Static != 8_411_511_808 || m.DeviceCapacity != 25_250_627_584 || m.Usable != 23_988_095_903 {
		t.Errorf("%d static bytes, and %d usable of %d", m.Static, m.Usable, m.DeviceCapacity)
	}
	if hint := hintOn(outcome, "server_static_bytes:"); !strings.HasPrefix(hint, "✓") {
		t.Errorf("the server's static bytes have the hint %q", hint)
	}
	var health struct {
		Cache struct {
			Plan struct {
				Dynamic struct {
					Pools []struct {
						ID string `json:"pool_id"`
					}
				} `json:"dynamic_pools"`
			} `json:"prefix_cache"`
		}
	}
	if err := json.Unmarshal([]byte(reply), &health); err != nil || len(health.Cache.Plan.Dynamic.Pools) != 5 {
		t.Fatalf("the reply has no five pools: %v", err)
	}
	for _, pool := range health.Cache.Plan.Dynamic.Pools {
		if !slices.ContainsFunc(plan.Memory.Pools, func(p *resolve.Pool) bool { return p.ID == pool.ID }) {
			t.Errorf("the plan lacks %s", pool.ID)
		}
	}
	for _, node := range plan.Nodes {
		if !strings.HasPrefix(providerOf(node), "provider.cuda.") {
			t.Fatalf("%s has %s", node.Node.ID, providerOf(node))
		}
	}
}

func TestProvidersAreFerrumsWhereItHasThem(t *testing.T) {
	const gptq = `{"quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": 128, "sym": true}, `
	for _, test := range []struct {
		model, start, kvType, backend, node, want string
	}{
		{"qwen3-30b-a3b", gptq, "", "cuda", "feed_forward", "cuda.routed_swiglu_moe.f16.gptq_marlin"},
		{"qwen3-30b-a3b", strings.Replace(gptq, "true", "false", 1), "", "cuda", "feed_forward", "veloq.routed_swiglu_moe"},
		{"qwen3-30b-a3b", "{", "int8", "cuda", "attention", "cuda.causal_paged_attention.f16.int8-kv"},
		{"qwen3-30b-a3b", "{", "int8", "metal", "attention", "metal.causal_paged_attention.f16.int8-kv.native"},
		{"qwen3-30b-a3b", "{", "fp8", "cuda", "attention", "veloq.attention"},
		{"qwen3.5-35b-a3b", `{"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}, `, "", "cuda", "feed_forward", "cuda.routed_shared_swiglu_moe.f16.marlin-fp8-w8a16"},
		{"qwen3.5-35b-a3b", "{", "", "metal", "attention", "metal.gated_delta_recurrent_attention.f16.native"},
		{"gpt-oss-20b", "{", "", "cuda", "attention", "cuda.gpt_oss.causal_paged_attention.f16"},
		{"gpt-oss-20b", "{", "", "cuda", "feed_forward", "cuda.gpt_oss.routed_clamped_swiglu_moe.mxfp4_bf16"},
		{"gpt-oss-20b", "{", "", "metal", "feed_forward", "veloq.gpt_oss.routed_clamped_swiglu_moe"},
		{"qwen2.5-7b-awq", "{", "", "cuda", "feed_forward", "veloq.dense_swiglu"},
	} {
		config := strings.Replace(sharedText(t, "models", test.model+".json"), "{", test.start, 1)
		plan := planModel(t, config, Choices{KVType: test.kvType, Server: &Server{backend: test.backend, capacity: 1 << 40}})
		i := slices.IndexFunc(plan.Nodes, func(n *resolve.NodePlan) bool { return n.Node.ID == "node.layer.0."+test.node })
		if got := providerOf(plan.Nodes[i]); got != "provider."+test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestOneRankOfSeveral(t *testing.T) {
	// Llama 3.3 70B has 80 layers with 8 KV heads of 128, and 161 norms of 8,192, which every device holds whole.
	const weights, norms, kvWeights = 141_107_412_992, 161 * 8192 * 2, 80 * 2 * 1024 * 8192 * 2
	for _, test := range []struct {
		model      string
		choices    Choices
		static, kv uint64
	}{
		{"llama-3.3-70b", Choices{TP: 4}, (weights-norms)/4 + norms, 80 * 2 * 2 * 128 * 2},
		{"llama-3.3-70b", Choices{TP: 16}, (weights-norms-kvWeights)/16 + kvWeights/8 + norms, 80 * 2 * 1 * 128 * 2},
		{"llama-3.3-70b", Choices{KVType: "fp8"}, weights, 80 * 2 * 8 * 128},
		{"llama-3.3-70b", Choices{KVType: "INT8"}, weights, 80 * 2 * 8 * (128 + 4)},
		{"llama-3.3-70b", Choices{KVType: "bfloat16"}, weights, 80 * 2 * 8 * 128 * 2},
		{"qwen3.5-4b", Choices{KVType: "i8"}, 8_411_511_808, 8 * 2 * 4 * (256 + 4)},
		{"deepseek-v3", Choices{TP: 8}, 0, 61 * (512 + 64) * 2}, // No device can divide the latent.
	} {
		m := planModel(t, sharedText(t, "models", test.model+".json"), test.choices).Memory
		if m.KVBytesPerToken != test.kv || test.static != 0 && m.Static != test.static {
			t.Errorf("%+v: got %d static bytes and %d a token", test, m.Static, m.KVBytesPerToken)
		}
	}
}

func TestStarterSaysWhatItRestsOn(t *testing.T) {
	index := func(text string) func() (string, error) { return func() (string, error) { return text, nil } }
	const vision = `"vision_config": {}, "head_dim"`
	for _, test := range []struct {
		checkpoint Checkpoint
		choices    Choices
		want       string
	}{
		{Checkpoint{}, Choices{}, "The device is assumed to have 24 GiB"},
		{Checkpoint{}, Choices{}, "Ferrum 0.18.4 does not plan this family"},
		{Checkpoint{}, Choices{Context: 50_000}, "longer than the 40,960 tokens"},
		{Checkpoint{}, Choices{Server: &Server{backend: "cuda", capacity: 1 << 34, static: 5}}, "reports 5 static bytes, and this plan has 1,192,099,840"},
		{Checkpoint{Config: replaced(t, qwen3Config, `"head_dim": 128,`, "")}, Choices{}, "defaults for: head_dim = 128"},
		{Checkpoint{Config: replaced(t, qwen3Config, `"head_dim"`, vision)}, Choices{}, "without the vision tower"},
		{Checkpoint{Index: index(`{"metadata": {"total_size": 1192099840}}`)}, Choices{TP: 2}, "they agree."},
		{Checkpoint{Index: index(`{"metadata": {"total_size": "1503264768"}, "weight_map": {"lm_head.weight": "a"}}`)}, Choices{}, "297 MiB are not counted; the checkpoint also has a second copy"},
		{Checkpoint{Index: index(`{"metadata": {"total_size": 1.3e9}, "weight_map": {"model.visual.a": "a", "mtp.b": "a"}}`)}, Choices{}, "the draft (MTP) layers and the vision tower"},
		{Checkpoint{Index: index(`{"metadata": {"total_size": 1503264768}}`)}, Choices{}, "so the plan may be too small"},
		{Checkpoint{Index: index(`{"metadata": {"total_size": 9e9}, "weight_map": {"model.visual.a": "a"}}`)}, Choices{}, "so the plan may be too small"},
		{Checkpoint{Index: index(`{"metadata": {"total_size": 1000}}`)}, Choices{}, "the config may not be this checkpoint's"},
		{Checkpoint{Index: index(`{"metadata": {}}`)}, Choices{}, "not compared with model.safetensors.index.json, as it has no metadata.total_size"},
		{Checkpoint{Index: func() (string, error) { return "", errors.New("two\nlines: [") }}, Choices{}, "as it cannot be read"},
	} {
		test.checkpoint.Config = cmp.Or(test.checkpoint.Config, qwen3Config)
		test.choices.Context = cmp.Or(test.choices.Context, 512)
		text, notes, err := Starter(t.Context(), test.checkpoint, test.choices)
		if err != nil {
			t.Fatal(err)
		}
		comment := strings.ReplaceAll(text, "\n# ", " ")
		if said := strings.Join(notes, "\n"); !strings.Contains(said, test.want) || !strings.Contains(comment, test.want) {
			t.Errorf("%q is not in both the manifest and\n%s", test.want, said)
		}
		if given := test.choices.Server != nil; strings.Contains(text, "assumed") == given {
			t.Errorf("with %+v the manifest starts\n%.600s", test.choices, text)
		}
	}
}

func TestStarterRefusesChoices(t *testing.T) {
	for want, choices := range map[string]Choices{
		"tp of 3 does not divide the model's 16 attention heads; it can be 1, 2, 4, 8, 16": {TP: 3},
		"tp of 32 does not divide":                 {TP: 32},
		"80 is only 80 bytes":                      {Memory: "80"},
		`"80G" is neither a whole number nor a si`: {Memory: "80G"},
		`"79,6GiB" is neither`:                     {Memory: "79,6GiB"},
		"use --device":                             {Memory: "health.json"},
		"cannot both be given":                     {Memory: "80GB", Server: &Server{}},
		`"int4" is no type of a KV cache`:          {KVType: "int4"},
		`"f32" is no type of a KV cache`:           {KVType: "f32"},
	} {
		if _, _, err := Starter(t.Context(), Checkpoint{Config: qwen3Config}, choices); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", choices, err, want)
		}
	}
	if _, _, err := Starter(t.Context(), Checkpoint{Config: qwen3Config, QuantizerFile: "quantize_config.json"}, Choices{}); err == nil {
		t.Error("a checkpoint whose quantization is in another file was planned with 16 bits")
	}
}

func TestReadHealth(t *testing.T) {
	server, err := ReadHealth(`{"auto_config": {"hardware_capabilities": {"backend": "metal", "vram_bytes": 1000}}, "cache": {"prefix_cache": {}}}`)
	if err != nil || *server != (Server{backend: "metal", capacity: 1000}) {
		t.Errorf("a server without a plan gave %+v, %v", server, err)
	}
	for reply, want := range map[string]string{
		`{"status": "healthy"}`: "names no device",
		`<html>`:                "no reply of a Ferrum server",
		`{"auto_config": {"hardware_capabilities": {"backend": "cpu", "vram_bytes": 1}}}`:                                          "only for cuda and metal",
		`{"cache": {"prefix_cache": {"dynamic_pools": {"device_capacity_bytes": 1, "effective_device_usable_ceiling_bytes": 2}}}}`: "above its device's",
	} {
		if _, err := ReadHealth(reply); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", reply, err, want)
		}
	}
}
