package lsp

import (
	"slices"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

// In the one step of this trace, next_batch waits 4 ms for the loader, and forward takes 6 ms.
const (
	loaderTrace = `{"traceEvents": [
{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 1, "ts": 1000, "dur": 10000},
{"ph": "X", "cat": "python_function", "name": "train.py(1): next_batch", "pid": 1, "tid": 1, "ts": 1000, "dur": 4000, "args": {"Python id": 1}},
{"ph": "X", "cat": "user_annotation", "name": "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "pid": 1, "tid": 1, "ts": 1000, "dur": 4000},
{"ph": "X", "cat": "python_function", "name": "train.py(5): forward", "pid": 1, "tid": 1, "ts": 5000, "dur": 6000, "args": {"Python id": 2}},
{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 5000, "dur": 6000}]}`
	loaderProgram = "def next_batch(batches):\n    return next(batches)\n\n\ndef forward(x):\n    return x @ x\n"
	adviceSpec    = "traces: {run: trace.json}\nqueries:\n  what-to-fix:\n    verb: advise\n"
)

func startOnLoader(t *testing.T) (e *lsptest.Editor, spec *lsptest.Buffer) {
	e = start(t, lsptest.Config{})
	e.WriteFile("trace.json", loaderTrace)
	e.WriteFile("train.py", loaderProgram)
	e.WriteFile("perf.veloq.yaml", adviceSpec)
	spec = e.Open("perf.veloq.yaml")
	spec.AwaitHint("what-to-fix", "input-bound · gain up to 40%")
	return e, spec
}

func editTitled(t *testing.T, actions []lsptest.Action, title string) lsptest.WorkspaceEdit {
	t.Helper()
	at := slices.IndexFunc(actions, func(a lsptest.Action) bool { return a.Title == title })
	if at < 0 {
		t.Fatalf("no action is titled %q among %+v", title, actions)
	}
	return actions[at].Edit
}

func TestAdviceLeadsToItsEvidenceAndAWhatIf(t *testing.T) {
	_, spec := startOnLoader(t)
	wantText(t, spec.Hover("what-to-fix").Value, "at most 40%", "Remedy: Set num", "Not checked")

	spec.Apply(editTitled(t, spec.Actions("what-to-fix"), "Add a query: a what-if for input-bound"))
	spec.AwaitHint("without-input-bound", "10.0 → 6.00 ms/step · gain 40%")
	spec.Apply(editTitled(t, spec.Actions("what-to-fix"), "Add a query: the evidence for input-bound"))
	spec.AwaitHint("input-bound-evidence", "4.00 ms")
	for _, action := range spec.Actions("what-to-fix") {
		if strings.HasPrefix(action.Title, "Add a query") {
			t.Errorf("%q is offered again, though the spec has that query", action.Title)
		}
	}
}

// awaitFindings waits until a Python file's present text has so many diagnostics. No evaluation of one is announced.
func awaitFindings(e *lsptest.Editor, b *lsptest.Buffer, name string, count int) []lsptest.Diagnostic {
	var published struct {
		URI         string
		Version     int
		Diagnostics []lsptest.Diagnostic
	}
	e.AwaitMessage("textDocument/publishDiagnostics", func(m lsptest.Message) bool {
		e.Decode(m.Params, &published)
		return published.URI == e.URI(name) && published.Version == b.Version() && len(published.Diagnostics) == count
	})
	return published.Diagnostics
}

func TestAFindingIsShownOnItsFunction(t *testing.T) {
	const information = 3
	e, spec := startOnLoader(t)
	train := e.Open("train.py")
	found := awaitFindings(e, train, "train.py", 1)[0]
	wantEqual(t, found.Code, "advice.input-bound")
	wantEqual(t, train.Slice(found.Range), "next_batch")
	wantEqual(t, found.Severity, information)
	wantText(t, found.Message, "predicted gain is at most 40%", "num_workers")

	spec.Apply(editTitled(t, train.Actions("next_batch"), "Add a query to perf.veloq.yaml: a what-if for input-bound"))
	spec.AwaitHint("without-input-bound", "gain 40%")

	// It follows its function through edits, and goes when the trace no longer shows it.
	train.Replace("def next_batch", "import os\n\n\ndef next_batch")
	wantEqual(t, awaitFindings(e, train, "train.py", 1)[0].Range.Start.Line, 3)
	e.WriteFile("trace.json", strings.Replace(loaderTrace, "enumerate(DataLoader)", "something else", 1))
	awaitFindings(e, train, "train.py", 0)
}
