package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
	"veloq-lsp/internal/testjob"
)

// gemms returns a trace whose steps each run gemm_0, gemm_1 and so on for these times.
func gemms(micros ...int) testjob.File {
	var kernels []testjob.Kernel
	for i, time := range micros {
		kernels = append(kernels, testjob.Kernel{Name: fmt.Sprint("gemm_", i), Micros: time})
	}
	return testjob.Of(kernels...)
}

// runsOf returns the files NAME1.json, NAME2.json and so on, in each of which one kernel takes one of these times.
func runsOf(name string, micros ...int) map[string]string {
	files := map[string]string{}
	for i, time := range micros {
		files[fmt.Sprint(name, i+1, ".json")] = gemms(time).Text()
	}
	return files
}

func merged(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// judged runs stats with some flags and one budget. It checks the budget's outcome, or else the error's code.
func judged(t *testing.T, flags, budget, want string) outcome {
	t.Helper()
	args := slices.Concat([]string{"pytorch", "stats"}, strings.Fields(flags), []string{"--expect", budget})
	if want == "met" || want == "inconclusive" {
		return call(t, 0, args...).has("meta/budgets/0/outcome", want)
	}
	return call(t, 1, args...).has("error/code", "spec."+want)
}

const noSlower = "change(sum(self)) < 5%"

func TestReferenceRegressionsFailTheirBudgets(t *testing.T) {
	gate := testenv.Shared(t, "gate")
	sandbox(t, nil)
	t.Chdir(gate)
	judged(t, "renamed.json --baseline before.json --name *gemm* --per step", noSlower, "expect-no-rows")
	judged(t, "cpuonly.json --baseline before.json --name *gemm* --per step", noSlower, "expect-no-rows")
	judged(t, "ranks_missing --baseline ranks_before --all-ranks --name gemm* --per step", noSlower, "expect-incomplete").prints("lacks rank 3")
	judged(t, "uneven --all-ranks --type kernel --per step", "sum(self) < 50us", "expect-failed").has("meta/budgets/0/measured", "129 µs")
	judged(t, "cut.json --type kernel", "sum(self) < 150us", "expect-incomplete").prints("cut short")
	for _, budget := range []string{"status != added and " + noSlower, "status != Added", "status != new", `name != "*gemm*"`} {
		judged(t, "slow.json --baseline before.json --type kernel", budget, "invalid-clause")
	}
}

func TestBudgetsOverSeveralRuns(t *testing.T) {
	sandbox(t, merged(runsOf("good", 100, 100, 100, 100, 100), runsOf("bad", 177), runsOf("spike", 100, 101, 102, 103, 200),
		runsOf("noisy", 100, 110, 120), runsOf("slow", 110, 120, 130), runsOf("even", 100, 102, 110, 120), runsOf("lucky", 80, 100, 100)))
	const kernels = " --type kernel --per step"

	judged(t, "bad1.json --baseline good*"+kernels, noSlower, "expect-failed").has("meta/budgets/0/measured", "+77%").
		has("meta/warnings/0/code", "gpu.several-runs").has("data/rows/0/baseline/self_ns", "100000.0")

	// Declared runs are judged by their median, and detected ones each by itself.
	judged(t, "--runs spike* --baseline-runs good*"+kernels, noSlower, "met").
		has("meta/budgets/0/measured", "+2%").has("meta/budgets/0/spread", "±50%").has("meta/warnings", nil).has("data/rows/0/self_ns", "121200.0")
	judged(t, "spike* --baseline-runs good*"+kernels, noSlower, "expect-failed").has("meta/budgets/0/measured", "+100%")
	judged(t, "good1.json --baseline-runs lucky*"+kernels, noSlower, "met")
	judged(t, "good1.json --baseline lucky*"+kernels, noSlower, "expect-failed").has("meta/budgets/0/measured", "+25%")

	// Of two middle values the worse counts, on either side and in either direction.
	judged(t, "--runs even*"+kernels, "sum(self) < 105us", "expect-failed").has("meta/budgets/0/measured", "110 µs")
	judged(t, "--runs even*"+kernels, "sum(self) > 105us", "expect-failed").has("meta/budgets/0/measured", "102 µs")
	judged(t, "noisy2.json --baseline-runs even*"+kernels, noSlower, "expect-failed").has("meta/budgets/0/baseline", "102 µs")

	// Only a positive upper bound on a change that the best run meets is inconclusive.
	for _, budget := range []string{noSlower, "delta(sum(self)) <= 5us", "change(self) < 5%"} {
		judged(t, "--runs noisy* --baseline good1.json"+kernels, budget, "inconclusive").has("meta/warnings/0/code", "spec.expect-inconclusive")
		judged(t, "--runs slow* --baseline good1.json"+kernels, budget, "expect-failed")
	}
	judged(t, "--runs noisy* --baseline good1.json"+kernels, "change(sum(self)) <= 0%", "expect-failed")
	judged(t, "--runs lucky* --baseline good1.json"+kernels, "change(sum(self)) < -10%", "expect-failed")
	judged(t, "--runs noisy*"+kernels, "sum(self) < 105us", "expect-failed")

	// Plain totals stay sums, and run is an axis.
	call(t, 0, "pytorch", "stats", "--runs", "noisy*", "--type", "kernel").has("data/rows/0/total_ns", 4*330000)
	call(t, 0, "pytorch", "stats", "--runs", "noisy*", "--type", "kernel", "--per", "step", "--group-by", "run").
		has("data/rows/2/axes/run", "noisy3.json").has("data/rows/2/total_ns", "120000.0")
	call(t, 0, "pytorch", "stats", "--runs", "noisy*", "--type", "kernel", "--per", "step", "--only", "run!=noisy1*").has("data/rows/0/total_ns", "115000.0")
	call(t, 0, "pytorch", "stats", "--runs", "noisy*", "--type", "kernel", "--per", "step", "--format", "table").prints("3 runs ±9.1% · 110 µs/step")
	call(t, 0, "pytorch", "stats", "--runs", "noisy*", "--baseline-runs", "spike*", "--type", "kernel", "--per", "step", "--group-by", "run").
		has("data/count", 3).has("data/rows/0/axes/run", "noisy1.json").has("data/rows/0/delta/total_ns", "-21200.0")
	call(t, 2, "pytorch", "stats", "--runs", "noisy1.json", "noisy2.json").prints("needs quotes")
}

func TestEachRowHasItsOwnMedianAndRowsHoldInEveryRun(t *testing.T) {
	sandbox(t, map[string]string{
		"base.json": gemms(100, 100, 100).Text(), "a1.json": gemms(200, 100, 100).Text(), "a2.json": gemms(100, 200, 100).Text(),
		"a3.json": gemms(100, 100, 200, 1).Text(), "empty/run1/trace.json": gemms(100).Text(), "empty/run2/train.log": "killed",
	})
	judged(t, "--runs a?.json --baseline base.json --type kernel", "change(self) < 5%", "met")
	judged(t, "--runs a?.json --type kernel", "rows <= 3", "expect-failed")
	call(t, 1, "pytorch", "stats", "--runs", "empty/run*").has("error/code", "pytorch.input.missing").prints("empty/run2")
}

func TestSingleEventsOfSeveralRunsAreComparedByTheirMean(t *testing.T) {
	files := map[string]string{}
	for name, micros := range map[string]int{"after1": 40, "after2": 60, "before1": 10, "before2": 20, "before3": 30} {
		files[name+".json"] = testjob.Of(testjob.Kernel{Name: testjob.AllReduce, Micros: micros}).Text()
	}
	sandbox(t, files)
	call(t, 0, "pytorch", "collectives", "--runs", "after*", "--baseline-runs", "before*", "--per", "step", "--expect", "sum(kernel) <= 60us").has("meta/budgets/0/measured", "60.0 µs").
		has("data/count", 4).has("data/rows/0/status", "both").has("data/rows/0/delta/kernel_ns", "30000.0")
}

func TestMemoryMustHoldInEveryRun(t *testing.T) {
	files := map[string]string{}
	for i, peak := range []int{1000, 1000, 5000} {
		files[fmt.Sprint("m", i, ".json")] = fmt.Sprintf(`{"distributedInfo": {"rank": 0}, "traceEvents": [
			{"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 1, "tid": 1, "ts": 1000,
			 "args": {"Bytes": %d, "Total Allocated": %[1]d, "Addr": 64, "Device Type": 1, "Device Id": 0}}]}`, peak)
	}
	sandbox(t, files)
	call(t, 1, "pytorch", "memory", "--runs", "m?.json", "--expect", "max(peak_allocated) < 2000B").has("error/code", "spec.expect-failed")
	call(t, 0, "pytorch", "memory", "--runs", "m?.json", "--expect", "max(peak_allocated) <= 5000B")
}

func TestWorkThatLeavesAFilterFailsTheBudget(t *testing.T) {
	renamed := func(before testjob.File, micros int) string {
		before.Kernels = slices.Clone(before.Kernels)
		before.Kernels[1] = testjob.Kernel{Name: "new_kernel", Micros: micros}
		return before.Text()
	}
	sandbox(t, map[string]string{
		"before.json": gemms(100, 20).Text(), "renamed.json": renamed(gemms(100, 20), 200), "faster.json": renamed(gemms(100, 20), 10),
		"tiny-before.json": gemms(200, 1).Text(), "tiny.json": renamed(gemms(200, 1), 1),
		"moved.json": strings.ReplaceAll(gemms(100, 200).Text(), "layer1", "block1"),
	})
	const against = " --baseline before.json --type kernel "
	for _, filter := range []string{"--name gemm*", "--name-regex gemm", "--name gemm* --group-by type", "--only name=gemm*", "--where baseline.self>1us"} {
		judged(t, "renamed.json"+against+filter, noSlower, "expect-incomplete").prints("gemm_1", "17%")
		judged(t, "renamed.json"+against+filter+" --allow-incomplete", noSlower, "met")
	}
	judged(t, "moved.json"+against+"--under layer*", noSlower, "expect-incomplete").prints("layer1")
	judged(t, "renamed.json"+against+"--name gemm_1 --allow-incomplete", noSlower, "expect-no-rows")

	// A kernel that is replaced within the filter is measured, and a loss of under 1% is no cause.
	judged(t, "faster.json"+against, noSlower, "met")
	judged(t, "faster.json"+against+"--under layer*", noSlower, "met")
	judged(t, "tiny.json --baseline tiny-before.json --name gemm*", noSlower, "met")
	judged(t, "renamed.json"+against+"--name gemm_1", "status == removed", "met")
	judged(t, "renamed.json"+against+"--name gemm*", "delta(rows) < 0", "met")
}

func TestLostDataFailsTheBudgetsThatItBearsOn(t *testing.T) {
	whole, short := gemms(100), gemms(150)
	short.Steps = 2
	cut := whole.OfRank(1).Text()
	sandbox(t, map[string]string{
		"whole.json": whole.Text(), "short.json": short.Text(), "other-rank.json": whole.OfRank(5).Text(),
		"cut/0.json": whole.Text(), "cut/1.json": cut[:len(cut)/2], "both/0.json": whole.Text(), "both/1.json": cut, "both/train.log": "step 1",
		"unended.json":    strings.Replace(whole.Text(), `"dur":100,`, `"dur":-1,`, 1),
		"host-only.json":  strings.NewReplacer(`"kernel"`, `"unknown"`, `"cuda_runtime"`, `"unknown"`).Replace(whole.Text()),
		"stepless/0.json": whole.Text(), "stepless/1.json": strings.ReplaceAll(cut, "ProfilerStep", "iteration"),
	})
	judged(t, "cut --all-ranks --type kernel", "sum(self) < 1s", "expect-incomplete").prints("cut/1.json")
	judged(t, "cut --all-ranks --type kernel", "rows == 1", "expect-incomplete")
	judged(t, "both --baseline cut --all-ranks --type kernel --per step", "change(sum(self)) < 500%", "expect-incomplete").prints("in the baseline")
	judged(t, "cut --all-ranks --type kernel --allow-incomplete", "sum(self) < 1s", "met")
	judged(t, "cut --rank 0 --type kernel", "sum(self) < 1s", "met")
	judged(t, "unended.json --type kernel", "sum(self) < 350us", "expect-incomplete").prints("1 of 4 events")
	judged(t, "stepless --all-ranks --type kernel --per step", "sum(self) < 150us", "expect-incomplete").prints("stepless/1.json")

	judged(t, "whole.json --baseline both --all-ranks --type kernel", noSlower, "expect-incomplete").prints("lacks rank 1")
	judged(t, "host-only.json --baseline whole.json", noSlower, "expect-incomplete").prints("lacks the device work of rank 0")
	judged(t, "host-only.json --baseline whole.json --type annotation", noSlower, "met")
	judged(t, "whole.json --baseline both --rank 0 --type kernel", noSlower, "met")
	judged(t, "whole.json --baseline other-rank.json --type kernel", noSlower, "met")
	call(t, 0, "pytorch", "stats", "whole.json", "--baseline", "both", "--all-ranks").has("meta/warnings/0/code", "spec.ranks-differ")

	// Half the steps at one and a half times the cost sum to less.
	judged(t, "short.json --baseline whole.json --type kernel", noSlower, "expect-incomplete").prints("+50%")
}

func TestLiteralsThatCannotMatchAreRefused(t *testing.T) {
	const pointer = "void fill<float*, count>(float*)"
	sandbox(t, map[string]string{"a.json": testjob.Of(testjob.Kernel{Name: "gemm_0", Micros: 9}, testjob.Kernel{Name: pointer, Micros: 9}).Text()})
	const compared = "a.json --baseline a.json --type kernel"
	for _, budget := range []string{"status != added && rows > 9", "name != relu - self < 1ns", "name != relu or count < 1", "name != gemm_?", "status != gone"} {
		judged(t, compared, budget, "invalid-clause")
	}
	judged(t, compared+" --group-by phase", "phase != Backward", "invalid-clause")
	judged(t, compared+" --group-by class", "class != matmul", "invalid-clause")
	judged(t, compared, `name != "relu and self < 1ns"`, "met")
	judged(t, compared, `name != "*nccl*"`, "met")
	judged(t, compared, `name != "`+pointer+`"`, "expect-failed")
}

const gateSpec = `traces:
  after: run2.json
  before: run1.json
defaults: {trace: after, type: kernel, per: step}
queries:
  step-time:
    verb: stats
    baseline: before
    expect:
      - change(sum(self)) < 5%
`

func TestFixChangesNothingThatABudgetMeasures(t *testing.T) {
	for what, spec := range map[string]string{
		"a missing trace":          strings.Replace(gateSpec, "run2.json", "run3.json", 1),
		"a trace's name":           strings.Replace(gateSpec, "baseline: before", "baseline: aftr", 1),
		"a percentile":             gateSpec + "      - p90 < 1ms\n",
		"a unit":                   gateSpec + "      - sum(self) < 500\n",
		"a second condition":       gateSpec + "      - status != added\n        - rows > 9\n",
		"a scope":                  strings.Replace(gateSpec, "run2.json", "ranks", 1) + "    all-ranks: true\n    device: 0\n",
		"a second expect":          gateSpec + "    expect: [status == added]\n",
		"a second query":           "traces: {a: run1.json}\nqueries:\n  q: {verb: stats}\n  q: {verb: stats, expect: [status == added]}\n",
		"a default":                strings.Replace(gateSpec, "type: kernel", "type: kernels", 1),
		"a key's plural":           gateSpec + "    steps: 2\n",
		"a budget in the defaults": "traces: {a: run1.json}\ndefaults: {expect: [rows > 9]}\nqueries:\n  q: {verb: stats, type: kernal}\n",
		"a merged query":           "traces: {a: run1.json}\nqueries:\n  q: &q {verb: stats, type: kernal}\n  r: {<<: *q, expect: [rows > 0]}\n",
		"lost data":                strings.Replace(gateSpec, "run2.json", "cut.json", 1),
	} {
		t.Run(what, func(t *testing.T) {
			text := gemms(100).Text()
			sandbox(t, merged(runsOf("run", 100, 150), map[string]string{
				"a.veloq.yaml": spec, "ranks/0.json": text, "ranks/1.json": gemms(200).OfRank(1).Text(), "cut.json": text[:len(text)-90],
			}))
			if call(t, 1, "check", "--fix", ".").warns("for you"); read(t, "a.veloq.yaml") != spec {
				t.Errorf("the spec became\n%s", read(t, "a.veloq.yaml"))
			}
		})
	}
}

func TestFixMendsWhatNoBudgetDependsOn(t *testing.T) {
	spec := func(key, glob, sort, typ, path string) string {
		return strings.Replace(gateSpec, "defaults", "  spare: "+path+"\ndefaults", 1) +
			fmt.Sprintf("    %s: name\n    name: %s\n    sort: %s\n  other:\n    verb: stats\n    type: %s\n", key, glob, sort, typ)
	}
	sandbox(t, merged(runsOf("run", 100, 100), map[string]string{"a.veloq.yaml": spec("group_by", "*gemm*", "cuont", "kernal", "rnu1.json")}))
	call(t, 0, "check", "--fix", ".")
	if got, want := read(t, "a.veloq.yaml"), spec("group-by", `"*gemm*"`, "count", "kernel", "run1.json"); strings.ReplaceAll(got, "'", `"`) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestStrictFailsOnWarningsButNotOnFindings(t *testing.T) {
	sandbox(t, merged(runsOf("noisy", 100, 110, 120), runsOf("run", 100), map[string]string{
		"noisy.veloq.yaml":  strings.Replace(gateSpec, "run2.json", `{runs: "noisy*.json"}`, 1),
		"advice.veloq.yaml": "traces: {a: run1.json}\nqueries:\n  what-to-fix: {verb: advise}\n",
		"empty.veloq.yaml":  "# To do.\n",
		"both.veloq.yaml":   "traces:\n  a: {path: run1.json, runs: run1.json}\n",
	}))
	call(t, 0, "check", "noisy.veloq.yaml").prints("warning: step-time: ", "[spec.expect-inconclusive]")
	call(t, 0, "run", "noisy.veloq.yaml").prints("? self +10% ±10%")
	call(t, 1, "check", "--strict", "noisy.veloq.yaml")
	call(t, 0, "run", "advice.veloq.yaml", "--format", "json").prints(`"finding"`)
	call(t, 0, "check", "--strict", "advice.veloq.yaml")
	call(t, 1, "check", "empty.veloq.yaml").prints("[spec.empty]")
	call(t, 1, "check", "both.veloq.yaml").prints("both path and runs")
}

func TestAnOldDefaultDoesNotBreakAKeyThatAVerbGained(t *testing.T) {
	spec := func(axis string) string {
		return "traces: {a: a.json}\ndefaults: {group-by: " + axis + "}\nqueries:\n  sums: {verb: stats}\n  calls: {verb: collectives}\n"
	}
	sandbox(t, map[string]string{
		"a.json": testjob.Of(testjob.Kernel{Name: testjob.AllReduce, Micros: 50}).Text(), "name.veloq.yaml": spec("name"), "rank.veloq.yaml": spec("rank"),
	})
	call(t, 0, "run", "name.veloq.yaml", "--format", "json").has("queries/calls/data/count", 4)
	call(t, 0, "run", "rank.veloq.yaml", "--format", "json").has("queries/calls/data/rows/0/count", 4)
}

func TestAMissedBudgetIsExplainedInEveryOutput(t *testing.T) {
	after, before := gemms(100, 160, 110), gemms(100, 100, 100)
	after.Kernels[2].Name, before.Kernels[2].Name = "<b>|`x", "<b>|`x"
	var typos strings.Builder
	for i := range 12 {
		fmt.Fprintf(&typos, "  typo%d: {verb: stats, limt: 1}\n", i)
	}
	sandbox(t, map[string]string{
		".git/HEAD": "", "perf/run1.json": before.Text(), "perf/run2.json": after.Text(),
		"perf/a.veloq.yaml": strings.Replace(gateSpec, "queries:\n", "queries:\n"+typos.String(), 1) + "      - rows == 3\n",
	})
	t.Chdir(filepath.Join(".", "perf"))
	facts := []string{"step-time", "change(sum(self))", "+23%", "370 µs", "300 µs", "+60.0 µs"}
	for _, format := range []string{"text", "json", "sarif", "github", "markdown"} {
		shown := call(t, 1, "check", ".", "--format", format)
		shown.out = strings.ReplaceAll(shown.out, "%25", "%")
		shown.prints(facts...).prints("gemm_1")
	}
	for _, format := range []string{"json", "markdown", "html"} {
		shown := call(t, 1, "run", "a.veloq.yaml", "--format", format)
		shown.out = strings.NewReplacer(`\`, "", "&#43;", "+").Replace(shown.out)
		shown.prints(facts...).prints("gemm_1")
	}

	first, _, _ := strings.Cut(call(t, 1, "check", ".", "--format", "github").out, "\n")
	if !strings.HasPrefix(first, "::error file=perf/a.veloq.yaml,") || !strings.Contains(first, "spec.expect-failed") {
		t.Errorf("the first annotation is %s", first)
	}
	call(t, 1, "check", ".", "--format", "sarif").prints("fullDescription").has("runs/0/invocations/0/executionSuccessful", true).
		has("runs/0/results/0/locations/0/physicalLocation/artifactLocation/uri", "perf/a.veloq.yaml")
	call(t, 1, "check", ".", "--format", "markdown").prints("## ✗ The check failed: 1 budget missed, 1 met, 12 other problems",
		`| ✗ | step-time | change(sum(self)) \< 5% | +23% | 370 µs | 300 µs |`, "- ``<b>|`x`` +10.0 µs", "| ✓ | step-time | rows == 3 | 3 |")
}

func TestAFailedCallIsNoCleanReport(t *testing.T) {
	sandbox(t, nil)
	if err := os.Mkdir("nothing", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"gone", "nothing"} {
		call(t, 2, "check", path, "--format", "sarif").has("runs/0/invocations/0/executionSuccessful", false).prints(path)
		call(t, 2, "check", path, "--format", "github").prints("::error::", path)
		call(t, 2, "check", path, "--format", "markdown").prints("## ✗", path)
	}
}

func TestFixNeverLetsASlowdownPass(t *testing.T) {
	sandbox(t, runsOf("run", 100, 150))
	spec := gateSpec + "    name: \"gemm*\"\n    step: 2\n    where: [count > 0]\n"
	check := func(args ...string) exitStatus {
		return execute(t.Context(), &console{out: io.Discard, err: io.Discard}, append([]string{"check", "a.veloq.yaml"}, args...))
	}
	testenv.CostlyProperty(t, 30, func(t *rapid.T) {
		text := spec
		for range rapid.IntRange(1, 2).Draw(t, "slips") {
			at := rapid.IntRange(0, len(spec)-3).Draw(t, "place")
			text = text[:at] + rapid.SampledFrom([]string{"", "s", "3", "  ", text[at+1 : at+2]}).Draw(t, "typed") + text[at+1:]
		}
		if err := os.WriteFile("a.veloq.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if check() != 0 && check("--fix") == 0 {
			t.Fatalf("after --fix this passes:\n%s", text)
		}
	})
}

func TestTheManualsGateFailsOnASlowerPullRequest(t *testing.T) {
	_, section, _ := strings.Cut(read(t, testenv.Root(t, "docs", "budgets.md")), "## Gate a pull request")
	_, spec, _ := strings.Cut(section, "```yaml\n")
	spec, _, _ = strings.Cut(spec, "```")
	files := map[string]string{"gate.veloq.yaml": spec}
	for run := range 3 {
		files[fmt.Sprintf("runs/before/run-%d/0.json", run)], files[fmt.Sprintf("runs/after/run-%d/0.json", run)] = gemms(100+run).Text(), gemms(120+run).Text()
	}
	sandbox(t, files)
	call(t, 1, "check", "--format", "markdown", "gate.veloq.yaml").prints("1 budget missed, 2 met", "121 µs | 101 µs")
}
