package main

import (
	"strings"
	"testing"
)

func TestOneQuery(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "void ns::gemm<float>(float*)", 300), "before.json": trace(0, "void ns::gemm<float>(float*)", 200)})
	stats := func(want exitStatus, flags ...string) outcome {
		t.Helper()
		return call(t, want, append([]string{"pytorch", "stats", "a.json", "--type", "kernel"}, flags...)...)
	}
	stats(0, "--limit", "1").warns().prints("gemm<float>").
		has("command", "pytorch.stats").has("trace/path", "a.json").has("trace_span/origin_ns", 1_000_000).has("meta", nil).
		has("data/count", 1).has("data/total_matched", 2).has("data/rows/0/total_ns", 300_000).has("data/rows/0/avg_ns", "300000.0")
	stats(0, "--from=-1ms", "--to", "350us").has("data/count", 1).has("data/rows/0/axes/name", "relu")
	stats(0, "--baseline", "before.json").has("data/rows/0/delta/total_ns", 100_000).has("data/rows/0/change_pct/total_ns", "50.0")
	stats(0, "--class", "mine=re?u,x", "--group-by", "class").has("data/rows/1/axes/class", "mine")
	stats(0, "--name", "nothing").has("data/rows", []any{}).has("meta/warnings/0/code", "spec.no-match")
	stats(1, "--expect", "rows == 2", "--expect", "sum(total) < 400us").has("error/code", "spec.expect-failed").has("data/count", 2)

	stats(0, "--format", "CSV").prints("# command=pytorch.stats\n# trace=a.json\n# count=2\n# total_matched=2\n")
	if got := stats(0, "--format", "tbl").prints("\ngemm<float>  ", "300 µs", "██████████"); strings.Contains(got.out, "\x1b") {
		t.Errorf("a pipe got colour: %q", got.out)
	}

	call(t, 0, "pytorch", "--format", "json", "inspect", "a.json", "kernel:4", "kernel:99").has("data/rows/0/found", true).has("data/rows/1/found", false)
	call(t, 0, "pytorch", "search", "a.json", "--steps", "aten::*", "--type", "step").has("data/rows/0/name", "aten::matmul")
	call(t, 0, "pytorch", "schema", "stats").has("data/target", "stats").has("trace", nil)
}

func TestOneQueryErrors(t *testing.T) {
	sandbox(t, map[string]string{"my run/0.json": trace(0, "gemm", 300), "my run/1.json": trace(1, "gemm", 300)})
	call(t, 1, "pytorch", "search", "my run").warns().has("data", nil).
		has("error/code", "pytorch.query.rank-scope-required").prints("--all-ranks", "--rank 0").
		has("meta/next_steps/0/command", "veloq-lsp pytorch search 'my run' --all-ranks").
		has("meta/next_steps/1/command", "veloq-lsp pytorch search 'my run' --rank 0").
		has("meta/warnings/0/code", "multi-rank-ambiguous")
	call(t, 1, "pytorch", "search", "my run", "--stream", "7", "--format", "table").
		has("error/code", "pytorch.query.local-filter-parent-required").warns("veloq-lsp: ", "--stream 7", "--rank", "--device")
	call(t, 1, "pytorch", "search", "my run", "--rank", "0", "--limit", "0").has("error/code", "pytorch.query.limit-too-small")
	call(t, 1, "pytorch", "summary", "gone.json").has("error/code", "pytorch.input.missing").has("trace/path", "gone.json")
	call(t, 1, "pytorch", "summary", "gone.json", "--format", "xml").has("error/code", "cli.unknown-format").has("source", nil)
	call(t, 1, "pytorch", "schema", "stats", "--format", "csv").has("error/code", "pytorch.command.unsupported-schema-format")

	for line, kind := range map[string]string{
		"":                                "InvalidSubcommand",
		"stat t --type kernel":            "InvalidSubcommand",
		"stats":                           "MissingRequiredArgument",
		"timeline t":                      "MissingRequiredArgument",
		"inspect t":                       "MissingRequiredArgument",
		"stats t u":                       "UnknownArgument",
		"stats t --grup-by name":          "UnknownArgument",
		"stats t --rank one --format xml": "ValueValidation",
		"stats t --limit -1":              "ValueValidation",
		"stats t --class gemm":            "ValueValidation",
		"stats t --rank 0 --all-ranks":    "ArgumentConflict",
	} {
		call(t, 2, strings.Fields("pytorch "+line)...).warns().
			has("schema", "v1").has("source", nil).has("error/code", nil).has("error/chain/0", "clap::ErrorKind::"+kind)
	}
}
