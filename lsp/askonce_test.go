package lsp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

// laterQuery takes far longer than the server holds back a reply for an editor that asks again.
const laterQuery = `  later:
    verb: sql
    sql: SELECT count(*) AS odd FROM range(60000000) WHERE hash(range) % 2 < 2 AND range % 2 = 1
    expect: [odd < 5]
`

var wholeFile = object{"range": lsptest.Range{End: lsptest.Position{Line: 1000}}}

type pulled struct {
	Kind  string
	Items []lsptest.Diagnostic
}

func TestAClientThatAsksOnceGetsTheAnswer(t *testing.T) {
	e := start(t, lsptest.Config{Capabilities: object{}})
	b := openSpec(e, basicSpec+laterQuery)
	_, hover := e.Request("textDocument/hover", b.At("later"))
	_, hints := e.Request("textDocument/inlayHint", b.Params(wholeFile))
	_, diagnostics := e.Request("textDocument/diagnostic", b.Params(object{}))
	wantText(t, string(hover().Result), "30,000,000")
	wantText(t, string(hints().Result), "3 kernels", "✗")
	var report pulled
	e.Decode(diagnostics().Result, &report)
	if report.Kind != "full" || len(report.Items) != 1 || report.Items[0].Code != "spec.expect-failed" {
		t.Errorf("pulled %+v", report)
	}
}

func TestWaitingRequestsCanBeCancelledAndEndWithAnEdit(t *testing.T) {
	e := start(t, lsptest.Config{Capabilities: object{}})
	b := openSpec(e, basicSpec+slowQuery)
	requests := map[string]object{
		"textDocument/hover": b.At("endless"), "textDocument/inlayHint": b.Params(wholeFile), "textDocument/diagnostic": b.Params(object{}),
	}
	for method, params := range requests {
		id, wait := e.Request(method, params)
		e.Notify("$/cancelRequest", object{"id": id})
		wantError(t, wait(), -32800, "")
	}
	// The other queries' answers do not wait for the slow one.
	wantText(t, b.Hover("slow:").Value, "3 kernels")

	_, hover := e.Request("textDocument/hover", requests["textDocument/hover"])
	_, diagnostics := e.Request("textDocument/diagnostic", requests["textDocument/diagnostic"])
	b.SetText(strings.Replace(basicSpec, "verb: stats", "verb: stat", 1))
	wantError(t, hover(), -32801, "")
	wantText(t, string(diagnostics().Result), "spec.unknown-verb")
}

func TestDiagnosticsArePushedOrPulledButNeverBoth(t *testing.T) {
	both := object{"publishDiagnostics": object{}, "diagnostic": object{}}
	for name, test := range map[string]struct {
		capabilities object
		pulls        bool
	}{
		"like VS Code and Neovim": {object{"textDocument": both, "workspace": object{"inlayHint": object{"refreshSupport": true}}}, false},
		"like Helix":              {object{"textDocument": both, "workspace": object{"diagnostics": object{"refreshSupport": true}}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			e := lsptest.Connect(t, lsptest.Config{Serve: serve, Capabilities: test.capabilities})
			wantEqual(t, e.Initialize()["diagnosticProvider"] != nil, test.pulls)
			b := openSpec(e, basicSpec) // Its trace is missing.
			if !test.pulls {
				b.AwaitCodes("pytorch.input.missing")
				return
			}
			e.AwaitMessage("workspace/diagnostic/refresh", nil)
			e.Await(func() error {
				var report pulled
				if e.Call("textDocument/diagnostic", b.Params(object{}), &report); len(report.Items) != 1 {
					return fmt.Errorf("pulled %+v", report)
				}
				return nil
			})
			wantEqual(t, len(e.Received("textDocument/publishDiagnostics")), 0)
		})
	}
}

func TestCodeActionsAreCommandsForAClientWithoutLiterals(t *testing.T) {
	e := start(t, lsptest.Config{Capabilities: object{"workspace": object{"applyEdit": true}}})
	b := openSpec(e, strings.Replace(basicSpec, "type", "tipe", 1))
	at := b.Find("tipe")
	var commands []struct {
		Title, Command string
		Arguments      []json.RawMessage
	}
	e.Call("textDocument/codeAction", b.Params(object{"range": at, "context": object{"diagnostics": []any{}}}), &commands)
	if len(commands) == 0 {
		t.Fatal("there is no command")
	}
	e.Call("workspace/executeCommand", object{"command": commands[0].Command, "arguments": commands[0].Arguments}, nil)
	var asked struct{ Edit lsptest.WorkspaceEdit }
	e.Decode(e.AwaitMessage("workspace/applyEdit", nil).Params, &asked)
	b.Apply(asked.Edit)
	wantEqual(t, b.Text(), basicSpec)

	bare := openSpec(start(t, lsptest.Config{Capabilities: object{}}), strings.Replace(basicSpec, "type", "tipe", 1))
	wantEqual(t, len(bare.Actions("tipe")), 0)
}
