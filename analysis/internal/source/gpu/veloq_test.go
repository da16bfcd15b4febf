package gpu

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// These are VeloQ's fifteen worked cases.

func traceA(t *testing.T) string {
	return write(t, `"distributedInfo":{"rank":0},`,
		x("user_annotation", "ProfilerStep#1", 1, 0, 1000, ""),
		x("cpu_op", "aten::matmul", 1, 100, 200, `"External id":7`),
		x("cuda_runtime", "cudaLaunchKernel", 1, 150, 20, `"External id":7,"correlation":99`),
		x("kernel", "void gemm_kernel", 7, 200, 300, `"External id":7,"correlation":99,"device":0,"stream":7`),
		x("cpu_op", "c10d::allreduce", 1, 500, 100, `"External id":8`),
		x("kernel", "ncclDevKernel_AllReduce", 8, 600, 200, `"correlation":100,"device":0,"stream":8`))
}

func traceM(t *testing.T) string {
	var events []string
	for rank := range 2 {
		ids := fmt.Sprintf(`"rank":%d,"External id":7`, rank)
		events = append(events,
			x("cpu_op", fmt.Sprint("op", rank), 1, 100+rank, 200, ids),
			x("cuda_runtime", "cudaLaunchKernel", 1, 150+rank, 20, ids+`,"correlation":99`),
			x("kernel", "k", 7+rank, 200, 300, fmt.Sprintf(`%s,"correlation":99,"device":0,"stream":%d`, ids, 7+rank)))
	}
	return write(t, "", events...)
}

func traceR(t *testing.T) string {
	return write(t, "", x("user_annotation", "ProfilerStep#1", 1, 0, 1000, ""),
		x("kernel", "plain", 7, 200, 300, `"rank":0`), x("kernel", "ncclDevKernel_AllReduce", 8, 600, 200, `"rank":0`))
}

// field collects a field of the objects in a JSON cell, or of the object itself.
func field(t *testing.T, cell any, path ...string) string {
	t.Helper()
	var value any
	if err := json.Unmarshal(cell.(json.RawMessage), &value); err != nil {
		t.Fatal(err)
	}
	var collect func(value any, path []string) []string
	collect = func(value any, path []string) (found []string) {
		if list, ok := value.([]any); ok {
			for _, item := range list {
				found = append(found, collect(item, path)...)
			}
			return found
		}
		if object, ok := value.(map[string]any); ok && len(path) > 0 {
			return collect(object[path[0]], path[1:])
		}
		return []string{label(value)}
	}
	return strings.Join(collect(value, path), " ")
}

func TestCase1Durations(t *testing.T) {
	path := write(t, "", x("cpu_op", "a", 1, 10, 1.5, ""), x("cpu_op", "b", 1, 20, 0.125, ""), x("cpu_op", "c", 1, 30, 2, ""))
	ask(t, path, "search").is("duration_ns", "1500", "125", "2000")
}

func TestCase2Survey(t *testing.T) {
	path := write(t, "", `{"ph":"M","name":"process_name","pid":1}`, `{"ph":"s","id":1,"ts":5,"pid":1,"tid":1}`, x("cpu_op", "op", 1, 1, 10, ""))
	equal(t, "counts", ask(t, path, "summary").survey(), entryCounts{Raw: 3, Parsed: 1, Markers: 1, Skipped: 1})
	equal(t, "index", field(t, ask(t, path, "inspect ids=cpu_op:0").Cell(0, "event"), "original_index"), "2")
	ask(t, path, "inspect ids=kernel:0,cpu_op:00,cpu_op:9,x").is("found", "false", "false", "false", "false")
}

func TestCases3To5Stats(t *testing.T) {
	a := traceA(t)
	ask(t, a, "search type=cpu-op; is-comm").is("name type", "c10d::allreduce cpu-op")
	ask(t, a, "stats type=cpu-op; group-by=type,name").has("key", "stats|name:aten::matmul|type:cpu-op")
	equal(t, "matched", ask(t, a, "stats group-by=; name=nothing*").Matched, 0)
	ask(t, a, "stats group-by=").is("key axes count", "stats| {} 6")
	if got := refuses(t, a, "stats group-by=python-context", "pytorch.query.python-stack-missing"); !strings.Contains(got.Message, "with_stack=True") {
		t.Errorf("the message is %q", got.Message)
	}
}

func TestCase6Correlate(t *testing.T) {
	got := ask(t, traceA(t), "correlate ids=kernel:3")
	equal(t, "events", field(t, got.Cell(0, "events"), "row_id"), "step:0 cpu_op:1 runtime:2 kernel:3")
	equal(t, "links", strings.Fields(field(t, got.Cell(0, "links"), "key")), []string{
		"link|external|cpu_op:1|runtime:2", "link|nesting|cpu_op:1|runtime:2", "link|correlation|runtime:2|kernel:3", "link|external|runtime:2|kernel:3",
		"link|nesting|step:0|cpu_op:1", "link|step|step:0|cpu_op:1", "link|step|step:0|kernel:3", "link|step|step:0|runtime:2",
	})
}

