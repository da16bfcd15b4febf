package gpu

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

func TestABucketIsNeverBusierThanItIsWide(t *testing.T) {
	buckets := ask(t, shared(t, "public/v100-resnet50-2021"), "timeline step=7; interval=10ms")
	most := func(column string) (most int64) {
		for row := range buckets.Rows {
			most = max(most, integer(buckets.Cell(row, column)))
		}
		return most
	}
	if most("cpu_ns") < 41e6 || most("cpu_busy_ns") > 10e6 || most("cpu_busy_ns") < 9e6 || most("gpu_busy_ns") > 10e6 {
		t.Errorf("at most, a bucket has %d ns of host events, and is busy for %d on the host and %d on the device", most("cpu_ns"), most("cpu_busy_ns"), most("gpu_busy_ns"))
	}
	equal(t, "what is drawn", buckets.Chart.Values, []string{"gpu_busy_ns", "cpu_busy_ns", "comm_busy_ns"})

	// Operators nest, threads and streams overlap, and a step covers everything.
	path := write(t, "", x("user_annotation", "ProfilerStep#1", 1, 100, 200, ""),
		x("cpu_op", "outer", 1, 110, 40, ""), x("cpu_op", "inner", 1, 120, 10, ""), x("cpu_op", "backward", 2, 140, 80, ""), x("cuda_runtime", "cudaFree", 1, 250, 5, ""),
		x("kernel", "gemm", 7, 150, 100, `"device":0`), x("kernel", "ncclKernel", 8, 190, 70, `"device":0`), x("kernel", "ncclKernel", 9, 195, 10, `"device":0`))
	const columns = "cpu_busy_ns gpu_busy_ns comm_busy_ns"
	ask(t, path, "timeline interval=100us").is(columns, "90000 50000 10000", "25000 60000 60000")
	ask(t, path, "timeline interval=100us; name=inner").is(columns, "10000 0 0")
	ask(t, path, "timeline interval=100us; type=step").is(columns, "100000 0 0", "100000 0 0")
}

