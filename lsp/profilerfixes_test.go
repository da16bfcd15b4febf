package lsp

import (
	"slices"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

func TestAFixAddsTheMissingOptionToTheProfiler(t *testing.T) {
	const (
		hostOnly = `{"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 1000, "dur": 100}]}`
		imports  = "from torch.profiler import ProfilerActivity, profile\n\n"
		call     = "with profile(activities=[ProfilerActivity.CPU]) as p:\n    pass\n"
	)
	e := start(t, lsptest.Config{})
	e.WriteFile("perf/trace.json", hostOnly)
	e.WriteFile("src/train.py", imports+call)
	e.WriteFile(".venv/lib/tool.py", imports+call)
	e.WriteFile("perf/perf.veloq.yaml", `traces: {run: trace.json}
queries:
  a: {verb: stats, group-by: shape}
  b: {verb: stats, group-by: module}
  c: {verb: memory}
  d: {verb: breakdown}
`)
	spec := e.Open("perf/perf.veloq.yaml")
	spec.AwaitCodes("pytorch.query.shapes-missing", "pytorch.query.python-stack-missing", "pytorch.query.memory-events-missing", "pytorch.query.device-work-missing")
	only := func(on, title string) lsptest.WorkspaceEdit {
		t.Helper()
		actions := slices.DeleteFunc(spec.Actions(on), func(a lsptest.Action) bool { return !strings.Contains(a.Title, "profiler") })
		if len(actions) != 1 || actions[0].Title != title {
			t.Fatalf("%s has the actions %+v, want only %q", on, actions, title)
		}
		return actions[0].Edit
	}

	// The first fix is for the file on disk, and the others for the editor's unsaved text.
	edit := only("shape", "Add record_shapes=True to the profiler in src/train.py:3")
	train := e.Open("src/train.py")
	train.Apply(edit)
	train.Replace("with profile", "\nwith profile")
	train.Apply(only("module", "Add with_stack=True to the profiler in src/train.py:4"))
	train.Apply(only("memory", "Add profile_memory=True to the profiler in src/train.py:4"))
	train.Apply(only("breakdown", "Add ProfilerActivity.CUDA to the profiler in src/train.py:4"))
	const want = "\nwith profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], record_shapes=True, with_stack=True, profile_memory=True) as p:\n    pass\n"
	if train.Text() != imports+want {
		t.Errorf("the file is now\n%s", train.Text())
	}
	if actions := spec.Actions("memory", "quickfix"); len(actions) > 0 {
		t.Errorf("a call that has the option still gets %+v", actions)
	}
}
