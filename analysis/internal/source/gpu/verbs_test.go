package gpu

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/synthetic"
	"veloq-lsp/internal/testenv"
)

// serving has two batches and no ProfilerStep. The second batch's kernel runs after the batch has returned.
func serving(t *testing.T) string {
	return write(t, "",
		x("python_function", "s.py(9): run_batch", 1, 100, 100, `"Python id":1`),
		x("cpu_op", "aten::mm", 1, 110, 20, `"External id":1,"Input Dims":[[2, 3], []]`), x("cuda_runtime", "cudaLaunchKernel", 1, 115, 5, `"External id":51,"correlation":51`),
		x("kernel", "my_exchange", 7, 125, 50, `"External id":51,"correlation":51,"device":0,"stream":7`),
		x("python_function", "s.py(9): run_batch", 1, 300, 100, `"Python id":2`),
		x("cpu_op", "aten::add", 1, 310, 20, `"External id":51`), x("cuda_runtime", "cudaLaunchKernel", 1, 315, 5, `"External id":52,"correlation":52`),
		x("kernel", "vectorized_elementwise_kernel<4, add>", 7, 450, 10, `"External id":52,"correlation":52,"device":0,"stream":7`),
		x("kernel", "queued_earlier_gemm", 7, 50, 30, `"correlation":9,"device":0,"stream":7`),
		x("gpu_user_annotation", "nccl:all_reduce", 7, 1, 900, ""))
}

func TestStepsStandIn(t *testing.T) {
	ref := at(serving(t))
	refuses(t, ref.Patterns[0], "stats per=step", "spec.no-steps")
	ref.Steps = "*: run_batch"
	askOf(t, ref, "search type=kernel").is("duration_ns step", "30000 none", "50000 0", "10000 1")
	askOf(t, ref, "stats type=kernel; group-by=; per=step").is("total_ns", "30000")
	askOf(t, ref, "stats type=step").is("count gpu_ns", "2 60000")
	askOf(t, ref, "slices").is("step attributed_gpu_ns", "0 50000", "1 10000")
	askOf(t, ref, "breakdown group-by=step").is("step span_ns", "none 30000", "0 95000", "1 285000")
	askOf(t, ref, "gaps step=1").is("duration_ns cause", "275000 host")
	askOf(t, ref, "sql sql=SELECT step, count(*) AS n FROM events WHERE step IS NOT NULL GROUP BY 1 ORDER BY 1").is("step n", "0 4", "1 4")
	ref.Steps = "run_batch"
	equal(t, "warnings", warningCodes(askOf(t, ref, "summary").Warnings), []string{"pytorch.trace.steps-unmatched"})
}

func TestClasses(t *testing.T) {
	ref := at(serving(t))
	askOf(t, ref, "stats type=kernel; group-by=class").is("axes.class total_ns", "gemm 80000", "elementwise 10000") // The operator decides for my_exchange.
	ref.Classes = []source.Class{{Name: "comm", Globs: []string{"my_*"}}, {Name: "mine", Globs: []string{"*gemm"}}}
	askOf(t, ref, "stats type=kernel; group-by=class").is("axes.class", "comm", "mine", "elementwise")
	askOf(t, ref, "breakdown").is("compute_ns exposed_comm_ns", "40000 50000")
	askOf(t, ref, "search type=comm").is("name comm_kind", "my_exchange unknown")
}

func TestDeviceWorkFollowsItsLaunch(t *testing.T) {
	path := serving(t)
	// The kernel's External id is its correlation id, and happens to be another operator's.
	equal(t, "events", field(t, ask(t, path, "correlate ids=kernel:3").Cell(0, "events"), "name"), "aten::mm cudaLaunchKernel my_exchange")
	equal(t, "events", field(t, ask(t, path, "correlate ids=python:4").Cell(0, "events"), "type"), "python runtime kernel")
	ask(t, path, "search type=kernel; under=aten::mm").is("name shape", "my_exchange [[2,3],[]]")
	ask(t, path, "search type=other").is("row_id", "other:9")
	equal(t, "origin", ask(t, path, "summary").TraceSpan.Origin, 50000)
}

