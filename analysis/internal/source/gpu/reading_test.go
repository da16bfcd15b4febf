package gpu

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/testenv"
)

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRealTracesToTheNanosecond(t *testing.T) {
	type sum struct {
		Name  string
		Count int64
		Total int64 `json:"total_ns"`
	}
	var expected map[string]struct {
		Events   int64
		Rank     *int64
		Cats     map[string]sum
		Distinct int64 `json:"distinct_kernels"`
		Top      []sum `json:"top_kernels"`
		Steps    []struct {
			Step     int64
			Start    int64 `json:"start_ns"`
			Duration int64 `json:"dur_ns"`
		}
	}
	readJSON(t, testenv.Shared(t, "traces", "expected.json"), &expected)
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			path := testenv.Shared(t, "traces", name)
			files := ask(t, path, "summary")
			equal(t, "warnings", files.Warnings, nil)
			equal(t, "entries", files.survey().Raw, want.Events)
			rank := "none"
			if want.Rank != nil {
				rank = label(*want.Rank)
			}
			files.is("rank", rank)

			for types, categories := range map[string]string{
				"kernel,memcpy,memset": "kernel Kernel gpu_memcpy Memcpy gpu_memset Memset mtia_ccp_events",
				"runtime,driver":       "cuda_runtime Runtime cuda_driver mtia_runtime",
				"python":               "python_function", "cpu-op,annotation,step": "cpu_op Operator user_annotation",
			} {
				var all sum
				for category := range strings.FieldsSeq(categories) {
					all.Count, all.Total = all.Count+want.Cats[category].Count, all.Total+want.Cats[category].Total
				}
				got := ask(t, path, "stats group-by=; type="+types)
				equal(t, types, sum{"", got.sum("count"), got.sum("total_ns")}, all)
			}

			equal(t, "the stored sums, against a scan", ask(t, path, "stats limit=99999").Rows, ask(t, path, "stats limit=99999; duration=>=0ns").Rows)

			var top, steps []string
			for _, kernel := range want.Top {
				top = append(top, fmt.Sprint(kernel.Name, " ", kernel.Count, kernel.Total))
			}
			if kernels := ask(t, path, "stats type=kernel; limit=10"); len(top) > 0 {
				kernels.is("axes.name count total_ns", top...)
				equal(t, "distinct kernels", kernels.Matched, want.Distinct)
			}
			for _, step := range want.Steps {
				steps = append(steps, fmt.Sprint(step.Step, step.Start, step.Duration))
			}
			ask(t, path, "search type=step").is("step start_ns duration_ns", steps...)
		})
	}
}

func TestOddFiles(t *testing.T) {
	table, err := os.ReadFile("testdata/odd/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		want := strings.Split(line, "\t")
		t.Run(want[0], func(t *testing.T) {
			path := filepath.Join("testdata/odd", want[0])
			opened, outcome := try(t, at(path), "summary").Answer, "ok"
			if opened.Error != nil {
				outcome = "error"
			} else if len(opened.Warnings) > 0 {
				outcome = "warn"
			}
			if equal(t, fmt.Sprint(opened.Error, opened.Warnings), outcome, want[1]); outcome == "error" {
				return
			}
			kernels, ops := ask(t, path, "stats type=kernel"), ask(t, path, "stats type=cpu-op")
			equal(t, "totals", fmt.Sprint(kernels.sum("count"), kernels.sum("total_ns"), ops.sum("count"), ops.sum("total_ns")), strings.Join(want[2:6], " "))

			// Every event can be read back as it was repaired.
			ids := ask(t, path, "search").lines("row_id")
			equal(t, "found", slices.Compact(ask(t, path, "inspect ids="+strings.Join(ids, ",")).lines("found")), []string{"true"})
		})
	}
}

func TestWhatOddFilesMean(t *testing.T) {
	odd := func(name string) string { return "testdata/odd/" + name + ".pt.trace.json" }
	ask(t, odd("quote-in-name"), "search type=annotation").is("name", `load "train" split`)
	ask(t, odd("windows-paths"), "search type=python").is("name", `D:\proj\models\net.py(18): forward`)
	ask(t, odd("overlapping-kernels"), "breakdown").is("compute_ns idle_ns", "72500 0")
	equal(t, "operators under the annotation", ask(t, odd("annotation-crosses-frames"), "stats type=cpu-op; group-by=annotation; where=annotation != none").sum("count"), 2)

	view := ask(t, odd("epoch-nanoseconds"), "search name-regex=aten::(view|detach)")
	equal(t, "the distance", integer(view.Cell(1, "start_ns"))-integer(view.Cell(0, "start_ns")), 60)
	ask(t, odd("epoch-nanoseconds"), "search under=aten::view").is("name")

	both := at(odd("base-time-last"))
	both.Patterns = append(both.Patterns, odd("no-rank"))
	askOf(t, both, "search type=cpu-op; from=@1717164645s; to=@1717164647s; limit=1").is("start_ns", "1717164646000000000")

	refuses(t, odd("empty-gzip")+".gz", "summary", "pytorch.trace.empty")
	refuses(t, "testdata/odd/execution-trace.json", "summary", "pytorch.trace.missing-trace-events")
	ask(t, "testdata/odd/duplicate-ranks", "search type=kernel; sort=row_id; limit=1").is("row_id", "kernel:2@r0.node.1700000001")
}