func TestTheDevicesFlameGraphHasEachKernelOnce(t *testing.T) {
	ddp := shared(t, "public/a100-ddp-nccl")
	width := ask(t, ddp, "tree step=5; where=depth == 0").sum("gpu_ns")
	equal(t, "width", width, ask(t, ddp, "stats type=kernel,memcpy,memset; step=5").sum("total_ns"))
	var page strings.Builder
	if err := result.WriteHTML(&page, diagnostics.File{}, []result.Answer{ask(t, ddp, "tree step=5").Answer}); err != nil || !strings.Contains(page.String(), "all · 51.6 ms") {
		t.Errorf("the graph is not drawn 51.6 ms wide (%v)", err)
	}

	path := write(t, "", x("user_annotation", "ProfilerStep#1", 1, 100, 500, ""), x("python_function", "a.py(1): train", 1, 105, 490, `"Python id":1`),
		x("cpu_op", "aten::mm", 1, 110, 20, `"Sequence number":1`), launched("forward", 1, 115, 150, 30, ""),
		x("user_annotation", "backward", 1, 200, 200, ""), x("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 2, 210, 50, ""),
		x("cuda_runtime", "cudaLaunchKernel", 2, 220, 5, `"correlation":2`), x("kernel", "gradient", 7, 230, 70, `"correlation":2`))
	ask(t, path, "tree where=depth == 0").is("gpu_ns", "30000", "70000")
	ask(t, path, "tree type=python; where=depth == 0").is("gpu_ns", "30000", "70000")
	ask(t, path, "tree type=step,annotation").is("name gpu_ns", "ProfilerStep* 100000", "backward 70000")
}

func TestAGraphReplayIsOneRowOfLaunches(t *testing.T) {
	graph := shared(t, "public/vllm-decode-graph")
	launches := try(t, at(graph), "launches limit=1")
	call := ask(t, graph, "stats name=hipGraphLaunch; type=runtime").sum("total_ns")
	answer{launches.Answer.Table, launches.Answer, t}.is("name count calls gpu_ns cpu_ns", fmt.Sprint("(graph) 421 1 10388482 ", call))
	closer, _ := launches.Drill(0)
	equal(t, "a closer look", run(t, at(graph), closer.Verb, closer.Args).Answer.Table.Cell(0, "name"), "hipGraphLaunch")

	// The delays are 8, 98 and 188 µs.
	queued := ask(t, write(t, "", launched("k", 1, 100, 110, 100, ""), launched("k", 2, 110, 210, 100, ""), launched("k", 3, 120, 310, 100, "")), "launches")
	queued.is("p50_delay_ns delay_ns", "98000 294000")
	equal(t, "headline", queued.Headline, "host 6.00 µs · device 300 µs · delay ~98.0 µs")
}

func TestTheStarterOfACompiledModelHasAllItsHostTime(t *testing.T) {
	path := write(t, "", x("cpu_op", "Torch-Compiled Region: 0/0", 1, 100, 1000, ""),
		x("user_annotation", "## Call CompiledFxGraph fabc123 ##", 1, 110, 980, ""), x("cpu_op", "aten::mm", 1, 200, 300, ""))
	starters := openTrace(t, path).Starters()
	top := starters[slices.IndexFunc(starters, func(s source.Starter) bool { return s.Name == "top-operators" })]
	equal(t, "self time", run(t, at(path), top.Verb, top.Args).Answer.Table.Totals["self_ns"], any(int64(1_000_000)))
}

func TestTheWorkOfOtherAccelerators(t *testing.T) {
	mtia := write(t, "", x("mtia_ccp_events", "fc-dtype_Float", 4, 100, 40, ""),
		x("mtia_ccp_events", "event_wait", 4, 140, 20, ""), x("mtia_ccp_events", "event_record_and_wait", 4, 160, 30, ""),
		x("mtia_ccp_events", "dma_request", 8, 190, 10, ""))
	ask(t, mtia, "breakdown").is("compute_ns exposed_memory_ns idle_ns", "40000 10000 50000")

	task := func(name string, start, duration int, args string) string {
		return fmt.Sprintf(`{"ph":"X","name":%q,"pid":96,"tid":2,"ts":"%d.000","dur":%d,"args":{%s}}`, name, start, duration, args)
	}
	const process = `{"ph":"M","name":"process_name","pid":96,"tid":0,"args":{"name":"Ascend Hardware"}}`
	for _, path := range []string{
		write(t, "", process, task("aclnnMm_MatMulV2", 100, 40, ""), task("EVENT_WAIT", 140, 50, ""), task("MEMCPY_ASYNC", 190, 10, ""), task("hcom_allReduce_", 200, 5, "")),
		write(t, "", task("aclnnMm_MatMulV2", 100, 40, `"Task Type":"AI_CORE"`), task("Notify", 140, 50, `"Task Type":"NOTIFY_WAIT"`),
			task("Copy", 190, 10, `"Task Type":"SDMA"`), task("hcom_allReduce_", 200, 5, `"Task Type":"COMMUNICATION"`), process),
	} {
		ask(t, path, "breakdown").is("compute_ns exposed_memory_ns comm_ns idle_ns", "40000 10000 5000 50000")
		ask(t, path, "stats type=kernel; group-by=device,stream,class").is("axes.stream axes.class", "2 gemm", "2 comm")
	}
}

// LBFGS calls its closure several times in one step, and works between the calls.
func TestAClosureIsNotTheOptimizersWork(t *testing.T) {
	const node = "autograd::engine::evaluate_function: MmBackward0"
	path := write(t, "", x("user_annotation", "Optimizer.step#LBFGS.step", 1, 100, 900, ""),
		x("user_annotation", "Optimizer.zero_grad#LBFGS.zero_grad", 1, 105, 4, ""), x("cpu_op", "aten::zero_", 1, 106, 2, ""),
		x("cpu_op", "aten::randn", 1, 110, 10, ""), x("cpu_op", "aten::mm", 1, 130, 20, `"Sequence number":1`), x("cpu_op", node, 1, 200, 50, ""),
		x("cpu_op", "aten::dot", 1, 300, 30, ""),
		x("cpu_op", "aten::mm", 1, 400, 20, `"Sequence number":2`), x("cpu_op", node, 1, 500, 50, ""),
		x("cpu_op", "aten::add_", 1, 600, 5, `"Sequence number":3`))
	ask(t, path, "stats type=cpu-op; group-by=phase").is("axes.phase total_ns", "backward 100000", "forward 50000", "optimizer 37000")
}

func TestOnlyRoundedTimesLetAChildOutlastItsParent(t *testing.T) {
	for _, c := range []struct{ start, duration, self float64 }{{110, 91, 9}, {110, 92, 100}, {110.5, 90.5, 100}, {200, 1, 100}} {
		path := write(t, "", x("cpu_op", "parent", 1, 100, 100, ""), x("cpu_op", "child", 1, c.start, c.duration, ""))
		equal(t, fmt.Sprint(c), ask(t, path, "stats name=parent").sum("self_ns"), int64(math.Round(1000*c.self)))
	}
}