func TestGraphLaunchFlowsToEachKernel(t *testing.T) {
	flow := func(phase string, tid, time int) string {
		return fmt.Sprintf(`{"ph":%q,"cat":"ac2g","id":5,"pid":1,"tid":%d,"ts":%d}`, phase, tid, time)
	}
	const ids = `"correlation":5,"External id":5`
	path := write(t, "", x("cuda_runtime", "cudaGraphLaunch", 1, 10, 5, ids), x("kernel", "a", 7, 20, 5, ids), x("kernel", "b", 7, 30, 5, `"correlation":5`),
		flow("s", 1, 10), flow("f", 7, 20), flow("f", 7, 30))
	equal(t, "links", strings.Fields(field(t, ask(t, path, "inspect ids=runtime:0").Cell(0, "event"), "links", "key")), []string{
		"link|correlation|runtime:0|kernel:1", "link|external|runtime:0|kernel:1", "link|flow|runtime:0|kernel:1",
		"link|correlation|runtime:0|kernel:2", "link|flow|runtime:0|kernel:2",
	})
	ask(t, path, "launches").is("name cpu_ns delay_ns", "(graph) 5000 5000")
}

func TestBaselineOnAnotherDevice(t *testing.T) {
	on := func(rank, device, micros int) string {
		return write(t, fmt.Sprintf(`"rank":%d,`, rank), x("kernel", "k", 7, 10, micros, fmt.Sprint(`"device":`, device)))
	}
	ask(t, on(0, 0, 30), "breakdown baseline="+on(5, 3, 20)).is("status delta.span_ns", "both 10000")
	job := at(on(0, 0, 30))
	job.Patterns = append(job.Patterns, on(1, 1, 50))
	askOf(t, job, "breakdown rank=1; baseline="+on(1, 0, 20)).is("status delta.span_ns", "both 30000")
}

func TestDeepPathsOfLongNamesStaySmall(t *testing.T) {
	var events []string
	for depth := range 300 {
		events = append(events, x("python_function", fmt.Sprint("nn.Module: ", strings.Repeat("é", 2000), depth), 1, depth, 1000-2*depth, `"Python id":1`))
	}
	path := write(t, "", events...)
	for question, column := range map[string]string{
		"tree type=python": "path", "stats group-by=python-path; limit=999": "axes.python-path", "stats group-by=module; limit=999": "axes.module",
	} {
		texts := ask(t, path, question).lines(column)
		slices.Sort(texts)
		equal(t, "distinct rows of "+question, len(slices.Compact(texts)), 300)
		if size := len(strings.Join(texts, "")); size > 300*(16<<10) {
			t.Errorf("%s has %d bytes of paths", question, size)
		}
	}
}

func TestUnanswerableQuestionsSayWhatToCapture(t *testing.T) {
	host, device := write(t, "", x("cpu_op", "op", 1, 1, 2, "")), write(t, "", x("kernel", "k", 7, 1, 2, ""))
	for _, c := range [][4]string{
		{host, "breakdown", "device-work-missing", "ProfilerActivity.CUDA"},
		{host, "gaps", "device-work-missing", "ProfilerActivity.CUDA"},
		{host, "memory", "memory-events-missing", "profile_memory=True"},
		{host, "stats group-by=module", "python-stack-missing", "with_stack=True"},
		{host, "tree type=python", "python-stack-missing", "with_stack=True"},
		{host, "stats group-by=shape", "shapes-missing", "record_shapes=True"},
		{host, "stragglers", "collectives-missing", "every rank"},
		{device, "launches", "launches-missing", "ProfilerActivity.CPU"},
		{device, "stats group-by=op", "operators-missing", "ProfilerActivity.CPU"},
		{device, "breakdown group-by=step", "steps-missing", "prof.step()"},
	} {
		if got := refuses(t, c[0], c[1], "pytorch.query."+c[2]); !strings.Contains(got.Message, c[3]) {
			t.Errorf("%s: the message is %q", c[1], got.Message)
		}
	}
	refuses(t, host, "stats expect=sum(gpu) < 1ms", "spec.unknown-column")
}

