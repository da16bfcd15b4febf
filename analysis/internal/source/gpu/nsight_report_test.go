package gpu

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/source"
)

func writeReport(t *testing.T, dir string) string {
	return writeBytes(t, filepath.Join(dir, "my run.nsys-rep"), []byte("NVIDIA Tegra Profiler Report 2025@"))
}

// standInForNsys writes a program that takes the place of nsys. In its script, $output is the file to write.
func standInForNsys(t *testing.T, script string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	const findOutput = "#!/bin/sh\nwhile [ \"$1\" != --output ]; do shift; done\noutput=$2\n"
	return writeBytes(t, filepath.Join(t.TempDir(), "nsys"), []byte(findOutput+script+"\n"))
}

func openReport(t *testing.T, exporter, path string) (source.Trace, source.Problem) {
	opened, err := Source{Exporter: exporter}.Open(t.Context(), source.Request{
		Path: path, Files: []source.File{{Path: path, Label: filepath.Base(path)}}, Store: testStore, Progress: func(_, _ int64) {},
	})
	problem, _ := errors.AsType[source.Problem](err)
	if err == nil {
		t.Cleanup(opened.Close)
	}
	return opened, problem
}

func TestReportIsExportedOnlyByANamedProgram(t *testing.T) {
	dir := t.TempDir()
	report, ran := writeReport(t, dir), filepath.Join(t.TempDir(), "ran")
	exporter := standInForNsys(t, "echo \"$output\" >>"+ran+"; cp "+writeExport(t, oneKernel)+" \"$output\"")
	t.Setenv("PATH", filepath.Dir(exporter)+string(os.PathListSeparator)+os.Getenv("PATH"))

	_, problem := openReport(t, "", report)
	equal(t, "the code", problem.Code, "nsys.report.needs-export")
	if command := "nsys export --type sqlite --force-overwrite true --output 'my run.sqlite' 'my run.nsys-rep'"; !strings.HasSuffix(problem.Message, command) {
		t.Errorf("%q does not end in the command", problem.Message)
	}
	_, err := os.Stat(ran)
	equal(t, "nothing was started, and there is no fix", errors.Is(err, os.ErrNotExist) && len(problem.Fixes) == 0, true)

	for range 2 {
		opened, problem := openReport(t, "nsys", report)
		if opened == nil || opened.Headline() != "2 events" {
			t.Fatalf("the report was not read: %+v", problem)
		}
	}
	outputs := strings.Fields(string(readFile(t, ran)))
	beside, _ := os.ReadDir(dir)
	_, err = os.Stat(outputs[0])
	equal(t, "exports, files beside the report, and whether the export is gone", []any{len(outputs), len(beside), errors.Is(err, os.ErrNotExist)}, []any{1, 1, true})
}

func TestFailedExport(t *testing.T) {
	for exporter, want := range map[string][2]string{
		standInForNsys(t, "echo 'Invalid version prefix.' >&2; exit 1"): {"nsys.report.export-failed", "Invalid version prefix."},
		standInForNsys(t, "exit 0"):                                     {"nsys.report.export-failed", "it wrote no file"},
		"no-such-nsys":                                                  {"nsys.report.needs-export", "no-such-nsys was not found"},
	} {
		if _, problem := openReport(t, exporter, writeReport(t, t.TempDir())); problem.Code != want[0] || !strings.Contains(problem.Message, want[1]) {
			t.Errorf("got %s: %s, want %q", problem.Code, problem.Message, want)
		}
	}
}

func TestExportBesideAReport(t *testing.T) {
	dir := t.TempDir()
	report, export := writeReport(t, dir), writeDatabase(t, filepath.Join(dir, "my run.sqlite"), smallExport+oneKernel)
	_, problem := openReport(t, "", report)
	equal(t, "the fixes", problem.Fixes, []source.Fix{{Title: "Use my run.sqlite", Edits: []source.KeyEdit{source.Replace("path", "my run.nsys-rep", "my run.sqlite")}}})

	writeBytes(t, export+".gz", gzipOf(t, readFile(t, export)))
	got := ask(t, dir, "stats type=kernel")
	got.is("count", "1")
	equal(t, "warnings", got.warningCodes(), nil)

	if err := os.Remove(export + ".gz"); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(export, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	equal(t, "warnings of an old export", ask(t, dir, "stats type=kernel").warningCodes(), []string{"gpu.stale-export"})
}

func TestFolderOfTwoFormatsIsNotSummed(t *testing.T) {
	dir := filepath.Dir(write(t, "", x("kernel", "from PyTorch", 7, 1, 2, "")))
	writeDatabase(t, filepath.Join(dir, "run.sqlite"), smallExport+oneKernel)
	writeReport(t, dir)
	got := ask(t, dir, "stats type=kernel")
	got.is("axes.name", "from PyTorch")
	equal(t, "warnings", got.warningCodes(), []string{"gpu.other-format"})
}
