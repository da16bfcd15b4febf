package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"veloq-lsp/internal/synthetic"
)

// nsightSandbox is a sandbox with job.sqlite, an export whose two ranks have the pids 4100 and 4101. Each runs one step of one layer.
func nsightSandbox(t *testing.T, files map[string]string) {
	t.Helper()
	sandbox(t, files)
	t.Setenv("VELOQ_NSYS", "")
	job := synthetic.Job{Seed: 1, Ranks: 2, Steps: 1, Layers: 1, SlowRank: -1}
	if err := job.WriteExport("job.sqlite", synthetic.Export{Ranks: []int{0, 1}, StepName: "Batch "}); err != nil {
		t.Fatal(err)
	}
}

func TestNsysCommand(t *testing.T) {
	nsightSandbox(t, nil)
	// A layer has three matrix products.
	call(t, 0, "nsys", "stats", "job.sqlite", "--process", "4101", "--nvtx", "forw*", "--type", "kernel", "--group-by", "rank,op").
		has("command", "nsys.stats").has("source/kind", "nsys").
		has("data/rows/0/axes/rank", "1").has("data/rows/0/axes/op", "aten::mm").has("data/rows/0/count", 3)
	call(t, 0, "nsys", "stats", "job.sqlite", "--all-ranks", "--type", "nvtx", "--name-regex", "^(Batch|forward|aten::mm)", "--sort", "count:desc").
		has("data/count", 3).has("data/rows/0/count", 6)
	call(t, 0, "nsys", "breakdown", "job.sqlite", "--steps", "Batch *", "--group-by", "step").has("data/count", 2)

	call(t, exitFailed, "nsys", "stats", "job.sqlite", "--process", "7").has("error/code", "gpu.unknown-process").prints("4100, 4101")
	call(t, exitFailed, "nsys", "stats", "job.sqlite", "--process", "4100", "--rank", "1").has("error/code", "gpu.same-filter-twice")
}

func TestOnlyTheUserHasAReportExported(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for nsys is a shell script")
	}
	const report = "NVIDIA Tegra Profiler Report 2025@"
	spec := func(path string) string {
		return fmt.Sprintf("veloq: 1\ntraces: {job: %s}\nqueries:\n  time: {verb: breakdown}\n", path)
	}
	nsightSandbox(t, map[string]string{
		"typed.nsys-rep": report, "new.nsys-rep": report, "named.nsys-rep": report, "job.nsys-rep": report,
		"named.veloq.yaml": spec("named.nsys-rep"), "job.veloq.yaml": spec("job.nsys-rep"),
	})
	programs := t.TempDir()
	standIn := "#!/bin/sh\nwhile [ \"$1\" != --output ]; do shift; done\ncp job.sqlite \"$2\"\n"
	if err := os.WriteFile(filepath.Join(programs, "nsys"), []byte(standIn), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))

	call(t, 0, "nsys", "breakdown", "typed.nsys-rep").has("data/count", 2)

	call(t, exitFailed, "check", "named.veloq.yaml").prints("nsys.report.needs-export", "--output named.sqlite named.nsys-rep")
	call(t, exitFailed, "run", "named.veloq.yaml").prints("nsys.report.needs-export")
	call(t, exitFailed, "check", "job.veloq.yaml").prints("Use job.sqlite")

	t.Setenv("VELOQ_NSYS", "nsys")
	call(t, 0, "check", "named.veloq.yaml")
}