func warningCodes(warnings []result.Note) (codes []string) {
	for _, warning := range warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

func TestFolderWithOtherFiles(t *testing.T) {
	dir := filepath.Dir(write(t, "", x("kernel", "k", 7, 1, 2, "")))
	add := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("execution.json", `{"nodes": []}`)
	equal(t, "warnings", warningCodes(ask(t, dir, "summary").Warnings), []string{"pytorch.trace.skipped"})
	// A rank that has not been written yet must not quietly go missing from the totals.
	add("rank1.pt.trace.json", "")
	refuses(t, dir, "summary", "pytorch.trace.empty")
}

func TestLostTimes(t *testing.T) {
	path := write(t, "", x("kernel", "a", 7, 5e12, 10, `"device":0`), x("kernel", "lost", 7, 0, 0, `"device":0`), x("kernel", "b", 7, 5e12+30, 10, `"device":0`))
	got := ask(t, path, "breakdown")
	got.is("span_ns idle_ns", "40000 20000")
	equal(t, "warnings", warningCodes(got.Warnings), []string{"pytorch.trace.repaired"})
	equal(t, "span", got.TraceSpan.Span, 40000)
	equal(t, "kernels", ask(t, path, "stats").sum("count"), 3)
}

func TestUnpairedHalvesAreDropped(t *testing.T) {
	got := ask(t, write(t, "", `{"ph":"E","pid":1,"tid":1,"ts":1}`, `{"ph":"B","cat":"cpu_op","name":"open","pid":1,"tid":1,"ts":2}`,
		`{}`, `7`, `{"ph":"?","cat":"cpu_op","ts":3,"args":null}`, x("cpu_op", "whole", 1, 3, 4, "")), "search")
	got.is("row_id name", "cpu_op:3 whole")
	equal(t, "warnings", warningCodes(got.Warnings), []string{"pytorch.trace.repaired"})
}

func TestMergedRanksKeepTheirOwnLaunches(t *testing.T) {
	var events []string
	for i, prefix := range []string{"[TP00]", "[TP01]"} {
		for _, event := range []string{
			x("cpu_op", fmt.Sprint("op", i), 1, 10+i, 20, ""), x("cuda_runtime", "cudaLaunchKernel", 1, 15+i, 2, `"correlation":5`),
			x("kernel", "k", 7, 40, 10*(i+1), `"correlation":5,"device":0`),
		} {
			events = append(events, strings.Replace(event, `"pid":1`, `"pid":"`+prefix+` 83"`, 1))
		}
	}
	path := write(t, "", events...)
	ask(t, path, "stats type=kernel; group-by=op").is("axes.op total_ns", "op1 20000", "op0 10000")
	ask(t, path, "breakdown").is("span_ns", "10000", "20000")
}

func TestSelfTimesAreTheProfilersOwn(t *testing.T) {
	files, _ := filepath.Glob(testenv.Shared(t, "traces", "captured", "key_averages") + "/*.json")
	equal(t, "files", len(files), 6)
	for _, file := range files {
		var report struct {
			Trace string
			Rows  []struct {
				Name string
				Self float64 `json:"self_cpu_time_total"`
			}
		}
		readJSON(t, file, &report)
		theirs := map[string]int64{}
		for _, row := range report.Rows {
			theirs[row.Name] = int64(row.Self*1000 + 0.5)
		}
		ours := ask(t, testenv.Shared(t, "traces", "captured", report.Trace), "stats type=cpu-op; limit=1000")
		if len(ours.Rows) < 50 {
			t.Errorf("%s has only %d operators", report.Trace, len(ours.Rows))
		}
		for row := range ours.Rows {
			name := label(ours.Cell(row, "axes.name"))
			equal(t, report.Trace+" "+name, integer(ours.Cell(row, "self_ns")), theirs[name])
		}
	}
}

func TestQuotedRankAndBaseTime(t *testing.T) {
	op := x("cpu_op", "aten::mm", 1, 5, 10, "")
	plain := write(t, `"distributedInfo":{"rank":0},"baseTimeNanoseconds":1700000000000000001,`, op)
	quoted := write(t, `"distributedInfo":{"rank":"3"},"baseTimeNanoseconds":"1700000000000000007",`, op)
	askOf(t, query.TraceRef{Patterns: []string{plain, quoted}}, "search all-ranks").is("rank start_ns", "0 1700000000000005001", "3 1700000000000005007")
}