func TestErrorsComeInVeloQsOrder(t *testing.T) {
	path := traceM(t)
	keys := []string{"interval=soon", "type=kernal", "duration=5ms", "from=1ms", "stream=7", "name-regex=("}
	for _, code := range []string{
		"command.invalid-interval", "query.unknown-type", "command.invalid-duration", "query.missing-time-bound", "query.local-filter-parent-required",
	} {
		question := "timeline interval=1ms; " + strings.Join(keys, "; ")
		refuses(t, path, question, "pytorch."+code)
		keys = keys[1:]
	}
	refuses(t, path, "timeline all-ranks; interval=0.5ns; name-regex=(", "pytorch.query.interval-too-small")
}

// Call paths are handed to a statement only if it needs them, which its text need not show.
func TestSQLReachesPathColumnsWithoutNamingThem(t *testing.T) {
	path := write(t, "", x("cpu_op", "aten::mm", 1, 0, 10, ""), x("cuda_runtime", "cudaMalloc", 1, 2, 3, ""), x("cuda_runtime", "cudaFree", 1, 20, 3, ""))
	// The operator is the view's 23rd column.
	var renamed []string
	for i := range 23 {
		renamed = append(renamed, fmt.Sprint("c", i+1))
	}
	from := " FROM events e(" + strings.Join(renamed, ", ") + ")"
	for statement, want := range map[string]string{
		"SELECT count(*) AS n" + from + " WHERE c23 IS NULL":                                  "1",
		"SELECT count(*) AS n" + from + " WHERE c23 = 'aten::mm'":                             "2",
		"SELECT count(c23) AS n" + from:                                                       "2",
		"SELECT count(DISTINCT COLUMNS('^o.$')) AS n FROM events":                             "1",
		"SELECT count(*) AS n FROM events WHERE to_json(events)::VARCHAR LIKE '%p\":\"aten%'": "2",
		"SELECT count(#23) AS n FROM events":                                                  "2",
		"SELECT count(TRY(c23)) AS n" + from:                                                  "2",
	} {
		ask(t, path, "sql sql="+statement).is("n", want)
	}
}

func TestSQLViewAgreesWithStats(t *testing.T) {
	job := testenv.Root(t, "examples/pytorch/synthetic-gpu")
	const columns = "rank op phase class annotation"
	want := ask(t, job, "stats all-ranks; type=kernel; group-by=rank,op,phase,class,annotation; limit=999").lines("axes." + strings.ReplaceAll(columns, " ", " axes.") + " self_ns")
	got := ask(t, job, "sql sql=SELECT "+strings.ReplaceAll(columns, " ", ", ")+", sum(self_ns) AS self_ns FROM events WHERE type = 'kernel' GROUP BY ALL").lines(columns + " self_ns")
	slices.Sort(want)
	slices.Sort(got)
	equal(t, "rows", got, want)
	refuses(t, job, "sql sql=SELECT nothing FROM events", "pytorch.query.sql-invalid")
	refuses(t, job, "sql sql=DROP VIEW events", "pytorch.query.sql-forbidden")
}

func TestPrepStatusBuildsNothing(t *testing.T) {
	path := traceR(t)
	for _, c := range [][2]string{{"prep status", "false"}, {"prep status", "false"}, {"prep", "true"}, {"prep status", "true"}} {
		equal(t, c[0], slices.Compact(ask(t, path, c[0]).lines("present")), []string{c[1]})
	}
	if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 {
		t.Errorf("the trace's folder holds %v", beside)
	}
}

