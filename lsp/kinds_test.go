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
