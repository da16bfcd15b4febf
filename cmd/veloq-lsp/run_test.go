package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

const kernelSpec = `traces: {a: a.json}
queries:
  kernels:
    verb: stats
    type: kernel
`

func TestRun(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "a.veloq.yaml": kernelSpec + "  broken:\n    verb: stats\n    type: kernal\n"})
	call(t, 1, "run", "a.veloq.yaml").warns().prints("kernels  ", "300 µs", "a.veloq.yaml:8:11: error", "^^^^^^")
	call(t, 1, "run", "a.veloq.yaml", "--format", "json").warns().
		has("queries/kernels/data/rows/0/total_ns", 300_000).has("queries/broken/error/code", "pytorch.query.unknown-type").
		has("diagnostics/0/line", 8).has("diagnostics/1", nil)
	call(t, 1, "run", "a.veloq.yaml", "--format", "markdown").prints("## kernels", "| gemm |").warns("unknown-type")
	call(t, 1, "run", "a.veloq.yaml", "--format", "html").prints("<svg", "gemm").warns("unknown-type")

	call(t, 0, "run", "a.veloq.yaml", "--query", "kernels", "--format", "csv").warns().prints("# query=kernels\n", "300000")
	call(t, 1, "run", "a.veloq.yaml", "--query", "broken", "--format", "json").has("queries/kernels", nil).has("diagnostics/0/line", 8)
	call(t, 2, "run", "a.veloq.yaml", "--query", "kernel").warns(`did you mean "kernels"?`)
}

func TestAnAnswerSaysThatItsTraceIsCutShort(t *testing.T) {
	whole := trace(0, "gemm", 300)
	sandbox(t, map[string]string{"a.json": whole[:strings.LastIndex(whole, "]")], "a.veloq.yaml": kernelSpec})
	call(t, 0, "run", "a.veloq.yaml", "--format", "json").
		has("queries/kernels/meta/warnings/0/code", "pytorch.trace.repaired").has("diagnostics/0/line", 1).has("diagnostics/1", nil)
}

func TestRunOfOneQueryReadsOnlyItsTrace(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "b.json": trace(0, "relu", 20), "a.veloq.yaml": `traces: {a: a.json, b: b.json, lost: lost.json, blank: }
queries:
  first: &first {verb: stats, trace: a, type: kernal}
  second: {verb: stats, trace: a}
  third: {verb: stats, trace: b}
  fourth: {<<: *first}
`})
	call(t, 0, "run", "a.veloq.yaml", "--query", "second", "--format", "json").has("queries/third", nil).has("diagnostics/0", nil)
	call(t, 0, "pytorch", "prep", "a.json", "--status").has("data/auxiliary/cache_fresh", true)
	call(t, 0, "pytorch", "prep", "b.json", "--status").has("data/auxiliary/cache_fresh", false)
	call(t, 1, "run", "a.veloq.yaml", "--query", "fourth", "--format", "json").has("diagnostics/0/line", 3).has("diagnostics/1", nil)
}

func TestNamesFromATraceStayText(t *testing.T) {
	const name = "=cmd|'x'!A1\x1b]0;title\a\n::error::forged\r[click](command:run) <img src=x> `a` \u009b2J\u202e"
	sandbox(t, map[string]string{"a.json": trace(0, name, 300), "a.veloq.yaml": kernelSpec + `    expect: [total < 200us]
  events:
    verb: search
    type: kernel
  event:
    verb: inspect
    ids: kernel:5
`})
	outputs := map[string]outcome{}
	for _, format := range []string{"table", "json", "csv", "markdown", "html"} {
		outputs["run "+format] = call(t, 1, "run", "a.veloq.yaml", "--format", format).prints("cmd")
	}
	for _, format := range []string{"text", "json", "sarif", "github"} {
		outputs["check "+format] = call(t, 1, "check", "a.veloq.yaml", "--format", format).prints("spec.expect-failed")
	}
	outputs["init"] = call(t, 0, "init", "a.json", "-o", "-")
	for command, got := range outputs {
		if text := got.out + got.stderr; strings.ContainsAny(text, "\x1b\a\r\u009b\u202e") || strings.Contains(text, "\n::error::") {
			t.Errorf("%s lets the name act on a terminal or a CI log: %q", command, text)
		}
	}
	outputs["run json"].has("queries/kernels/data/rows/0/axes/name", name)
	for command, markup := range map[string][]string{
		"run markdown": {"[click](", " <img", "cmd|"}, "run html": {"<img"}, "check sarif": {"[click]("},
	} {
		for _, part := range markup {
			if strings.Contains(outputs[command].out, part) {
				t.Errorf("%s has %s as markup", command, part)
			}
		}
	}
	reader := csv.NewReader(strings.NewReader(outputs["run csv"].out))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		for _, cell := range record {
			if strings.HasPrefix(cell, "=") {
				t.Errorf("CSV has the formula %s", cell)
			}
		}
	}
}