// Each row of each starter leads to a closer look that runs, and finds something.
func TestDrillsRun(t *testing.T) {
	for _, path := range []string{"synthetic-gpu", "cpu/after.pt.trace.json.gz"} {
		ref := at(testenv.Root(t, "examples/pytorch", path))
		held, err := engine.Open(t.Context(), ref, func(...string) {}, func(_, _ int64) {})
		if err != nil {
			t.Fatal(err)
		}
		defer held.Release()
		drills := 0
		for _, starter := range held.Starters() {
			outcome := run(t, ref, starter.Verb, starter.Args)
			for row := 0; row < min(len(outcome.Answer.Table.Rows), 3) && outcome.Drill != nil; row++ {
				if closer, ok := outcome.Drill(row); ok {
					drills++
					if got := run(t, ref, closer.Verb, closer.Args).Answer; got.Error != nil || got.Table.Matched == 0 {
						t.Errorf("%s, row %d: %v gives %+v", starter.Name, row, closer, got.Error)
					}
				}
			}
		}
		if drills < 5 {
			t.Errorf("%s has only %d drills", path, drills)
		}
	}
}

func TestValuesComeFromTheTrace(t *testing.T) {
	opened := openTrace(t, traceM(t))
	equal(t, "streams", schema.Values(opened.Values("stream", schema.Args{"rank": int64(1)})), []string{"8"})
	equal(t, "names by cost", schema.Values(opened.Values("name", nil)), []string{"k", "op0", "op1", "cudaLaunchKernel"})
	equal(t, "names of a type", schema.Values(opened.Values("name", schema.Args{"type": []string{"runtime"}})), []string{"cudaLaunchKernel"})
	opened = openTrace(t, write(t, "", x("kernel", "f(int*)", 7, 1, 1, "")))
	equal(t, "names as expressions", schema.Values(opened.Values("name-regex", nil)), []string{`f\(int\*\)`})
}

func TestExampleIsWhatItsGeneratorWrites(t *testing.T) {
	dir := t.TempDir()
	if err := synthetic.Example.Write(dir); err != nil {
		t.Fatal(err)
	}
	example := testenv.Root(t, "examples/pytorch/synthetic-gpu")
	const all = "row_id name start_ns duration_ns"
	equal(t, "events; run go run ./internal/synthetic/generate "+example,
		ask(t, example, "search all-ranks; limit=99999").lines(all), ask(t, dir, "search all-ranks; limit=99999").lines(all))
	if !bytes.Contains(synthetic.Example.Traces()[0], []byte("synthetic")) {
		t.Error("the trace does not say that it is synthetic")
	}
	ask(t, dir, "stragglers limit=1").is("rank suspect", label(int64(synthetic.Example.SlowRank))+" load_batch")
}

func TestLimitComesInVeloQsOrder(t *testing.T) {
	path, missing := traceM(t), filepath.Join(t.TempDir(), "missing.json")
	const limit = "query.limit-too-small"
	for _, c := range [][3]string{
		{path, "stats limit=0; from=1ms", "query.missing-time-bound"},
		{path, "stats limit=0; from=@1ms; to=0", "query.empty-time-window"},
		{path, "stats limit=0; group-by=nothing", limit},
		{path, "search limit=0; name-regex=(", limit},
		{path, "timeline limit=0; interval=0; all-ranks", limit},
		{path, "slices limit=0; aggregate; group-by=rank; all-ranks", limit},
		{missing, "search limit=0", "input.missing"},
		{missing, "collectives limit=0", limit},
		{missing, "timeline interval=soon", "command.invalid-interval"},
	} {
		refuses(t, c[0], c[1], "pytorch."+c[2])
	}
}

func TestPerLeavesSingleEventsWhole(t *testing.T) {
	ref := at(serving(t))
	ref.Steps = "*: run_batch"
	kernels := askOf(t, ref, "search type=kernel; per=step; expect=max(duration) == 50us, sum(duration) == 30us")
	kernels.is("duration_ns", "50000", "10000")
	equal(t, "headline", kernels.Headline, "✓ 2 kernels · 30.0 µs/step")
	gaps := askOf(t, ref, "gaps per=step")
	gaps.is("duration_ns", "275000", "45000")
	equal(t, "headline", gaps.Headline, "idle 160 µs/step · host 275 µs")
	askOf(t, ref, "slices per=step").is("duration_ns attributed_gpu_ns", "100000 50000", "100000 10000")
}