func TestCase7BothLaunchers(t *testing.T) {
	path := write(t, "", x("cpu_op", "op", 1, 100, 200, `"External id":7`), x("cuda_runtime", "cudaLaunchKernel", 1, 150, 20, `"External id":7,"correlation":99`),
		x("cuda_driver", "cuLaunchKernel", 1, 155, 10, `"correlation":99`), x("kernel", "k", 7, 200, 300, `"correlation":99`))
	got := ask(t, path, "correlate ids=cpu_op:0,kernel:3")
	for row := range 2 {
		equal(t, "events", field(t, got.Cell(row, "events"), "row_id"), "cpu_op:0 runtime:1 driver:2 kernel:3")
		links := field(t, got.Cell(row, "links"), "key")
		if !strings.Contains(links, "link|correlation|runtime:1|kernel:3") || !strings.Contains(links, "link|correlation|driver:2|kernel:3") {
			t.Errorf("the links are %s", links)
		}
	}
}

func TestCases8To10Scope(t *testing.T) {
	a, m := traceA(t), traceM(t)
	equal(t, "events", field(t, ask(t, m, "correlate ids=kernel:5").Cell(0, "events"), "name"), "op1 cudaLaunchKernel k")

	const filterParent, axisParent = "pytorch.query.local-filter-parent-required", "pytorch.query.stats-group-by-parent-required"
	refuses(t, a, "search stream=7", filterParent)
	refuses(t, m, "search device=0", filterParent)
	refuses(t, m, "search device=0; all-ranks", filterParent)
	refuses(t, m, "search", "pytorch.query.rank-scope-required")
	for question, grouping := range map[string]string{"stats group-by=device": "rank,device", "stats rank=0; group-by=stream": "by device,stream"} {
		if got := refuses(t, m, question, axisParent); !strings.Contains(got.Message, grouping) {
			t.Errorf("%s: the message is %q", question, got.Message)
		}
	}
	ask(t, m, "stats all-ranks; group-by=rank,device,stream").has("axes.rank axes.device axes.stream", "0 0 7", "1 0 8")
}

func TestCase11Timeline(t *testing.T) {
	path := write(t, "", x("cpu_op", "op", 1, 0, 300, ""), x("kernel", "k", 7, 100, 200, ""), x("kernel", "ncclDevKernel_AllReduce", 8, 250, 100, ""))
	ask(t, path, "timeline interval=100us").is("key cpu_ns gpu_ns comm_ns event_count",
		"bucket|0..100000 100000 0 0 1", "bucket|100000..200000 100000 100000 0 2", "bucket|200000..300000 100000 150000 50000 3", "bucket|300000..400000 0 50000 50000 1")
}

func TestCases12And13Slices(t *testing.T) {
	r := traceR(t)
	const columns = "attributed_gpu_ns attributed_comm_ns duration_ns"
	ask(t, r, "slices").is(columns, "500000 200000 1000000")
	ask(t, r, "slices rank=0").is(columns, "500000 200000 1000000")
	ask(t, r, "slices from=250us; to=650us").is(columns, "300000 50000 1000000")
	ask(t, r, "slices rank=0; from=850us; to=900us").is(columns)
	ask(t, r, "slices aggregate; group-by=step").is("key instances total_gpu_ns", "scope|1 1 500000")
}

func TestCase14Collectives(t *testing.T) {
	path := write(t, "", x("cpu_op", "c10d::allreduce", 1, 100, 100, ""),
		x("kernel", "ncclDevKernel_AllReduce", 7, 200, 200, ""), x("kernel", "ncclDevKernel_AllReduce", 8, 500, 200, ""))
	ask(t, path, "collectives").is("key confidence duration_ns",
		"collective|all_reduce|rank:none|step:none|ordinal:0 ordinal 300000", "collective|all_reduce|rank:none|step:none|ordinal:1 kernel-only 200000")
}

func TestCase15PythonStack(t *testing.T) {
	path := write(t, "", x("python_function", "a", 1, 0, 100, `"Python id":1,"Python parent id":null`),
		x("python_function", "b", 1, 10, 80, `"Python id":2,"Python parent id":1`),
		x("python_function", "c", 1, 20, 60, `"Python id":3,"Python parent id":2`), x("cpu_op", "op", 1, 30, 10, ""))
	event := ask(t, path, "inspect ids=cpu_op:3").Cell(0, "event")
	equal(t, "context and stack", field(t, event, "python_context", "name")+"; "+field(t, event, "python_stack", "name"), "c; a b c")
	ask(t, path, "stats type=cpu-op; group-by=python-path").is("axes.python-path", "a > b > c")
	ask(t, path, "stats type=python").is("axes.name self_ns", "a 20000", "b 20000", "c 50000")
	ask(t, path, "search under=b").is("name", "c", "op")
	ask(t, path, "tree type=python").is("path self_ns", "a 20000", "a > b 20000", "a > b > c 50000", "a > b > c > op 10000")
}
