package lsp

import (
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

func TestADocumentKnownByItsContent(t *testing.T) {
	e := startOnExample(t, "candle")
	b := e.Open("example/after.jsonl")
	b.AwaitHint(`"span_start"`, "self")
	trace := b.Text()

	b.Replace(`"span_start"`, `"span_start`)
	e.AwaitMessage("textDocument/publishDiagnostics", func(m lsptest.Message) bool { return strings.Contains(string(m.Params), `"severity":1`) })

	// Once it is some other JSON, what was shown goes.
	b.SetText(`{"name": "package"}`)
	e.AwaitMessage("textDocument/publishDiagnostics", func(m lsptest.Message) bool { return strings.Contains(string(m.Params), `"diagnostics":[]`) })
	awaitNoHints(b)
	b.SetText(trace)
	b.AwaitHint(`"span_start"`, "self")
}

func TestAPlanFollowsItsUnsavedCatalog(t *testing.T) {
	e := startOnExample(t, "plan")
	plan := e.Open("example/qwen3.veloq-plan.yaml")
	plan.AwaitCodes()
	plan.AwaitHint("id: node.embedding", "embedding")

	catalog := e.Open("example/cuda.veloq-catalog.yaml")
	catalog.SetText("operations: [")
	e.AwaitMessage("textDocument/publishDiagnostics", func(m lsptest.Message) bool {
		return strings.Contains(string(m.Params), `{"uri":"`+plan.URI) && strings.Contains(string(m.Params), `"severity":1`)
	})
	catalog.Close()
	plan.AwaitCodes()
	plan.AwaitHint("id: node.embedding", "embedding")
}

func TestReferencesFromACatalogReachTheManifests(t *testing.T) {
	e := startOnExample(t, "plan")
	catalog := e.Open("example/cuda.veloq-catalog.yaml")
	catalog.AwaitCodes()
	inManifest := func() (n int) {
		var places []lsptest.Location
		e.Call("textDocument/references", catalog.Params(object{"position": catalog.Find("operation.rms_norm").Start, "context": object{}}), &places)
		for _, place := range places {
			if place.URI == e.URI("example/qwen3.veloq-plan.yaml") {
				n++
			}
		}
		return n
	}
	wantEqual(t, inManifest(), 2) // The norm of each layer, and the last.
	e.Open("example/qwen3.veloq-plan.yaml").SetText("catalog: {include: [cuda.veloq-catalog.yaml], providers: {operation.rms_norm: []}}")
	wantEqual(t, inManifest(), 1)
}