func TestInit(t *testing.T) {
	sandbox(t, map[string]string{"runs/it's #1: [a].json": trace(0, "gemm", 300), "notes.json": "{}"})
	call(t, 0, "init", "runs/it's #1: [a].json", "-o", "specs/a.veloq.yaml").prints("veloq-lsp run specs/a.veloq.yaml")
	if text := read(t, "specs/a.veloq.yaml"); !strings.Contains(text, "../runs/it") {
		t.Errorf("the trace's path is not relative to the spec:\n%s", text)
	}
	call(t, 0, "run", "specs/a.veloq.yaml").prints("gemm")

	call(t, 1, "init", "gone.json").warns("pytorch.input.missing")
	call(t, 1, "init", "notes.json").warns("pytorch.trace.")
	if err := createFile("perf.veloq.yaml", []byte("mine")); err != nil { // Also shows that the failures wrote nothing.
		t.Fatal(err)
	}
	call(t, 1, "init", "runs").warns("never overwrites")
	call(t, 1, "init", "runs", "-o", "perf.veloq.yaml").warns("never overwrites")
	if got := read(t, "perf.veloq.yaml"); got != "mine" {
		t.Errorf("init overwrote a file with %s", got)
	}
}

func TestInitForAModel(t *testing.T) {
	const config = `{"architectures": ["LlamaForCausalLM"], "model_type": "llama", "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 2,
		"num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": 1000, "max_position_embeddings": 512, "rms_norm_eps": 1e-5, "torch_dtype": "float16"}`
	sandbox(t, map[string]string{
		"llama/config.json": config, "t5/config.json": `{"architectures": ["T5Model"], "model_type": "t5"}`,
		"wide/config.json":                   strings.Replace(config, "1000", "1000000", 1),
		"llama/model.safetensors.index.json": `{"metadata": {"total_size": 3648000}}`, // Two tables, two layers and five norms.
		"health.json":                        `{"auto_config": {"hardware_capabilities": {"backend": "metal", "vram_bytes": 25000000000}}}`,
	})
	call(t, 1, "init", "t5/config.json").warns("t5/config.json")
	call(t, 0, "init", "llama/config.json").prints("model.veloq-plan.yaml")
	call(t, 0, "run", "model.veloq-plan.yaml", "--format", "json").has("queries", nil).prints(`"selection"`, `"full_load_bytes"`, `"diagnostics"`)

	call(t, 0, "init", "llama", "-o", "folder.veloq-plan.yaml").prints("? fits an assumed device", "total_size of 3,648,000 bytes", "they agree")
	call(t, 0, "init", "llama", "-o", "a-spec.veloq.yaml").warns("under a name like model.veloq-plan.yaml")
	call(t, 0, "init", "llama", "--device", "health.json", "-o", "-").prints("memory: 25000000000", "builtin:metal")
	call(t, 0, "init", "llama", "--memory", "79.6GiB", "--context", "256", "--sequences", "3", "--tp", "2", "--kv-type", "fp8", "-o", "given.veloq-plan.yaml").
		prints("✓ fits: 3 sequences of 256 tokens")
	call(t, 0, "run", "given.veloq-plan.yaml", "--format", "json").
		has("memory/device_capacity_bytes", 85469849190).has("memory/kv_bytes_per_token", 2*2*128)
	call(t, 1, "init", "llama", "--tp", "3", "-o", "-").warns("does not divide the model's 2 attention heads")
	call(t, 1, "init", "llama", "--device", "llama/config.json", "-o", "-").warns("names no device")
	for _, flags := range [][]string{{"--memory", "80"}, {"--tp", "0"}, {"--context", "8k"}, {"--kv-type", "int4"}, {"--tp", "2", "--baseline", "llama"}} {
		call(t, 2, append([]string{"init", "llama", "-o", "-"}, flags...)...)
	}

	// That a model does not fit is the answer to a question, so check --fix must not make it fit with devices that nobody has.
	call(t, 0, "init", "wide/config.json", "--memory", "1GiB", "-o", "small.veloq-plan.yaml").prints("✗ does not fit")
	call(t, 1, "check", "--fix", "small.veloq-plan.yaml").prints("Spread the model over 2 devices")
}

func TestInitOnPublicTraces(t *testing.T) {
	public := testenv.Shared(t, "traces", "public")
	entries, err := os.ReadDir(public)
	if err != nil || len(entries) == 0 {
		t.Fatalf("no traces: %v", err)
	}
	sandbox(t, nil)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.Contains(entry.Name(), ".json") {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			spec := entry.Name() + ".veloq.yaml"
			call(t, 0, "init", filepath.Join(public, entry.Name()), "-o", spec)
			if got := call(t, 0, "run", spec); strings.Contains(got.out, "\nno rows\n") || strings.Count(got.out, "\n\n") == 0 {
				t.Errorf("a starter has nothing to show:\n%s", got.out)
			}
		})
	}
}

func TestDemo(t *testing.T) {
	sandbox(t, nil)
	spec := filepath.Join("veloq-demo", "pytorch", "perf.veloq.yaml")
	got := call(t, 0, "demo").warns().prints("█", "nvim", spec)
	others := 0
	for line := range strings.Lines(got.out) {
		if other, ok := strings.CutPrefix(strings.TrimSpace(line), "veloq-lsp run "); ok {
			others++
			call(t, 0, "run", other).warns()
		}
	}
	if others < 4 {
		t.Errorf("the demo names only %d other examples", others)
	}
	call(t, 0, "check", "veloq-demo")

	edited := read(t, spec) + "# Mine.\n"
	if err := os.WriteFile(spec, []byte(edited), 0o666); err != nil {
		t.Fatal(err)
	}
	if call(t, 0, "demo").warns("kept " + spec); read(t, spec) != edited {
		t.Error("the demo overwrote an edited file")
	}
}