// steppedJob has, in each step of 1 ms, a gemm at 100 µs and an all-reduce of 200 µs at 600 µs, on each of some devices.
func steppedJob(t *testing.T, steps, devices, gemm int) string {
	var events []string
	for step := range steps {
		events = append(events, x("user_annotation", fmt.Sprint("ProfilerStep#", step), 1, 1000*step, 1000, ""))
		for device := range devices {
			for i, kernel := range []struct {
				name            string
				start, duration int
			}{{"gemm", 100, gemm}, {"ncclDevKernel_AllReduce", 600, 200}} {
				id, start := 100*step+10*device+i+1, 1000*step+kernel.start
				events = append(events, x("cuda_runtime", "cudaLaunchKernel", 1+device, start-10, 5, fmt.Sprintf(`"correlation":%d`, id)),
					x("kernel", kernel.name, 7, start, kernel.duration, fmt.Sprintf(`"correlation":%d,"device":%d,"stream":7`, id, device)))
			}
		}
	}
	return write(t, "", events...)
}

func TestPerDividesEachTracesListByItsOwnSteps(t *testing.T) {
	three, two := steppedJob(t, 3, 1, 300), steppedJob(t, 2, 1, 300)
	ask(t, three, "collectives per=step; baseline="+two+"; expect=sum(duration) == 200us, sum(baseline.duration) == 200us, sum(delta(duration)) == 0")
}

func TestColumnsMayBeWrittenAsTablesShowThem(t *testing.T) {
	ask(t, steppedJob(t, 1, 1, 300), "stats type=kernel; where=share > 50%").is("axes.name", "gemm")
}

func TestAFilterOnWhatWasNotRecordedSaysWhatToCapture(t *testing.T) {
	host := write(t, "", x("cpu_op", "aten::mm", 1, 0, 10, ""))
	for question, option := range map[string]string{
		"stats type=kernel": "ProfilerActivity.CUDA", "search type=python": "with_stack=True", "stats type=memory": "profile_memory=True",
		"search step=3": "prof.step()", "stats name=aten::mn": `"aten::mm"`,
	} {
		if warnings := ask(t, host, question).Warnings; len(warnings) != 1 || warnings[0].Code != "spec.no-match" || !strings.Contains(warnings[0].Hint, option) {
			t.Errorf("%s: got %+v, want a hint with %s", question, warnings, option)
		}
	}
}

func TestPerIsNeverSilentlyIgnored(t *testing.T) {
	for _, question := range []string{"sql per=step; sql=SELECT sum(duration_ns) AS total_ns FROM events", "inspect per=step; ids=step:0"} {
		refuses(t, steppedJob(t, 2, 1, 300), question, "spec.no-steps")
	}
}

func TestHeadlinesSayOnlyWhatTheRowsShow(t *testing.T) {
	job := steppedJob(t, 3, 2, 300)
	for question, want := range map[string]string{
		// Each device waits three times for 200 µs and twice for 300 µs, always for the host.
		"gaps group-by=cause":                                                "idle 2.40 ms · host 100%",
		"gaps group-by=cause; limit=1":                                       "idle 2.40 ms · host 100%",
		"timeline interval=500us; type=kernel":                               "6 buckets · peak 600 µs at 0 ns",
		"timeline interval=500us; limit=1":                                   "6 buckets · gpu 3.00 ms",
		"stats name=nccl*; type=kernel; group-by=name,step; expect=rows > 0": "✓ 1.20 ms · 6 kernels · ncclDevKernel_… 33%",
		"schema target=gaps":                                                 "JSON Schema of gaps",
		// The spans sum to twice the baseline's, and the longest is the same.
		"breakdown device=0; group-by=step; expect=change(max(span)) < 5%; baseline=" + steppedJob(t, 2, 2, 300): "✓ span 0% · compute 33% · comm 22% · idle 44%",
	} {
		equal(t, question, ask(t, job, question).Headline, want)
	}
}
