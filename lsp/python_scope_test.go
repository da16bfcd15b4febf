package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

const twoFunctions = "def forward(x):\n    return x\n\ndef backward(x):\n    return x\n"

// writeProfile writes a spec into dir, with a trace in which each of some functions of twoFunctions takes so long.
func writeProfile(e *lsptest.Editor, dir, file string, milliseconds int, functions ...string) string {
	var frames []string
	for i, function := range functions {
		line := map[string]int{"forward": 1, "backward": 4}[function]
		frames = append(frames, fmt.Sprintf(`{"ph": "X", "cat": "python_function", "name": "%s(%d): %s", "pid": 1, "tid": 1, "ts": %d, "dur": %d, "args": {"Python id": %d}}`,
			file, line, function, 1+i*1_000_000, 1000*milliseconds, i+1))
	}
	e.WriteFile(dir+"/run.json", `{"traceEvents": [`+strings.Join(frames, ",")+"]}")
	e.WriteFile(dir+"/perf.veloq.yaml", "traces: {run: run.json}\nqueries: {all: {verb: stats}}\n")
	return dir + "/perf.veloq.yaml"
}

// awaitLabels waits until the hints are so many, and each holds the text.
func awaitLabels(b *lsptest.Buffer, count int, text string) {
	b.AwaitHints(func(hints []lsptest.Hint) bool {
		return len(hints) == count && allHold(hints, text)
	})
}

func allHold(hints []lsptest.Hint, text string) bool {
	for _, hint := range hints {
		if !strings.Contains(hint.Label, text) {
			return false
		}
	}
	return true
}

// hintsOnce returns the hints of a file, for an editor that asks once and so gets them when the evaluation has ended.
func hintsOnce(e *lsptest.Editor, b *lsptest.Buffer) (hints []lsptest.Hint) {
	e.Call("textDocument/inlayHint", b.Params(wholeFile), &hints)
	return hints
}

func TestPythonHintsComeFromTheSpecInUse(t *testing.T) {
	e := start(t, lsptest.Config{})
	near, far := writeProfile(e, "src", "model.py", 11, "forward", "backward"), writeProfile(e, "perf/other", "model.py", 22, "forward")
	b := e.OpenText(e.URI("src/model.py"), twoFunctions)
	awaitLabels(b, 2, "11.0 ms")

	// The far spec knows one function, and the other gets no figure from another trace.
	e.Open(far)
	awaitLabels(b, 1, "22.0 ms")
	hover := b.Hover("forward").Value
	wantText(t, hover, "`run`", "`run.json`", "other/perf.veloq.yaml")
	wantEqual(t, strings.Contains(hover, "11.0 ms"), false)

	e.Open(near)
	awaitLabels(b, 2, "11.0 ms")
	e.Call("veloq/render", object{"uri": e.URI(far), "format": "html"}, nil) // As a panel does.
	awaitLabels(b, 1, "22.0 ms")

	// Both are deleted in a terminal, while the editor still has them open.
	for i, spec := range []string{far, near} {
		if err := os.Remove(e.Path(spec)); err != nil {
			t.Fatal(err)
		}
		awaitLabels(b, 2-2*i, "11.0 ms")
	}
}

func TestAPythonFileIndexesOnlyTheNearestSpec(t *testing.T) {
	cache, dir := t.TempDir(), t.TempDir()
	config := lsptest.Config{Dir: dir, Capabilities: object{}, Settings: object{"cacheDir": cache}}
	indexed := func() int {
		entries, _ := filepath.Glob(filepath.Join(cache, "*", "events.parquet"))
		return len(entries)
	}
	e := start(t, config)
	for i := range 10 {
		writeProfile(e, fmt.Sprint("jobs/", i), fmt.Sprintf("model%d.py", i), 10+i, "forward")
	}
	wantEqual(t, len(hintsOnce(e, e.OpenText(e.URI("hello.py"), twoFunctions))), 0)
	wantEqual(t, len(hintsOnce(e, e.OpenText(e.URI("model7.py"), twoFunctions))), 0)
	wantEqual(t, indexed(), 1)

	// Once something else has indexed a trace, it serves in any later session.
	e.Open("jobs/7/perf.veloq.yaml").AwaitCodes()
	later := start(t, config)
	wantText(t, fmt.Sprint(hintsOnce(later, later.OpenText(later.URI("model7.py"), twoFunctions))), "17.0 ms")
	wantEqual(t, indexed(), 2)
}

func TestASpecAboveTheWorkspaceIsNotEvaluated(t *testing.T) {
	e := start(t, lsptest.Config{Dir: filepath.Join(t.TempDir(), "project"), Capabilities: object{}})
	above := writeProfile(e, "..", "model.py", 11, "forward")
	b := e.OpenText(e.URI("model.py"), twoFunctions)
	wantEqual(t, len(hintsOnce(e, b)), 0)
	e.Open(above) // The user's own choice counts.
	wantEqual(t, len(hintsOnce(e, b)), 1)
}
