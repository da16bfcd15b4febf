package lsp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/lsp/internal/lsptest"
)

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHintsFollowTheTyping(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitHint("run:", "5 events")
	wantText(t, b.AwaitHint("hot:", "15.0 ms").Tooltip.Value, "gemm")
	// The emoji is two code units wide.
	wantEqual(t, b.AwaitHint("slow:", "3 kernels").Position, lsptest.Position{Line: 7, Character: 12})
	b.Replace("2.5ms", "1.5ms")
	b.AwaitHint("slow:", "4 kernels")

	var hints []lsptest.Hint
	e.Call("textDocument/inlayHint", b.Params(object{"range": b.Find("  hot:\n")}), &hints)
	wantEqual(t, len(hints), 1)

	b.Replace(`1.5ms"`, "1.")
	b.AwaitDiagnostic("spec.syntax")
	b.AwaitHint("hot:", "15.0 ms")
}

func TestUntouchedQueriesNeverFlicker(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+"    expect: [rows < 3]\n")
	b.AwaitCodes("spec.expect-failed")
	b.AwaitHint("slow:", "3 kernels")
	b.Observe(func(version int, found []lsptest.Diagnostic) {
		if len(found) != 1 {
			t.Errorf("version %d has the diagnostics %+v", version, found)
		}
	}, func(version int, hints []lsptest.Hint) {
		if !slices.ContainsFunc(hints, func(h lsptest.Hint) bool { return strings.Contains(h.Label, "3 kernels") }) {
			t.Errorf("version %d has the hints %+v", version, hints)
		}
	})
	// There is no moment at which the evaluation is over, and the new queries may take all the workers.
	for i := range 3 {
		b.Replace("queries:\n", "queries:\n"+strings.Replace(slowQuery, "endless", fmt.Sprint("endless", i), 1))
		wantEqual(t, b.AwaitDiagnostic("spec.expect-failed").Range.Start, b.Find("rows < 3").Start)
		b.AwaitHint("slow:", "3 kernels")
	}
}

func TestDiagnosticsAndQuickFixes(t *testing.T) {
	literals := object{"codeAction": object{"codeActionLiteralSupport": object{"codeActionKind": object{"valueSet": []string{"quickfix"}}}}}
	for name, capabilities := range map[string]object{"versioned edits": nil, "plain edits": {"textDocument": literals}} {
		t.Run(name, func(t *testing.T) {
			e := start(t, lsptest.Config{Capabilities: capabilities})
			const clean = "\uFEFFqueries: {\"😀\": {verb: search, type: kernel, name: gemm}}\r\ntraces: {run: trace.json}\r\n"
			b := openSpec(e, strings.NewReplacer("type", "tipe").Replace(clean))
			d := b.AwaitCodes("spec.unknown-field")[0]
			wantEqual(t, []any{b.Slice(d.Range), d.Severity}, []any{"tipe", 1})
			wantText(t, d.Message, "tipe", "\n")

			// Anywhere on the line will do.
			actions := b.Actions("queries", "quickfix")
			if len(actions) == 0 || !actions[0].IsPreferred || actions[0].Diagnostics[0].Code != d.Code {
				t.Fatalf("got the actions %+v", actions)
			}
			wantEqual(t, actions[0].Edit.Changes != nil, capabilities != nil)
			wantEqual(t, len(b.Actions("traces")), 0)
			b.Apply(actions[0].Edit)
			b.AwaitCodes()

			// This one needs the trace.
			b.Replace("gemm", "gemn")
			wantEqual(t, b.AwaitCodes("spec.no-match")[0].Severity, 2)
			b.Apply(b.Actions("gemn")[0].Edit)
			b.AwaitCodes()
			wantEqual(t, b.Text(), clean)
		})
	}
}

func TestRelatedPlacesAndClosing(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+"    verb: search\n")
	related := b.AwaitDiagnostic("spec.duplicate-key").RelatedInformation
	if len(related) != 1 || related[0].Location.URI != b.URI || related[0].Location.Range.Start != b.Find("verb: search").Start {
		t.Errorf("the related places are %+v", related)
	}
	b.Close()
	e.AwaitMessage("textDocument/publishDiagnostics", func(m lsptest.Message) bool { return strings.Contains(string(m.Params), `"diagnostics":[]`) })
}

