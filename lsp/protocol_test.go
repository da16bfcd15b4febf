package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"

	"veloq-lsp/internal/bug"
	"veloq-lsp/lsp/internal/lsptest"
)

func wantError(t *testing.T, reply lsptest.Message, code int, text string) {
	t.Helper()
	if reply.Error == nil || reply.Error.Code != code || !strings.Contains(reply.Error.Message, text) {
		t.Errorf("got the result %s and the error %+v, want error %d with %q", reply.Result, reply.Error, code, text)
	}
}

// wantAlive checks that an edit still gets its answer.
func wantAlive(b *lsptest.Buffer) {
	b.Replace("2.5ms", "3.5ms")
	b.AwaitHint("slow:", "2 kernels")
}

func TestBrokenMessages(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	for _, test := range []struct {
		data, id string
		code     int
	}{
		{lsptest.Frame(`{"jsonrpc": "2.0", "id": 1, "method": `), "null", -32700},
		{lsptest.Frame(`{"jsonrpc": "2.0", "id": 1, "method": "shutdown", "params": {"a": tru}}`), "null", -32700},
		{lsptest.Frame(""), "null", -32700},
		{lsptest.Frame(strings.Repeat("[", 1_000_000)), "null", -32700},
		{"Content-Type: text/plain\r\n\r\n{}", "null", -32700},
		{"Content-Length: many\r\n\r\n" + strings.Repeat("x", 200_000), "null", -32700},
		{"Content-Length: 5\r\n\r\n" + `{"jsonrpc": "2.0"}`, "null", -32700},
		{lsptest.Frame(`42`), "null", -32600},
		{lsptest.Frame(`[]`), "null", -32600},
		{lsptest.Frame(`{"jsonrpc": "2.0", "id": "a", "method": 7}`), `"a"`, -32600},
		{"content-length: 43\nX-Other: 1\n\n" + `{"jsonrpc":"2.0","id":"b","method":"what?"}`, `"b"`, -32601},
	} {
		e.SendRaw(test.data)
		reply := e.AwaitMessage("", nil)
		if wantError(t, reply, test.code, ""); string(reply.ID) != test.id {
			t.Errorf("the reply to %.60q has the id %s, want %s", test.data, reply.ID, test.id)
		}
	}
	wantAlive(b)
}

func TestBadParametersAndMethods(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	wantError(t, e.Try("textDocument/hover", b.Params(object{"position": "here"})), -32602, "textDocument/hover")
	wantError(t, e.Try("textDocument/hover", []int{1}), -32602, "")
	wantError(t, e.Try("veloq/result", object{"uri": b.URI, "query": "hot", "limit": -1}), -32602, "limit")
	wantError(t, e.Try("veloq/result", nil), -32602, "")
	wantError(t, e.Try("veloq/nothing", object{}), -32601, "veloq/nothing")
	wantError(t, e.Try("textDocument/formatting", b.Params(object{"options": object{}})), -32601, "")
	wantError(t, e.Try("initialize", object{"capabilities": object{}}), -32600, "already")

	e.Notify("$/unknown", nil)
	e.Notify("$/cancelRequest", object{"id": 99999})
	e.Notify("$/cancelRequest", object{"id": []int{}})
	e.Notify("textDocument/didOpen", object{"textDocument": 3})
	e.Notify("textDocument/didChange", b.Params(object{"contentChanges": []object{{"range": "all", "text": "oops"}}}))
	e.Notify("textDocument/didChange", object{"textDocument": object{"uri": e.URI("closed.veloq.yaml")}, "contentChanges": []object{{"text": ""}}})
	e.SendRaw(lsptest.Frame(`{"jsonrpc": "2.0", "id": 99999, "result": "to nothing"}`))
	e.Call("textDocument/hover", b.Params(object{"position": object{"line": 2147483647, "character": 2147483647}}), nil)
	wantAlive(b)
}

func TestOversizedMessages(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	filler := strings.Repeat("x", maxMessageSize)
	send := func(before, after string) {
		e.SendRaw(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(before)+len(filler)+len(after), before))
		e.SendRaw(filler)
		e.SendRaw(after)
	}
	send(`{"jsonrpc": "2.0", "method": "textDocument/hover", "params": {"x": "`, `"}, "id": "big"}`)
	reply := e.AwaitMessage("", nil)
	if wantError(t, reply, -32600, "64 MiB"); string(reply.ID) != `"big"` {
		t.Errorf("the reply has the id %s", reply.ID)
	}
	wantAlive(b)

	// After a lost edit the server does not know the text, and must not answer for the one that it has.
	send(`{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"contentChanges": [{"text": "`, `"}], "textDocument": {"uri": "`+b.URI+`"}}}`)
	if warning := e.AwaitMessage("window/showMessage", nil); !strings.Contains(string(warning.Params), "perf.veloq.yaml") {
		t.Errorf("the warning is %s", warning.Params)
	}
	b.Replace("3.5ms", "1ms")
	b.AwaitHints(func(hints []lsptest.Hint) bool { return len(hints) == 0 })
	b.SetText(basicSpec)
	wantAlive(b)
}

