package gpu

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/testenv"
	"veloq-lsp/internal/testjob"
)

// A program is the kernels of one step of each rank.
type program [][]testjob.Kernel

// drawProgram returns ranks that each run a few GEMMs and then an all-reduce.
func drawProgram(t *rapid.T) program {
	ranks, gemms := make(program, rapid.IntRange(1, 3).Draw(t, "ranks")), rapid.IntRange(2, 3).Draw(t, "gemms")
	for rank := range ranks {
		for i := range gemms {
			ranks[rank] = append(ranks[rank], testjob.Kernel{Name: fmt.Sprint("gemm_", i), Micros: rapid.IntRange(40, 80).Draw(t, "micros")})
		}
		ranks[rank] = append(ranks[rank], testjob.Kernel{Name: testjob.AllReduce, Micros: rapid.IntRange(20, 80).Draw(t, "comm")})
	}
	return ranks
}

// time returns the nanoseconds that all ranks spend in one step on the kernels whose names begin so.
func (p program) time(prefix string) (ns float64) {
	for _, k := range slices.Concat(p...) {
		if strings.HasPrefix(k.Name, prefix) {
			ns += 1000 * float64(k.Micros)
		}
	}
	return ns
}

// record returns the files of some runs of the program, a folder for each. Every rank of every run has its own clock,
// its own step numbers and its own number of steps, in one cycle or two.
func (p program) record(t *rapid.T, runs int) map[string]string {
	files := map[string]string{}
	for rank, kernels := range p {
		first := rapid.IntRange(0, 20).Draw(t, "first step")
		for run := range runs {
			file := testjob.File{Rank: rank, Kernels: kernels, FirstStep: first, Start: int64(run+1)*1e8 + rapid.Int64Range(0, 5e6).Draw(t, "clock")}
			for cycle := range rapid.IntRange(1, 2).Draw(t, "cycles") {
				file.Steps, file.EmptyLast = rapid.IntRange(2, 4).Draw(t, "steps"), rapid.Bool().Draw(t, "empty last step")
				files[fmt.Sprintf("run%d/rank%d-%d.json", run, rank, cycle)] = file.Text()
				file.Start, file.FirstStep = file.Start+1e6, file.FirstStep+10
			}
		}
	}
	return files
}

// drawRef writes the files of some runs below root, and returns them as runs that are declared or are left to be detected.
func drawRef(t *rapid.T, root string, files map[string]string) query.TraceRef {
	dir, err := os.MkdirTemp(root, "job")
	if err != nil {
		t.Fatal(err)
	}
	return query.TraceRef{Patterns: []string{writeFiles(t, dir, files) + "/run*"}, Runs: rapid.Bool().Draw(t, "declared")}
}

// A perStepFigure is a question, and the column whose total is a known figure of one step.
type perStepFigure struct {
	question, column string
	want             float64
}

func TestVerbsGiveTheFiguresOfOneStepHoweverItWasRecorded(t *testing.T) {
	root := t.TempDir()
	testenv.CostlyProperty(t, 8, func(t *rapid.T) {
		p := drawProgram(t)
		ref := drawRef(t, root, p.record(t, rapid.IntRange(1, 3).Draw(t, "runs")))
		all, gemm, comm, steps := p.time(""), p.time("gemm"), p.time("nccl"), float64(len(p)*testjob.Period*1000)
		figures := []perStepFigure{
			{"stats type=kernel", "total_ns", all},
			{"stats type=step; group-by=rank", "total_ns", steps},
			{"stats type=step; group-by=type", "gpu_ns", all},
			{"stats type=cpu-op; name=aten::mm", "gpu_ns", gemm},
			{"search type=kernel", "duration_ns", all},
			{"launches type=kernel", "gpu_ns", all},
			{"timeline interval=1s", "gpu_ns", all},
			{"slices name=layer*", "attributed_gpu_ns", all},
			{"slices name=layer*; aggregate", "total_gpu_ns", all},
			{"tree type=cpu-op", "gpu_ns", all},
			{"collectives limit=1", "kernel_ns", comm},
			{"collectives group-by=kind", "kernel_ns", comm},
			{"breakdown limit=9", "compute_ns", gemm},
			{"breakdown limit=9", "span_ns", steps},
			{"gaps limit=1", "duration_ns", steps - all},
			{"gaps group-by=cause", "duration_ns", steps - all},
			{"roofline group-by=op", "gpu_ns", gemm},
			{"critical-path limit=1", "path_ns", steps},
			{"what-if type=kernel; scale=0.5", "measured_ns", steps},
		}
		for _, f := range figures {
			near(t, f.question, askOf(t, ref, f.question+"; all-ranks; per=step").figure(f.column), f.want, 1)
		}
	})
}

