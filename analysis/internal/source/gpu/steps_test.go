package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
	"veloq-lsp/internal/testenv"
	"veloq-lsp/internal/testjob"
)

// figure returns the sum of a column over all the rows.
func (a answer) figure(column string) float64 { return human.Float(a.Totals[column]) }

// writeFiles writes files into a folder, and returns that.
func writeFiles(t failer, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatalf("%v", err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return dir
}

func (a answer) warnsOf(code string) bool {
	return strings.Contains(fmt.Sprint(a.Warnings), code)
}

func TestStepsOfRealTraces(t *testing.T) {
	mi250 := shared(t, "public/mi250-toy-train")
	near(t, "an empty last step does not count", ask(t, mi250, "stats type=kernel; per=step").figure("total_ns"), 111e3, 500)
	equal(t, "nor is it a row", ask(t, mi250, "stats type=step; per=step").figure("count"), 1)

	resnet := shared(t, "public/v100-resnet50-2021")
	near(t, "breakdown", ask(t, resnet, "breakdown per=step").figure("idle_ns"), 74.9e6, 0.05e6)
	near(t, "gaps", ask(t, resnet, "gaps per=step").figure("duration_ns"), 74.9e6, 0.05e6)
	near(t, "gaps by cause", ask(t, resnet, "gaps per=step; group-by=cause").figure("duration_ns"), 74.9e6, 0.05e6)

	sglang := at(shared(t, "public/sglang-prefill-stacks"))
	gap := askOf(t, sglang, "gaps limit=1")
	gap.is("host_op", "hipMemcpyWithStream")
	if !gap.warnsOf("gpu.earlier-work-missing") || !askOf(t, sglang, "breakdown").warnsOf("gpu.earlier-work-missing") {
		t.Error("nothing says that earlier work may be missing")
	}
	sglang.Steps = "step*"
	step := askOf(t, sglang, "breakdown per=step")
	near(t, "compute", step.figure("compute_ns"), 493e6, 0.5e6)
	near(t, "idle time", step.figure("idle_ns"), askOf(t, sglang, "gaps step=0").figure("duration_ns"), 0)
	if step.warnsOf("gpu.earlier-work-missing") || step.figure("idle_ns") < 100e3 {
		t.Errorf("the step has %v ns of idle time, and warns %v", step.figure("idle_ns"), step.Warnings)
	}

	vllm := at(shared(t, "public/vllm-decode-graph"))
	vllm.Steps = "execute*"
	equal(t, "a step that the host leaves early", askOf(t, vllm, "stats type=step").Headline, "device 10.7 ms · host 2.41 ms · 1 step")
	equal(t, "a budget on its host time", askOf(t, vllm, "stats type=step; expect=sum(total) < 1s").warnsOf("gpu.host-runs-ahead"), true)
	equal(t, "a budget on its device time", askOf(t, vllm, "stats type=step; expect=sum(gpu) < 1s").warnsOf("gpu.host-runs-ahead"), false)
}

func TestGapsAndBreakdownAgreeInEachStep(t *testing.T) {
	for _, name := range []string{"public/a100-cuda-graphs", "public/a100-ddp-nccl"} {
		path := shared(t, name)
		steps := ask(t, path, "breakdown group-by=step")
		for row := range steps.Rows {
			if step := steps.Cell(row, "step"); step != nil {
				equal(t, fmt.Sprint(name, " step ", step), ask(t, path, fmt.Sprint("gaps step=", step)).sum("duration_ns"), integer(steps.Cell(row, "idle_ns")))
			}
		}
	}
}

func TestARowHasOneShare(t *testing.T) {
	file := testjob.Of(testjob.Kernel{Name: "a", Micros: 50}, testjob.Kernel{Name: "b", Micros: 30}, testjob.Kernel{Name: "c", Micros: 20})
	dir := writeFiles(t, t.TempDir(), map[string]string{"t.json": file.Text()})
	got := ask(t, dir, "stats type=kernel; where=name != a")
	got.is("axes.name share_pct", "b 30", "c 20")
	equal(t, "headline", got.Headline, "200 µs · 8 kernels · b 30%")
}

func TestRunsAreToldFromCyclesAndRanks(t *testing.T) {
	type file struct {
		name        string
		rank        int
		second      int64
		first, size int
	}
	const none = testjob.NoRank
	for what, test := range map[string]struct {
		files []file
		want  string // The files of each run.
	}{
		"a rank that repeats its steps, at the same time": {[]file{{"a", 0, 0, 2, 3}, {"b", 0, 0, 2, 3}}, "a | b"},
		"steps that go on":                      {[]file{{"a", 0, 0, 2, 3}, {"b", 0, 9, 7, 3}}, "a b"},
		"two runs of two cycles":                {[]file{{"a", 0, 0, 2, 3}, {"b", 0, 1, 7, 3}, {"c", 0, 50, 2, 3}, {"d", 0, 51, 7, 3}}, "a b | c d"},
		"no ranks, one after the other":         {[]file{{"a", none, 0, 2, 3}, {"b", none, 9, 2, 3}}, "a | b"},
		"no ranks, at the same time":            {[]file{{"a", none, 0, 2, 3}, {"b", none, 0, 2, 3}}, "a b"},
		"no ranks, twice at the same time":      {[]file{{"a", none, 0, 2, 3}, {"b", none, 0, 2, 3}, {"c", none, 9, 2, 3}, {"d", none, 9, 2, 3}}, "a b | c d"},
		"a host whose clock is a run behind":    {[]file{{"a", 0, 100, 2, 3}, {"b", 1, 40, 2, 3}, {"c", 0, 160, 2, 3}, {"d", 1, 100, 2, 3}}, "a b | c d"},
		"a rank that the first run lacks":       {[]file{{"a", 0, 0, 2, 3}, {"b", 0, 60, 2, 3}, {"c", 1, 60, 2, 3}}, "a | b c"},
		"folders, whatever the order of clocks": {[]file{{"x/a", 0, 0, 2, 3}, {"x/b", 1, 70, 2, 3}, {"y/c", 0, 60, 2, 3}, {"y/d", 1, 10, 2, 3}}, "a b | c d"},
	} {
		files := map[string]string{}
		for _, f := range test.files {
			files[f.name+".json"] = testjob.File{
				Rank: f.rank, Start: 1e6 + f.second*1e6, FirstStep: f.first, Steps: f.size, Kernels: []testjob.Kernel{{Name: filepath.Base(f.name), Micros: 10}},
			}.Text()
		}
		got := ask(t, writeFiles(t, t.TempDir(), files), "stats type=kernel; all-ranks; group-by=run,name; sort=name")
		byRun := map[any][]string{}
		for row := range got.Rows {
			byRun[got.Cell(row, "axes.run")] = append(byRun[got.Cell(row, "axes.run")], label(got.Cell(row, "axes.name")))
		}
		var runs []string
		for _, names := range byRun {
			runs = append(runs, strings.Join(names, " "))
		}
		slices.Sort(runs)
		equal(t, what, strings.Join(runs, " | "), test.want)
		equal(t, what+": the warning", got.warnsOf("gpu.several-runs"), len(runs) > 1)
	}
}

func TestWorkWithoutALaunchCallTakesTheStepAroundIt(t *testing.T) {
	launch := func(id, start int) string {
		return x("cuda_runtime", "cudaLaunchKernel", 1, start, 5, fmt.Sprintf(`"correlation":%d`, id))
	}
	kernel := func(name string, stream, id, start, duration int) string {
		return x("kernel", name, stream, start, duration, fmt.Sprintf(`"correlation":%d,"device":0,"stream":%d`, id, stream))
	}
	// The device runs a whole step behind the host, and begins with work that was queued before the recording.
	path := write(t, "", x("user_annotation", "ProfilerStep#1", 1, 1000, 100, ""), x("user_annotation", "ProfilerStep#2", 1, 1100, 100, ""),
		launch(10, 1010), launch(12, 1030), launch(20, 1110), launch(22, 1130),
		kernel("gemm", 7, 5, 1005, 195), kernel("gemm", 7, 10, 1200, 100), kernel("triton", 7, 11, 1300, 50), kernel("add", 7, 12, 1350, 50),
		kernel("nccl", 9, 0, 1400, 50), kernel("gemm", 7, 20, 1450, 100), kernel("triton", 7, 21, 1550, 50), kernel("add", 7, 22, 1600, 50), kernel("nccl", 9, 0, 1650, 50))
	ask(t, path, "search type=kernel").is("name step", "gemm none", "gemm 1", "triton 1", "add 1", "nccl 1", "gemm 2", "triton 2", "add 2", "nccl 2")
	ask(t, path, "breakdown group-by=step").is("step span_ns", "none 195000", "1 250000", "2 250000")
	askOf(t, query.TraceRef{Patterns: []string{path}, Steps: "Profiler*"}, "stats type=kernel; group-by=step; sort=step").
		is("axes.step total_ns", "0 250000", "1 250000", "none 195000")
}

func TestEachRankOfOneFileHasItsOwnSteps(t *testing.T) {
	var events []string
	for rank, steps := range []int{2, 4} {
		for step := range steps {
			args, start, id := fmt.Sprintf(`"rank":%d`, rank), 1000+100*step+rank, 10*rank+step+1
			events = append(events, x("user_annotation", "iteration", 1+rank, start, 90, args),
				x("cuda_runtime", "cudaLaunchKernel", 1+rank, start+5, 5, fmt.Sprintf(`%s,"correlation":%d`, args, id)),
				x("kernel", "gemm", 7+rank, start+20, 10+20*rank, fmt.Sprintf(`%s,"correlation":%d,"device":%d,"stream":7`, args, id, rank)))
		}
	}
	ref := query.TraceRef{Patterns: []string{write(t, "", events...)}, Steps: "iteration"}
	for question, column := range map[string]string{"stats type=kernel; ": "total_ns", "search type=kernel; ": "duration_ns", "breakdown ": "compute_ns"} {
		equal(t, question, askOf(t, ref, question+"all-ranks; per=step").figure(column), 40e3)
	}
}

func TestStepsOfAnyLengthHoldTheirEvents(t *testing.T) {
	testenv.CostlyProperty(t, 25, func(r *rapid.T) {
		var events, want []string
		start := rapid.IntRange(-5000, 5000).Draw(r, "first start")
		for step := range rapid.IntRange(1, 12).Draw(r, "steps") {
			length := rapid.SampledFrom([]int{2, 3, 1000, 100_000_000}).Draw(r, "length")
			events = append(events, x("user_annotation", "iteration", 1, start, length, ""),
				x("cpu_op", "inside", 1, start, 1, ""), x("cpu_op", "inside", 1, start+length-1, 1, ""),
				x("cpu_op", "across the end", 2, start+length-1, 2, ""))
			want = append(want, fmt.Sprint(step, " 2"))
			start += length + rapid.SampledFrom([]int{0, 1, 50_000}).Draw(r, "pause")
		}
		ref := query.TraceRef{Patterns: []string{write(t, "", events...)}, Steps: "iteration"}
		askOf(r, ref, "stats type=cpu-op; group-by=step; only=step!=none; sort=step").is("axes.step count", want...)
	})
}

func TestFunctionCostsAreByWholeSteps(t *testing.T) {
	frame := func(start, duration int) string {
		return x("python_function", "model.py(3): forward", 1, start, duration, fmt.Sprintf(`"Python id":%d`, start))
	}
	step := func(number, start int) string {
		return x("user_annotation", fmt.Sprint("ProfilerStep#", number), 1, start, 100, "")
	}
	operator := func(start int) string { return x("cpu_op", "aten::mm", 1, start, 5, "") }
	path := write(t, "", step(1, 1000), frame(1010, 40), operator(1020), step(2, 1100), frame(1110, 60), operator(1120), step(3, 1200))
	costs, err := analyze.FunctionCosts(t.Context(), openTrace(t, path).(verbs.Opened).Trace, "model.py")
	if err != nil || len(costs) != 1 {
		t.Fatal(costs, err)
	}
	for _, cost := range costs {
		equal(t, "calls and time", []float64{cost.Calls, cost.Host}, []float64{1, 50e3})
	}
}

func TestAnEmptyLastStepOfTheUsersIsNotWhole(t *testing.T) {
	file := testjob.Of(testjob.Kernel{Name: "gemm", Micros: 50})
	file.EmptyLast = true
	ref := at(writeFiles(t, t.TempDir(), map[string]string{"t.json": file.Text()}))
	ref.Steps = "Profiler*"
	equal(t, "kernel time", askOf(t, ref, "stats type=kernel; per=step").figure("total_ns"), 50e3)
}

func TestAPinIsOfTheFigureThatIsJudged(t *testing.T) {
	files := map[string]string{}
	for i, micros := range []int{100, 100, 220} {
		files[fmt.Sprint(i, ".json")] = testjob.Of(testjob.Kernel{Name: "gemm", Micros: micros}).Text()
	}
	ref := at(writeFiles(t, t.TempDir(), files) + "/*.json")
	equal(t, "the worst run and a tenth", try(t, ref, "stats type=kernel; per=step").Pin, "sum(total) <= 250us")
	ref.Runs = true
	equal(t, "the median run and a tenth", try(t, ref, "stats type=kernel; per=step").Pin, "sum(total) <= 110us")
}