func TestLifeCycle(t *testing.T) {
	e := lsptest.Connect(t, lsptest.Config{Serve: serve})
	wantError(t, e.Try("textDocument/hover", object{}), -32002, "initialize")
	wantError(t, e.Try("shutdown", nil), -32002, "initialize")
	e.Notify("textDocument/didOpen", object{"textDocument": object{"uri": e.URI("early.veloq.yaml"), "text": "]"}})
	wantError(t, e.Try("initialize", object{"initializationOptions": object{"memoryLimit": "lots"}}), -32602, "memoryLimit")

	if offer := e.Initialize(); offer["positionEncoding"] != "utf-16" || offer["codeLensProvider"] != nil {
		t.Errorf("the server offers %v", offer)
	}
	wantError(t, e.Try("veloq/answers", object{"uri": e.URI("early.veloq.yaml")}), -32602, "not an open document")
	e.Call("shutdown", nil, nil)
	wantError(t, e.Try("textDocument/hover", object{}), -32600, "shut down")
	e.Notify("exit", nil)
	if err := e.Wait(); err != nil {
		t.Errorf("after shutdown and exit: %v", err)
	}
}

func TestEndsWithoutShutdown(t *testing.T) {
	for name, end := range map[string]func(e *lsptest.Editor, cancel func()){
		"exit":          func(e *lsptest.Editor, _ func()) { e.Notify("exit", nil) },
		"end of input":  func(e *lsptest.Editor, _ func()) { e.SendRaw("Content-Length: 100\r\n\r\n{"); e.Vanish() },
		"a host's stop": func(_ *lsptest.Editor, cancel func()) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			e := start(t, lsptest.Config{Serve: func(_ context.Context, in io.Reader, out io.Writer) error { return serve(ctx, in, out) }})
			openSpec(e, basicSpec).AwaitCodes()
			if end(e, cancel); e.Wait() == nil {
				t.Error("the server ended without an error")
			}
		})
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestEndsWhenItCannotWrite(t *testing.T) {
	e := lsptest.Connect(t, lsptest.Config{Serve: func(ctx context.Context, in io.Reader, _ io.Writer) error { return serve(ctx, in, brokenWriter{}) }})
	e.Request("initialize", object{})
	if err := e.Wait(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the server ended with %v", err)
	}
}

// serveWith is a server with one more method, "test".
func serveWith(test func(*server)) func(context.Context, io.Reader, io.Writer) error {
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		s := newServer(ctx, in, out, "")
		return s.serve(func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
			if request.Method() != "test" {
				return s.route(ctx, request)
			}
			test(s)
			return nil, nil
		})
	}
}

func TestAPanicCostsOneMessage(t *testing.T) {
	e := start(t, lsptest.Config{Serve: serveWith(func(*server) { panic("on purpose") })})
	b := openSpec(e, basicSpec)
	e.Notify("test", nil)
	wantError(t, e.Try("test", nil), -32603, "on purpose")
	if bugs := bug.Take(); len(bugs) != 2 {
		t.Errorf("recorded %v", bugs)
	}
	wantAlive(b)
}

func TestProgress(t *testing.T) {
	e := start(t, lsptest.Config{Serve: serveWith(func(s *server) {
		_, end := s.startProgress("Too quick to show", nil)
		end()
		var report func(done, total int64)
		report, end = s.startProgress("Reading", func() { end() })
		report(1, 4)
	})})
	e.Call("test", nil, nil)
	var created, begun, ended struct {
		Token string
		Value object
	}
	e.Decode(e.AwaitMessage("window/workDoneProgress/create", nil).Params, &created)
	e.Decode(e.AwaitMessage("$/progress", nil).Params, &begun)
	if v := begun.Value; begun.Token != created.Token || v["kind"] != "begin" || v["title"] != "Reading" || v["cancellable"] != true || v["percentage"] != 25.0 {
		t.Errorf("after creating %q: %+v", created.Token, begun)
	}
	e.Notify("window/workDoneProgress/cancel", object{"token": created.Token})
	if e.Decode(e.AwaitMessage("$/progress", nil).Params, &ended); ended.Token != created.Token || ended.Value["kind"] != "end" {
		t.Errorf("after cancelling: %+v", ended)
	}
}

func TestASlowQueryHoldsUpNothingElse(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+slowQuery)
	id, wait := e.Request("veloq/result", object{"uri": b.URI, "query": "endless"})
	b.AwaitHint("slow:", "3 kernels")
	b.Replace("verb: stats", "verb: stat")
	b.AwaitDiagnostic("spec.unknown-verb")
	wantAlive(b)
	e.AwaitMessage("veloq/didEvaluate", func(m lsptest.Message) bool { return strings.Contains(string(m.Params), `"done":false`) })

	e.Notify("$/cancelRequest", object{"id": id})
	wantError(t, wait(), -32800, "")

	// A request that is not cancelled gets the answer to the edit that ends the wait.
	_, wait = e.Request("veloq/result", object{"uri": b.URI, "query": "endless"})
	b.Replace("sum(hash(range)) FROM range(1000000000000000)", "6 * 7")
	if reply := wait(); !strings.Contains(string(reply.Result), `"rows":[["42"`) {
		t.Errorf("got %s, %+v", reply.Result, reply.Error)
	}
}

// FuzzStream checks that any input, however broken, ends in messages and replies and then in its end.
func FuzzStream(f *testing.F) {
	f.Add(lsptest.Frame(`{"jsonrpc": "2.0", "id": 1, "method": "a", "params": {}}`) + lsptest.Frame(`{"id": "x", "error": []}`))
	f.Add("Content-Length: 999999999999999999\r\n\r\n\r\ncontent-length:2\n\n{}")
	f.Fuzz(func(t *testing.T, input string) {
		s := newStream(strings.NewReader(input), io.Discard, func(string) {})
		for read := 0; ; read++ {
			if _, _, err := s.Read(t.Context()); err != nil {
				if headers := strings.Count(strings.ToLower(input), "content-length"); !errors.Is(err, io.EOF) || read > headers {
					t.Errorf("read %d messages from %d headers, and then %v", read, headers, err)
				}
				return
			}
		}
	})
}