func TestRefactorings(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	wantEqual(t, len(b.Actions("hot:", "quickfix", "source")), 0)
	actions := b.Actions("hot:", "refactor")
	i := slices.IndexFunc(actions, func(a lsptest.Action) bool { return strings.HasPrefix(a.Title, "Pin") })
	if i < 0 {
		t.Fatalf("got the actions %+v", actions)
	}
	b.Apply(actions[i].Edit)
	b.AwaitCodes()
	b.AwaitHint("hot:", "✓")
	e.WriteFile("trace.json", traceOf(9))
	b.AwaitCodes("spec.expect-failed")
	b.AwaitHint("hot:", "✗")
}

func TestHoverAndCompletion(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	hover := b.Hover("hot:")
	wantEqual(t, hover.Kind, "markdown")
	wantText(t, hover.Value, "| gemm", "9.00 ms", "| relu", "6.00 ms")
	wantText(t, b.Hover("duration").Value, "duration")

	b.Replace("    trace: run\n", "    nam\n")
	for _, step := range []struct{ after, pick string }{{"nam", "name"}, {"name: ", "relu"}} {
		items := b.Complete(step.after)
		i := slices.IndexFunc(items, func(c lsptest.Completion) bool { return c.Label == step.pick })
		if i < 0 || step.pick == "relu" && items[0].Label != "gemm" {
			t.Fatalf("after %q: %+v", step.after, items)
		}
		b.Edit(items[i].TextEdit)
	}
	b.AwaitHint("hot:", "6.00 ms")
}

func TestNavigation(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	type symbol struct {
		Name     string
		Children []symbol
	}
	var symbols []symbol
	e.Call("textDocument/documentSymbol", b.Params(nil), &symbols)
	wantEqual(t, symbols, []symbol{{"traces", []symbol{{Name: "run"}}}, {"queries", []symbol{{Name: "hot"}, {Name: "slow"}}}})

	type link struct {
		Range  lsptest.Range
		Target string
	}
	var links []link
	e.Call("textDocument/documentLink", b.Params(nil), &links)
	wantEqual(t, links, []link{{b.Find("trace.json"), e.URI("trace.json")}})

	declared, used := lsptest.Location{URI: b.URI, Range: b.Find("run")}, lsptest.Location{URI: b.URI, Range: b.Find("run\n")}
	used.Range.End = b.Find("trace: run").End
	var places []lsptest.Location
	e.Call("textDocument/definition", b.At("run\n"), &places)
	wantEqual(t, places, []lsptest.Location{declared})
	for include, want := range map[bool][]lsptest.Location{true: {declared, used}, false: {used}} {
		e.Call("textDocument/references", b.Params(object{"position": declared.Range.Start, "context": object{"includeDeclaration": include}}), &places)
		wantEqual(t, places, want)
	}

	var name *lsptest.Range
	e.Call("textDocument/prepareRename", b.At("run\n"), &name)
	wantEqual(t, name, &used.Range)
	e.Call("textDocument/prepareRename", b.At("stats"), &name)
	wantEqual(t, name, nil)
	wantError(t, e.Try("textDocument/rename", b.Params(object{"position": b.Find("stats").Start, "newName": "x"})), -32803, "")
	var edit lsptest.WorkspaceEdit
	e.Call("textDocument/rename", b.Params(object{"position": used.Range.Start, "newName": "after"}), &edit)
	b.Apply(edit)
	wantEqual(t, b.Text(), strings.ReplaceAll(basicSpec, "run", "after"))
}

func TestAClientWithFewCapabilities(t *testing.T) {
	e := start(t, lsptest.Config{Capabilities: object{"textDocument": object{"hover": object{"contentFormat": []string{"plaintext"}}}}})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	wantEqual(t, b.Hover("hot:").Kind, "plaintext")
	type symbol struct{ Name, ContainerName string }
	var symbols []symbol
	e.Call("textDocument/documentSymbol", b.Params(nil), &symbols)
	wantEqual(t, symbols, []symbol{{"traces", ""}, {"run", "traces"}, {"queries", ""}, {"hot", "queries"}, {"slow", "queries"}})
	b.Replace("2.5ms", "1ms")
	b.AwaitCodes()
	wantEqual(t, len(e.Received("workspace/inlayHint/refresh")), 0)
}

