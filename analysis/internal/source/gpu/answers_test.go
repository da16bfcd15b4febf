package gpu

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
	"veloq-lsp/internal/testenv"
)

// The figures in this file were computed from the reference traces by another program, in exact arithmetic.

const deviceWork = "type=kernel,memcpy,memset"

func TestStragglers(t *testing.T) {
	const columns = "rank late_count wait_ns caused_wait_ns"
	ddp := ask(t, shared(t, "captured/ddp-straggler"), "stragglers")
	ddp.is(columns, "1 8 0 308006080", "0 0 308006080 0")
	equal(t, "headline", ddp.Headline, "rank 1 late 8/8 · load_batch")

	ask(t, shared(t, "public/v100-dlrm-8-ranks"), "stragglers").is(columns,
		"7 5 1529000 35543000", "5 2 6034000 6276000", "4 1 6370000 4987000",
		"0 0 5581000 0", "1 0 11119000 0", "2 0 3275000 0", "3 0 9557000 0", "6 0 3341000 0")
	ask(t, shared(t, "public/v100-dlrm-8-ranks"), "stats type=kernel; is-comm; rank=0; group-by=comm-kind").is("axes.comm-kind count", "all_to_all 5", "all_reduce 3")

	two := ask(t, shared(t, "public/nccl-2-of-128-ranks"), "stragglers")
	two.is(columns, "1 3 248000 27158000", "0 1 27158000 248000")
	if said := fmt.Sprint(two.Warnings); !strings.Contains(said, "12 collective events") || !strings.Contains(said, "126 ranks") {
		t.Errorf("the warnings are %s", said)
	}

	calls := ask(t, shared(t, "captured/ddp-straggler"), "collectives rank=0; where=skew > 0ns")
	equal(t, "slow ranks", strings.Join(calls.lines("slow_rank"), ""), "11111111")
}

func TestDeviceTimeByOperatorAndModule(t *testing.T) {
	for name, want := range map[string][]string{
		"h100-qwen-stacks":      {"45647300", "(no launch) 13741827", "aten::mul 6752901", "aten::mm 6668679", "aten::copy_ 5101933"},
		"a100-ddp-nccl":         {"165185838", "record_param_comms 46876493", "aten::convolution_backward 39529069", "aten::cudnn_batch_norm_backward 20477579"},
		"sglang-prefill-stacks": {"492811563", "aten::mm 420305748", "aiter::mha_batch_prefill 20075158", "aiter::rmsnorm 17559439", "none 11696"},
		"vllm-decode-graph":     {"10717708", "(graph) 10388482", "aten::mm 276678", "aten::copy_ 45150", "aten::sub 4439"},
	} {
		got := ask(t, shared(t, "public/"+name), "stats group-by=op; "+deviceWork)
		equal(t, name, label(got.sum("total_ns")), want[0])
		got.has("axes.op total_ns", want[1:]...)
	}
	ask(t, shared(t, "public/h100-qwen-stacks"), "stats group-by=op; "+deviceWork).has("axes.op count", "(no launch) 509")
	ask(t, shared(t, "public/vllm-decode-graph"), "stats group-by=op; "+deviceWork).has("axes.op count", "(graph) 421")

	const byClass = "stats group-by=module-class; " + deviceWork
	ask(t, shared(t, "public/h100-qwen-stacks"), byClass).has("axes.module-class total_ns", "Qwen2Attention 12441454", "Linear 8997754", "Qwen2RMSNorm 7377993")
	ask(t, shared(t, "public/sglang-prefill-stacks"), byClass).has("axes.module-class total_ns",
		"MergedColumnParallelLinear 243643021", "RowParallelLinear 124930912", "QKVParallelLinear 51295484")
}

