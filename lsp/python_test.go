package lsp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
	"veloq-lsp/lsp/internal/lsptest"
)

type figure struct {
	line    int
	perStep string
}

// recorded has the functions of the captured model.py that ran, in the order of the file,
// with a quarter of their host time in the trace's four steps.
var recorded = []figure{{23, "4.70 ms"}, {34, "856 µs"}, {51, "4.84 ms"}, {63, "10.2 ms"}, {77, "11.8 ms"}}

const modelSpec = `traces: {run: transformer.pt.trace.json.gz}
queries:
  functions: {verb: stats, type: python, name: "model.py*forward", sort: total_ns:asc}
`

func copyCaptured(t *testing.T, e *lsptest.Editor, name, to string) {
	t.Helper()
	content, err := os.ReadFile(testenv.Shared(t, "traces", "captured", name))
	if err != nil {
		t.Fatal(err)
	}
	e.WriteFile(to, string(content))
}

// startOnModel starts an editor on a workspace with the captured model and its trace, and no spec.
func startOnModel(t *testing.T) *lsptest.Editor {
	e := start(t, lsptest.Config{})
	copyCaptured(t, e, "model.py", "job/src/model.py")
	copyCaptured(t, e, "transformer.pt.trace.json.gz", "job/perf/transformer.pt.trace.json.gz")
	return e
}

// awaitFigures waits until just the recorded functions have hints, each its own, so many lines further down.
func awaitFigures(b *lsptest.Buffer, moved int) {
	b.AwaitHints(func(hints []lsptest.Hint) bool {
		return slices.EqualFunc(hints, recorded, func(h lsptest.Hint, want figure) bool {
			return h.Position.Line+1 == want.line+moved && strings.Contains(h.Label, want.perStep)
		})
	})
}

func awaitNoHints(b *lsptest.Buffer) {
	b.AwaitHints(func(hints []lsptest.Hint) bool { return len(hints) == 0 })
}

func TestEachFunctionGetsItsOwnFigures(t *testing.T) {
	e := startOnModel(t)
	e.WriteFile("job/perf/perf.veloq.yaml", modelSpec)
	b := e.Open("job/src/model.py")
	awaitFigures(b, 0)
	wantText(t, b.Hover("forward(self, ids)").Value, "11.8 ms", "19.2 ms", "perf.veloq.yaml")
	wantEqual(t, b.Hover("next_token").Value, "")

	// Twelve lines put the second forward where the third was.
	b.Replace("import math\n", "import math\n"+strings.Repeat("# 😀\n", 12))
	awaitFigures(b, 12)

	// With a fifth forward, nothing says which four ran.
	b.Replace("def next_token", "def forward")
	b.AwaitHints(func(hints []lsptest.Hint) bool { return len(hints) == 1 && hints[0].Position.Line+1 == 34+12 })
	wantEqual(t, len(e.Received("textDocument/publishDiagnostics")), 0)
}

func TestPythonHintsFollowSpecsAndTraces(t *testing.T) {
	e := startOnModel(t)
	b := e.Open("job/src/model.py")
	spec := e.OpenText(e.URI("job/perf/unsaved.veloq.yaml"), modelSpec)
	awaitFigures(b, 0)
	spec.Replace("transformer", "later")
	awaitNoHints(b)
	copyCaptured(t, e, "transformer.pt.trace.json.gz", "job/perf/later.pt.trace.json.gz")
	awaitFigures(b, 0)
	spec.Close()
	awaitNoHints(b)
	e.WriteFile("job/src/new.veloq.yaml", strings.Replace(modelSpec, "transformer", "../perf/later", 1))
	awaitFigures(b, 0)
}

func TestAnUnrelatedModelGetsNoFigures(t *testing.T) {
	e := startOnModel(t)
	e.WriteFile("job/perf/perf.veloq.yaml", modelSpec)
	model := e.Open("job/src/model.py")
	awaitFigures(model, 0)
	class := "class Net:\n    def forward(self, x):\n        return x\n"
	for i, text := range []string{
		class,
		strings.Repeat("\n", 21) + class, // On line 23.
		strings.Repeat(class, 4),
		strings.Repeat(class, 4) + "def activation(x): pass\n", // All the names agree, but the spec is another's neighbour.
	} {
		// A copy has the figures, so their going shows that the other text has been looked at.
		b := e.OpenText(e.URI(fmt.Sprintf("other%d/model.py", i)), model.Text())
		awaitFigures(b, 0)
		b.SetText(text)
		awaitNoHints(b)
		b.SetText(text + "\n")
		awaitNoHints(b)
	}
	awaitFigures(model, 0)
}

func TestRowsLeadToTheirFunctions(t *testing.T) {
	e := startOnModel(t)
	spec := e.OpenText(e.URI("job/perf/perf.veloq.yaml"), modelSpec)
	spec.AwaitCodes()
	wantLines := func(want ...int) {
		t.Helper()
		var places []lsptest.Location
		e.Call("textDocument/definition", spec.At("functions"), &places)
		var lines []int
		for row, at := range places {
			var opened struct{ Location lsptest.Location }
			e.Call("veloq/openRow", object{"uri": spec.URI, "query": "functions", "row": row}, &opened)
			wantEqual(t, opened.Location, at)
			wantEqual(t, at.URI, e.URI("job/src/model.py"))
			lines = append(lines, at.Range.Start.Line+1)
		}
		wantEqual(t, lines, want)
	}
	wantLines(23, 51, 63, 77)
	wantText(t, spec.Hover("functions").Value, "("+e.URI("job/src/model.py")+"#L51)")

	// A row alone could not be placed after an edit; the trace's other functions tell which it is.
	e.Open("job/src/model.py").Replace("import math", "\n\nimport math")
	spec.Replace("sort:", "limit: 2, sort:")
	spec.AwaitCodes()
	wantLines(25, 53)
}

func TestLoweredLinesShowTheirOperators(t *testing.T) {
	b := startOnExample(t, "lowering").Open("example/model.py")
	for range 2 {
		b.AwaitHint("x.mean", "RESCALE ×5")
		b.AwaitHint("self.head(x)", "RESHAPE ×2")
		b.Replace("import torch\n", "import torch\n\n")
	}
	wantText(t, b.Hover("softmax").Value, "REDUCE")

	// What a changed line becomes is not known.
	b.Replace("x.mean", "x.amax")
	b.AwaitHint("self.head(x)", "RESHAPE ×2")
	changed := b.Find("x.amax").Start.Line
	b.AwaitHints(func(hints []lsptest.Hint) bool {
		return len(hints) == 6 && !slices.ContainsFunc(hints, func(h lsptest.Hint) bool { return h.Position.Line == changed })
	})
}