func TestWatchedTraces(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, strings.Replace(basicSpec, "trace.json", "runs/new/*.json", 1))
	b.AwaitCodes("pytorch.input.missing")
	e.WriteFile("runs/new/a.json", traceOf(4))
	b.AwaitHint("slow:", "2 kernels")
	b.AwaitCodes()

	e.WriteFile("runs/next.json", traceOf(6))
	if err := os.Rename(e.Path("runs/next.json"), e.Path("runs/new/a.json")); err != nil {
		t.Fatal(err)
	}
	b.AwaitHint("slow:", "4 kernels")
	e.WriteFile("runs/new/a.json", strings.Replace(traceOf(6), `"dur": 1000`, `"dur": 9000`, 1)) // The same size.
	b.AwaitHint("slow:", "5 kernels")

	e.WriteFile("runs/new/a.json", traceOf(8)[:len(traceOf(4))])
	b.AwaitDiagnostic("pytorch.trace.repaired")
	e.WriteFile("runs/new/a.json", traceOf(8))
	b.AwaitHint("slow:", "6 kernels")

	if err := os.RemoveAll(e.Path("runs")); err != nil {
		t.Fatal(err)
	}
	b.AwaitCodes("pytorch.input.missing")
	b.AwaitHints(func(hints []lsptest.Hint) bool {
		return !slices.ContainsFunc(hints, func(h lsptest.Hint) bool { return strings.Contains(h.Label, "kernels") })
	})
}

func TestAnUntrustedWorkspaceGetsTextChecksOnly(t *testing.T) {
	e := start(t, lsptest.Config{Settings: object{"untrusted": true}})
	b := openSpec(e, strings.Replace(basicSpec, "trace.json", "missing.json", 1)+"    limt: 3\n")
	b.AwaitCodes("spec.unknown-field")
	b.Replace("missing.json", "trace.json")
	b.AwaitCodes("spec.unknown-field")
	var listed struct{ Answers []object }
	e.Call("veloq/answers", object{"uri": b.URI}, &listed)
	wantEqual(t, len(listed.Answers), 0)
}

func TestOtherFilesAreMetWithSilence(t *testing.T) {
	e := start(t, lsptest.Config{})
	for _, uri := range []string{
		e.URI("ci.yaml"), e.URI("package.json"), e.URI("script.py"), "untitled:Untitled-1", "git:/perf.veloq.yaml?ref=HEAD", "not a URI",
	} {
		b := e.OpenText(uri, "]: [")
		b.Replace("]", "}")
		for _, method := range []string{
			"hover", "completion", "codeAction", "inlayHint", "codeLens", "documentSymbol", "documentLink", "definition", "references", "prepareRename", "rename",
		} {
			reply := e.Try("textDocument/"+method, b.At("}"))
			if got := string(reply.Result); got != "null" && got != "[]" && got != `{"isIncomplete":false,"items":[]}` {
				t.Errorf("%s on %s gives %s, %+v", method, uri, got, reply.Error)
			}
		}
		b.Close()
	}
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	for _, m := range slices.Concat(e.Received("textDocument/publishDiagnostics"), e.Received("veloq/didEvaluate")) {
		wantText(t, string(m.Params), b.URI)
	}
}

func TestUnusualURIs(t *testing.T) {
	e := start(t, lsptest.Config{})
	const folder = "a b#1 [é]+100%@x"
	e.WriteFile(folder+"/trace.json", traceOf(4))
	// The editor finds a buffer by the very spelling that it sent.
	for _, uri := range []string{
		e.URI(folder + "/a.veloq.yml"),
		strings.Replace(e.URI(folder+"/b.veloq.yaml"), "%C3%A9", "%c3%a9", 1),
		strings.Replace(e.URI(folder+"/c.veloq.yaml"), "file://", "file://localhost", 1),
		strings.Replace(e.URI(folder+"/d.veloq.yaml"), "file://", "file:", 1),
	} {
		b := e.OpenText(uri, basicSpec)
		b.AwaitCodes()
		b.AwaitHint("slow:", "2 kernels")
	}
}