func TestForwardAndBackward(t *testing.T) {
	ddp := shared(t, "public/a100-ddp-nccl")
	ask(t, ddp, "stats group-by=phase; "+deviceWork).is("axes.phase total_ns", "backward 122751592", "forward 40355968", "optimizer 2078278")
	// The autograd thread inherits the annotation that the main thread has open, and each kernel counts once.
	equal(t, "under the annotation", ask(t, ddp, "stats under=## backward ##; "+deviceWork).sum("total_ns"),
		ask(t, ddp, "stats name=## backward ##; type=annotation").sum("gpu_ns"))
	equal(t, "under the autograd nodes", ask(t, ddp, "stats name=autograd::engine*; group-by=").sum("gpu_ns"), 122751592)
	ask(t, ddp, "stats group-by=type; type=cpu-op,step,runtime").is("gpu_ns", "165185838", "165185838", "165185838")
	ask(t, ddp, "stats group-by=").is("gpu_ns", "165185838")
}

func TestGaps(t *testing.T) {
	const columns = "cause duration_ns count"
	resnet := shared(t, "public/v100-resnet50-2021")
	ask(t, resnet, "gaps group-by=cause").is(columns, "host 382958000 1516", "device 9961000 7405")
	ask(t, resnet, "gaps group-by=host-op; limit=1").is("host_op duration_ns count", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__ 285214000 5")
	equal(t, "listed gaps", ask(t, resnet, "gaps").sum("duration_ns"), 392919000)
	ask(t, shared(t, "public/h100-qwen-stacks"), "gaps group-by=cause").is(columns, "device 1746470 1168", "host 1531419 30", "unknown 727643 508")
	ask(t, shared(t, "public/sglang-prefill-stacks"), "gaps group-by=cause").is(columns, "device 493284242 514", "host 1197768 18")
}

func TestBreakdownBySteps(t *testing.T) {
	resnet := shared(t, "public/v100-resnet50-2021")
	ask(t, resnet, "breakdown").is("span_ns compute_ns exposed_memory_ns idle_ns", "996477000 591532000 12026000 392919000")
	ask(t, resnet, "breakdown group-by=step").is("step partial span_ns",
		"5 true 118872000", "6 none 175153000", "7 none 179733000", "8 none 174564000", "9 none 182172000", "10 none 165983000")
	ask(t, resnet, "breakdown per=step").is("span_ns", label(float64(175153000+179733000+174564000+182172000+165983000)/5))
	ask(t, resnet, "breakdown group-by=step; expect=span > 160ms")
	ask(t, shared(t, "public/a100-cuda-graphs"), "breakdown group-by=step").is("step span_ns",
		"none 154359000", "550 216286000", "551 215570000", "552 216517000", "553 216211000", "554 212518000")
}

// htaRows returns the rows of the table in hta-figures.md that has this many figures after the trace's name.
func htaRows(t *testing.T, figures string) (rows [][]string) {
	page, err := os.ReadFile(testenv.Shared(t, "traces", "hta-figures.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|"+figures+"$").FindAllStringSubmatch(string(page), -1) {
		rows = append(rows, append([]string{match[1]}, strings.Fields(strings.ReplaceAll(match[2], "|", ""))...))
	}
	return rows
}

func TestBreakdownAgreesWithHTA(t *testing.T) {
	rows := htaRows(t, `((?: \d+ \|){6}) [-\d.]+ \| (?:yes|no).*`)
	equal(t, "rows", len(rows), 29)
	for _, row := range rows {
		var want [6]int64 // Span, idle, compute, non-compute, comm, overlapped.
		for i := range want {
			want[i], _ = strconv.ParseInt(row[i+1], 10, 64)
		}
		path := shared(t, "public/"+row[0])
		got := ask(t, path, "breakdown")
		if row[0] == "b200-eager-stacks" {
			// HTA counts the custom all-reduce as compute. Here its time moves to communication, and no other does.
			// The durations of the file's 73 multimem_all_reduce kernels add up to this. All its kernels run on stream 7, so none overlaps.
			const moved = 2_119_548
			want[2], want[3], want[4] = want[2]-moved, want[3]+moved, want[4]+moved
		}
		equal(t, row[0], [6]int64{
			got.sum("span_ns"), got.sum("idle_ns"), got.sum("compute_ns"),
			got.sum("exposed_comm_ns") + got.sum("exposed_memory_ns"), got.sum("comm_ns"), got.sum("overlap_ns"),
		}, want)
	}
}

func TestLaunchesAgreeWithHTA(t *testing.T) {
	rows := htaRows(t, `((?: \d+ \|){4})`)
	equal(t, "rows", len(rows), 6)
	for _, row := range rows {
		got := ask(t, shared(t, "public/"+row[0]), "launches")
		equal(t, row[0], fmt.Sprint(got.sum("count"), got.sum("cpu_ns")/1000, got.sum("gpu_ns")/1000, got.sum("delay_ns")/1000), strings.Join(row[1:], " "))
	}
	graph := shared(t, "public/vllm-decode-graph")
	equal(t, "a graph launch is charged once", ask(t, graph, "launches").sum("cpu_ns"),
		integer(ask(t, graph, "sql sql=SELECT sum(duration_ns) AS t FROM events WHERE id IN (SELECT parent_id FROM events WHERE type IN ('kernel', 'memcpy', 'memset'))").Cell(0, "t")))
}

func TestMemory(t *testing.T) {
	transformer := shared(t, "captured/transformer")
	ask(t, transformer, "memory").is("peak_allocated_bytes peak_reserved_bytes step op", "14180440 none 4 aten::_log_softmax_backward_data")
	ask(t, transformer, "memory step=6").is("peak_allocated_bytes step", "14180440 6")
	live := ask(t, transformer, "memory group-by=op")
	live.has("op live_bytes", "aten::linear 3145728", "aten::gelu 2097152", "aten::matmul 1572864")
	equal(t, "blocks and bytes", [2]int64{live.sum("blocks"), live.sum("live_bytes")}, [2]int64{43, 14180440})

	qwen := shared(t, "public/h100-qwen-stacks")
	ask(t, qwen, "memory device=0").is("peak_allocated_bytes peak_reserved_bytes", "2088508416 2629828608")
	live = ask(t, qwen, "memory device=0; group-by=op")
	live.has("op live_bytes", "(before recording) 984742400")
	equal(t, "the sum", live.sum("live_bytes"), 984742400+1103766016)

	equal(t, "old files have no totals", ask(t, shared(t, "public/v100-resnet50-2021"), "memory").Cell(0, "relative"), true)
}

// costs returns "line calls host backward" for each function of model.py, over the whole trace.
func costs(t *testing.T, path string) map[string]string {
	t.Helper()
	opened := openTrace(t, path).(verbs.Opened).Trace
	found, err := analyze.FunctionCosts(t.Context(), opened, "model.py")
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string]string{}
	for _, c := range found {
		n := float64(max(len(opened.Steps), 1))
		lines[fmt.Sprint(c.At.Line, " ", c.At.Function)] = fmt.Sprintf("%.0f %.0f %.0f", c.Calls*n, c.Host*n, c.HostBackward*n)
	}
	return lines
}

func TestFunctionCosts(t *testing.T) {
	equal(t, "model.py", costs(t, shared(t, "captured/transformer")), map[string]string{
		"23 forward": "8 18800878 27744593", "34 activation": "8 3425225 5260681", "51 forward": "8 19341420 38523671",
		"63 forward": "8 40826406 68259132", "77 forward": "4 47310105 76799894",
	})
	equal(t, "the regression", costs(t, shared(t, "captured/regression/after"))["38 activation_by_hand"], "10 99518115 64722496")
}

func TestRegression(t *testing.T) {
	before, after := shared(t, "captured/regression/before"), shared(t, "captured/regression/after")
	ask(t, after, "stats type=step; group-by=; baseline="+before).is("baseline.total_ns total_ns", "209741304 364048097")
	ask(t, after, "stats type=cpu-op; limit=3; baseline="+before).is("axes.name status delta.self_ns",
		"aten::mul added 80790706", "aten::tanh added 26349023", "aten::add both 21071245")
	ask(t, after, "stats type=python; name=model.py*activation*; sort=name; baseline="+before).is("axes.name status count",
		"model.py(34): activation removed 0", "model.py(38): activation_by_hand added 10")
}
