//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

// filesIn lists the files below a folder, hidden ones included.
func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(path, dir+"/"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := filesIn(t, dir); !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

// wantCounts checks how many events of a name each step of a trace has. Work outside the steps is under "none".
func wantCounts(t *testing.T, dir, name string, want map[string]int) {
	t.Helper()
	var answer struct {
		Data struct {
			Rows []struct {
				Axes  struct{ Step any }
				Count int
			}
		}
	}
	out := call(t, 0, "pytorch", "stats", dir, "--all-ranks", "--name", name, "--group-by", "step").out
	if err := json.Unmarshal([]byte(out), &answer); err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	for _, row := range answer.Data.Rows {
		got[fmt.Sprint(row.Axes.Step)] = row.Count
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the steps of %s have %v of %s, want %v", dir, got, name, want)
	}
}

// inSteps returns the same count for each step from first to last.
func inSteps(first, last, count int) map[string]int {
	counts := map[string]int{}
	for step := first; step <= last; step++ {
		counts[fmt.Sprint(step)] = count
	}
	return counts
}

func TestCaptureOfPyTorch(t *testing.T) {
	python := testenv.PyTorch(t)
	programs := testenv.Root(t, "cmd", "veloq-lsp", "testdata", "capture")
	train, infer := filepath.Join(programs, "train.py"), filepath.Join(programs, "infer.py")
	example, manual := testenv.Root(t, "examples", "pytorch", "profiled.py"), read(t, testenv.Root(t, "docs", "capture.md"))
	sandbox(t, map[string]string{"site/sitecustomize.py": "import builtins\nbuiltins.customized = True\n"})
	t.Setenv("OMP_NUM_THREADS", "1")
	t.Setenv("PYTHONPATH", "site")
	// These keep torchrun from opening a store on every interface, and gloo on the loopback one.
	t.Setenv("TORCH_DISABLE_SHARE_RDZV_TCP_STORE", "1")
	t.Setenv("GLOO_SOCKET_IFNAME", "lo")
	scenario := func(name string, test func(t *testing.T, dir string)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, name) })
	}
	const rank0 = "rank0.pt.trace.json.gz"

	scenario("slow-loader", func(t *testing.T, dir string) {
		plain, err := exec.Command(python, train).Output()
		if err != nil || !strings.HasPrefix(string(plain), "weights ") {
			t.Fatalf("the program alone printed %q: %v", plain, err)
		}
		got := call(t, 0, "capture", "-o", dir, "--", python, train).prints("veloq-lsp init " + dir).warns("optimizer steps of SGD")
		if !strings.HasPrefix(got.out, string(plain)) {
			t.Errorf("the program's results changed from %s to\n%s", plain, got.out)
		}
		wantFiles(t, dir, rank0)
		got.prints("what-to-fix  input-bound")
		call(t, 0, "pytorch", "advise", dir).has("data/rows/0/finding", "input-bound")
		wantCounts(t, dir, "Optimizer.step#*", inSteps(3, 7, 1))
		call(t, 0, "pytorch", "stats", dir, "--name", "aten::linear", "--group-by", "shape").prints("[4,8]")
		call(t, 1, "capture", "-o", dir, "--", python, train).warns("never overwrites")
	})
	scenario("accumulation-and-workers", func(t *testing.T, dir string) {
		call(t, 0, "capture", "-o", dir, "--skip", "2", "--record", "2", "--stacks", "--memory", python, train, "--steps", "4", "--accumulate", "5", "--workers", "2")
		wantFiles(t, dir, rank0)
		wantCounts(t, dir, "aten::dropout", inSteps(2, 3, 5))
		call(t, 0, "pytorch", "stats", dir, "--type", "cpu-op", "--group-by", "module-class").prints(`"Dropout"`)
		call(t, 0, "pytorch", "memory", dir).prints("peak")
	})
	scenario("torchrun", func(t *testing.T, dir string) {
		meeting := t.TempDir()
		call(t, 0, "capture", "-o", dir, "--", python, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--local-addr", "127.0.0.1",
			"--rdzv-backend", "c10d", "--rdzv-conf", "store_type=file", "--rdzv-endpoint", filepath.Join(meeting, "agent"),
			train, "--rendezvous", filepath.Join(meeting, "ranks")).prints("late-ranks")
		wantFiles(t, dir, rank0, "rank1.pt.trace.json.gz")
		wantCounts(t, dir, "gloo:all_reduce", inSteps(3, 7, 2))
	})
	scenario("inference", func(t *testing.T, dir string) {
		call(t, 0, "capture", "-o", dir, "--runs", "2", "--skip", "0", "--record", "3", "--", python, infer, "3").warns("calls of Sequential")
		wantFiles(t, dir, ".veloq-runs", "run-1/"+rank0, "run-2/"+rank0)
		wantCounts(t, dir+"/run-2", "aten::relu", inSteps(0, 2, 1))
		call(t, 0, "init", dir, "-o", "-").prints("runs: " + dir + "/run-*\n")
	})
	scenario("thread-that-ends", func(t *testing.T, dir string) {
		call(t, 0, "capture", "-o", dir, "--", python, infer, "5", "--thread").warns("2 of 5 steps were recorded: the profiler follows one thread")
		wantCounts(t, dir, "aten::relu", inSteps(3, 4, 1))
	})
	scenario("compiled", func(t *testing.T, dir string) {
		// Each of its ten layers compiles to two graphs, and nothing of the capture may add to them.
		call(t, 0, "capture", "-o", dir, "--", python, filepath.Join(programs, "compiled.py")).prints("graphs: 20\n")
		wantCounts(t, dir, "aten::linear", inSteps(3, 7, 10))
	})
	scenario("too-short", func(t *testing.T, dir string) {
		call(t, 0, "capture", "-o", dir, "--", python, infer, "0").warns("nothing was recorded: the program ended before any step")
		call(t, 0, "capture", "-o", dir, "--", python, infer, "2").warns("ended after step 2, and --skip 3 leaves that out")
	})
	scenario("exception", func(t *testing.T, dir string) {
		call(t, 1, "capture", "-o", dir, "--", python, train, "--trouble", "raise").
			warns("RuntimeError: the loss is not finite", "failed with exit status 1 after 2 of the 5 steps").prints("veloq-lsp init")
		// The step that was cut short is kept, but is no step.
		wantCounts(t, dir, "aten::dropout", map[string]int{"3": 1, "4": 1, "none": 1})
	})
	scenario("terminated", func(t *testing.T, dir string) {
		call(t, 128+15, "capture", "-o", dir, "--", python, train, "--trouble", "terminate").warns("signal 15 (terminated) after 2 of the 5 steps")
		wantCounts(t, dir, "Optimizer.step#*", inSteps(3, 4, 1))
	})
	scenario("killed", func(t *testing.T, dir string) {
		call(t, 128+9, "capture", "-o", dir, "--", python, train, "--trouble", "kill").warns("signal 9 (killed) before a process could save its steps")
	})
	scenario("own-profiler", func(t *testing.T, dir string) {
		call(t, 0, "capture", "-o", dir, "--", python, train, "--trouble", "profile").warns("profiles itself already").prints("'aten::cumsum'", "weights ")
		wantCounts(t, dir, "Optimizer.step#*", inSteps(3, 4, 1))
	})
	scenario("traces", func(t *testing.T, dir string) {
		if !strings.Contains(manual, "```python\n"+read(t, example)+"```\n") {
			t.Errorf("docs/capture.md does not show %s as it is", example)
		}
		if out, err := exec.Command(python, example).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		wantCounts(t, dir, "Optimizer.step#*", inSteps(3, 7, 1))
		call(t, 0, "run", dir).prints("5 steps", "aten::addmm")
	})
	scenario("without-pytorch", func(t *testing.T, dir string) {
		const script = "import sys; print(customized, 'torch' in sys.modules, [p for p in sys.path if '.capture' in p], input()); sys.exit(3)"
		callWith(t.Context(), t, strings.NewReader("typed\n"), 3, "capture", "-o", dir, "--", python, "-c", script).
			prints("True False [] typed\n").warns("failed with exit status 3 without having imported PyTorch")
	})
}

func TestCaptureOfOtherPrograms(t *testing.T) {
	sandbox(t, map[string]string{"notes.txt": ""})
	call(t, 7, "capture", "sh", "-c", "echo out; echo err >&2; exit 7").prints("out\n").warns("err\n", "no Python process loaded the capture module")
	call(t, 127, "capture", "--runs", "2", "--", "no-such-program").warns("no-such-program: command not found")
	call(t, 126, "capture", "--", "./notes.txt").warns("permission denied")
	call(t, 1, "capture", "-o", "a:b", "--", "true").warns("cannot go on PYTHONPATH")
	call(t, 2, "capture").warns("an argument is missing")
	call(t, 2, "capture", "--record", "0", "--", "true").warns("--record takes a whole number from 1")
	if entries, err := os.ReadDir("."); err != nil || len(entries) != 1 {
		t.Errorf("captures that recorded nothing left %v behind: %v", entries, err)
	}
}
