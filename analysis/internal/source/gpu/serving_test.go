package gpu

import (
	"fmt"
	"slices"
	"testing"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
)

func TestStepsAreProposedForServersAndNumberedRanges(t *testing.T) {
	annotated := func(names ...string) string {
		var events []string
		for i, name := range names {
			events = append(events, x("user_annotation", name, 1, 10+10*i, 5, ""))
		}
		return write(t, "", events...)
	}
	for path, want := range map[string]string{
		shared(t, "public/vllm-decode-graph"):                  "execute_*context_*_generation_*",
		shared(t, "public/b200-eager-stacks"):                  "execute_*context_*_generation_*",
		shared(t, "public/sglang-prefill-stacks"):              "step[*",
		shared(t, "public/mi250-toy-train"):                    "",
		annotated("Batch 7", "Batch 8", "layer 1", "layer 2"):  "Batch *",
		annotated("layer 1", "layer 2", "layer 3", "Batch 10"): "",
	} {
		equal(t, path, openTrace(t, path).(source.StepProposer).ProposedSteps(), want)
	}
}

func TestTimePerTokenByKindOfStep(t *testing.T) {
	for glob, names := range map[string][]string{
		"step[*":    {"step[EXTEND bs=2 toks=100]", "step[DECODE bs=4]", "step[DECODE bs=6]", "step[MIXED bs=3 toks=50]"},
		"execute_*": {"execute_context_2(100)_generation_0(0)", "execute_context_0(0)_generation_4(4)", "execute_6_context_0(sq0sk0)_generation_6(sq6sk900)", "execute_context_1(48_99)_generation_2(2)"},
	} {
		var events []string
		for i, name := range names {
			events = append(append(events, x("user_annotation", name, 1, 10_000*(i+1)-1, 5000, "")), operator(i+1, "aten::mm", "", "gemm", 1000)...)
		}
		ref := query.TraceRef{Patterns: []string{write(t, "", events...)}, Steps: glob}
		want := []string{"decode 2 10 200000", "mixed 1 50 20000", "prefill 1 100 10000"}
		for _, typ := range []string{"step", "kernel"} {
			askOf(t, ref, "stats type="+typ+"; group-by=step-kind; sort=step-kind").is("axes.step-kind count tokens gpu_per_token_ns", want...)
		}
		askOf(t, ref, "stats type=kernel; only=step-kind=decode").is("count", "2")
	}
	refuses(t, shared(t, "public/mi250-toy-train"), "stats group-by=step-kind", "gpu.step-kinds-missing")
}

func TestAReplayTakesTheOperatorsOfItsCapture(t *testing.T) {
	ref := query.TraceRef{Patterns: []string{shared(t, "public/vllm-decode-graph")}}
	const inGraphs = "sql sql=SELECT count(*) AS items, count(op) AS with_op FROM events WHERE type IN ('kernel', 'memcpy', 'memset') AND " +
		"parent_id IN (SELECT id FROM events WHERE name = 'hipGraphLaunch')"
	askOf(t, ref, inGraphs).is("items with_op", "421 0")
	unattributed := askOf(t, ref, "stats type=kernel; group-by=op")

	ref.Capture = shared(t, "graph-capture/vllm-decode-capture")
	askOf(t, ref, inGraphs).is("items with_op", "421 421")
	attributed := askOf(t, ref, "stats type=kernel; group-by=op")
	equal(t, "warnings", attributed.Warnings, nil)
	equal(t, "the kernels' time", attributed.sum("total_ns"), unattributed.sum("total_ns"))
	if slices.Contains(attributed.lines("axes.op"), "(graph)") {
		t.Error("some kernels have no operator")
	}
	// The capture has 24 of these products, one for each layer, and the graph is replayed once.
	askOf(t, ref, "roofline").has("axes.shape count flops", fmt.Sprint("[[5120],[32,2880],[2880,5120],[],[]] 24 ", 24*2*32*2880*5120))
}

func TestAReplayIsNotPairedByAGuess(t *testing.T) {
	captured := func(start int, rows string) []string {
		return []string{
			x("cuda_runtime", "cudaStreamBeginCapture", 1, start, 1, ""),
			x("cpu_op", "aten::mm", 1, start+10, 10, `"Input Dims":[[`+rows+`,8],[8,8]],"Input type":["float","float"]`),
			x("cuda_runtime", "cudaLaunchKernel", 1, start+12, 2, ""),
			x("cuda_runtime", "cudaStreamEndCapture", 1, start+30, 1, ""),
		}
	}
	ref := query.TraceRef{Patterns: []string{write(t, "",
		x("cuda_runtime", "cudaGraphLaunch", 1, 10, 5, `"correlation":1`), x("kernel", "gemm", 7, 20, 5, `"correlation":1,"device":0,"stream":7`))}}
	ref.Capture = write(t, "", captured(100, "4")...)
	askOf(t, ref, "stats type=kernel; group-by=op,shape").is("axes.op axes.shape", "aten::mm [[4,8],[8,8]]")

	ref.Capture = write(t, "", slices.Concat(captured(100, "4"), captured(200, "16"))...)
	inDoubt := askOf(t, ref, "stats type=kernel; group-by=op")
	inDoubt.is("axes.op", "(graph)")
	equal(t, "the warning", inDoubt.Warnings[0].Code, "gpu.capture-unpaired")
}
