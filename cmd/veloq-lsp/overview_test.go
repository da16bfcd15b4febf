package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/internal/output"
	"veloq-lsp/internal/testenv"
)

// later returns a trace that was recorded a second after the one given.
func later(trace string) string { return strings.ReplaceAll(trace, `"ts": 1`, `"ts": 1001`) }

func TestRunOfATraceAnswersTheSpecThatInitWrites(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "b.json": trace(0, "gemm", 200)})
	queries := func(o outcome) any {
		var document struct{ Queries any }
		if err := json.Unmarshal([]byte(o.out), &document); err != nil || document.Queries == nil {
			t.Fatalf("%s has no queries: %v", o.line, err)
		}
		return document.Queries
	}
	for spec, traces := range map[string][]string{"one.veloq.yaml": {"a.json"}, "two.veloq.yaml": {"a.json", "--baseline", "b.json"}} {
		direct := call(t, 0, append([]string{"run", "--format", "json"}, traces...)...)
		if _, err := os.Stat("perf.veloq.yaml"); err == nil {
			t.Fatal("run wrote a spec")
		}
		call(t, 0, append([]string{"init", "-o", spec}, traces...)...)
		if diff := cmp.Diff(queries(call(t, 0, "run", spec, "--format", "json")), queries(direct)); diff != "" {
			t.Errorf("%v: %s", traces, diff)
		}
	}
}

func TestRunOfATrace(t *testing.T) {
	whole := trace(0, "gemm", 300)
	sandbox(t, map[string]string{"my run/a.json": whole, "cut.json": whole[:strings.LastIndex(whole, "]")], "empty/notes.txt": "", "perf.yaml": kernelSpec})
	got := call(t, 0, "run", "my run").warns().prints("gemm", "300 µs")
	if !strings.HasSuffix(got.out, "\n  veloq-lsp init 'my run'\n") {
		t.Errorf("it does not end with how to keep the questions:\n%s", got.out)
	}
	for _, format := range output.Names() {
		call(t, 0, "run", "my run", "--format", format).prints("gemm")
		call(t, 0, "run", "my run", "--baseline", "my run", "--format", format).prints("gemm")
	}
	call(t, 0, "run", "my run", "--query", "top-kernels", "--format", "json").has("queries/top-kernels/data/rows/0/total_ns", 300_000).has("queries/steps", nil)
	call(t, 0, "run", "cut.json").prints("\nwarning: ", "[pytorch.trace.repaired]")

	call(t, 2, "run", "my run", "--query", "top-kernel").warns(`did you mean "top-kernels"?`)
	call(t, 2, "run", "gone.json").warns("gone.json does not exist")
	call(t, 2, "run", "empty").warns("no trace file is found at empty", "veloq-lsp check")
	call(t, 2, "run", "perf.yaml").warns("a spec is named *.veloq.yaml")
	call(t, 2, "run", "perf.yaml", "--baseline", "cut.json").warns("--baseline goes with a trace")
	call(t, 2, "run", "cut.json", "--baseline", "").warns("--baseline is empty")
}

func TestComparisonIsPerStep(t *testing.T) {
	// The baseline has two steps of 200 µs of gemm, so its total is the larger although it is faster.
	second := strings.ReplaceAll(later(trace(0, "gemm", 200)), "ProfilerStep#1", "ProfilerStep#2")
	sandbox(t, map[string]string{"new.json": trace(0, "gemm", 300), "old/1.json": trace(0, "gemm", 200), "old/2.json": second})
	call(t, 0, "run", "new.json", "--baseline", "old").prints("+100 µs", "+50.0%", "veloq-lsp init new.json --baseline old\n")
}

func TestFolderOfTwoRunsIsAComparison(t *testing.T) {
	fast, slow := trace(0, "gemm", 200), trace(0, "gemm", 300)
	sandbox(t, map[string]string{
		"times/x.json": fast, "times/a.json": later(slow),
		"pool/rank0.pt.trace.json.gz": fast, "pool/rank0-process2.pt.trace.json.gz": later(slow),
		"names/after.json": slow, "names/before.json": later(fast),
		"ranks/x/0.json": fast, "ranks/x/1.json": trace(1, "gemm", 200), "ranks/a/0.json": later(slow), "ranks/a/1.json": later(trace(1, "gemm", 300)),
		"flat/x0.json": fast, "flat/x1.json": trace(1, "gemm", 200), "flat/a0.json": later(slow), "flat/a1.json": later(trace(1, "gemm", 300)),
	})
	for folder, baseline := range map[string]string{
		"times": "before: ../times/x.json\n", "names": "before: ../names/before.json\n", "ranks": "before: ../ranks/x\n", "flat": "- ../flat/x1.json\n",
	} {
		spec := filepath.Join("specs", folder+".veloq.yaml")
		call(t, 0, "init", folder, "-o", spec)
		if text := read(t, spec); !strings.Contains(text, baseline) {
			t.Errorf("the spec lacks %q:\n%s", baseline, text)
		}
		for _, operand := range []string{spec, folder} {
			call(t, 0, "run", operand, "--format", "json").has("queries/changed-kernels/data/rows/0/change_pct/total_ns", "50.0").has("diagnostics/0/severity", nil)
		}
	}

	call(t, 0, "run", "names").prints("after: names/after.json · ", "\nbefore: names/before.json · ", "chosen by its name")

	call(t, 0, "run", "pool", "--format", "json").has("queries/changed-kernels", nil).prints("gpu.several-runs")

	// Repeats that the user declares are one trace.
	call(t, 0, "init", "--runs", "times/*", "-o", "-").prints("runs: times/*\n", "top-kernels")
	call(t, 0, "run", "names/after.json", "--baseline-runs", "times/*").prints("+20.0%", "--baseline-runs 'times/*'")
}

func TestRunOfTheSharedTraces(t *testing.T) {
	traces := testenv.Shared(t, "traces")
	sandbox(t, nil)
	const twoScreens = 100
	for _, name := range []string{"captured/ddp-straggler", "captured/transformer.pt.trace.json.gz", "captured/regression"} {
		if got := call(t, 0, "run", filepath.Join(traces, name)); strings.Count(got.out, "\n") > twoScreens {
			t.Errorf("%s takes more than two screens:\n%s", name, got.out)
		}
	}
	// The change between these two captures was to write out the activation function by hand.
	call(t, 0, "run", filepath.Join(traces, "captured", "regression"), "--format", "json").
		has("queries/changed-modules/data/rows/0/axes/module-class", "FeedForward").has("queries/changed-operators/data/rows/0/axes/name", "aten::mul")
}

func TestComparisonOfOtherSources(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300)})
	call(t, 0, "demo", ".")
	call(t, 0, "run", "candle/after.jsonl", "--baseline", "candle/before.jsonl").prints("hot-spans", "baseline")
	call(t, 0, "run", "lowering/int8", "--baseline", "lowering/float").prints("RESCALE", "added")
	call(t, 1, "run", "a.json", "--baseline", "candle/before.jsonl").warns("cannot be compared")
}