// concealments are ways in which a slowdown of gemm_0 on the last rank might be overlooked.
var concealments = map[string]func(t *rapid.T, text string) string{
	"nothing":      func(_ *rapid.T, text string) string { return text },
	"renamed":      func(_ *rapid.T, text string) string { return strings.ReplaceAll(text, "gemm_0", "custom") },
	"all renamed":  func(_ *rapid.T, text string) string { return strings.ReplaceAll(text, "gemm_", "custom_") },
	"cut off":      func(t *rapid.T, text string) string { return text[:rapid.IntRange(60, len(text)-20).Draw(t, "length")] },
	"left out":     func(*rapid.T, string) string { return "" },
	"no steps":     func(_ *rapid.T, text string) string { return strings.ReplaceAll(text, "ProfilerStep", "iteration") },
	"no launch":    func(_ *rapid.T, text string) string { return withoutLines(text, "cudaLaunchKernel") },
	"kernels lost": func(_ *rapid.T, text string) string { return withoutLines(text, `"name":"gemm_0"`) },
}

// withoutLines drops the events that mention something, and ends the list with one that does no harm.
func withoutLines(text, mention string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Contains(line, mention) })
	return strings.Replace(strings.Join(lines, "\n"), ",\n]}", "\n]}", 1)
}

func TestAPlantedSlowdownNeverPassesItsBudget(t *testing.T) {
	root := t.TempDir()
	testenv.CostlyProperty(t, 30, func(t *rapid.T) {
		fast := drawProgram(t)
		last := len(fast) - 1
		slow := append(slices.Clone(fast[:last]), slices.Clone(fast[last]))
		slow[last][0].Micros = testjob.MaxMicros // That is at least 18% more for all the kernels of all ranks.

		// A program that did not change passes, so it is the slowdown that fails.
		how := rapid.SampledFrom(append(slices.Sorted(maps.Keys(concealments)), "unchanged")).Draw(t, "concealment")
		if how == "unchanged" {
			slow = fast
		}
		files := slow.record(t, rapid.IntRange(1, 2).Draw(t, "runs"))
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if conceal := concealments[how]; conceal != nil && (strings.HasSuffix(how, "renamed") || strings.Contains(name, fmt.Sprint("rank", last))) {
				if files[name] = conceal(t, files[name]); files[name] == "" {
					delete(files, name)
				}
			}
		}
		ref, baseline := drawRef(t, root, files), drawRef(t, root, fast.record(t, rapid.IntRange(1, 3).Draw(t, "baseline runs")))
		args := schema.Args{
			"all-ranks": true, "per": "step", "type": []string{"kernel"}, "baseline": baseline.Patterns[0],
			"group-by": []string{rapid.SampledFrom([]string{"name", "type", "rank"}).Draw(t, "axis")},
			"expect":   []string{rapid.SampledFrom([]string{"change(sum(total)) < 5%", "change(total) < 5%", "delta(sum(total)) <= 10us"}).Draw(t, "budget")},
		}
		if rapid.Bool().Draw(t, "filter") {
			args["name"] = "gemm*"
		}
		outcome, err := engine.Ask(t.Context(), query.Query{Source: Source{}, Verb: verbNamed("stats"), Args: args, BaselineRuns: baseline.Runs}, ref, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := outcome.Answer
		if met := got.Error == nil && got.Budgets[0].Outcome == result.BudgetMet; met != (how == "unchanged") || got.Error == nil && !met {
			t.Fatalf("%v: %s %+v %+v", args, got.Headline, got.Error, got.Budgets)
		}
		if got.Error != nil && strings.Contains(got.Error.Code, ".query.") && !strings.Contains(got.Error.Code, "missing") {
			t.Fatalf("the budget fails for no reason of its own: %+v", got.Error)
		}
	})
}
