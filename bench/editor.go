package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"path/filepath"
	"strconv"
	"time"
)

type object = map[string]any

// An editor has one spec open in the real server, and talks to it over standard input and output.
// After a failure its methods do nothing, and close returns the cause.
type editor struct {
	in   io.Writer
	out  *textproto.Reader
	stop func()
	err  error

	uri           string
	version, sent int // The text's version, and the id of the last request.
	diagnosed     int // The last version with diagnostics.
	evaluated     int // The last version whose evaluation has ended.
	refreshes     int // How often the server has asked for hints to be fetched again.
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Version int
		Done    bool
	}
	Result, Error json.RawMessage
}

// openSpec starts the server and opens a spec.
func (b *bench) openSpec(ctx context.Context, text string) (*editor, error) {
	ctx, cancel := context.WithTimeout(ctx, b.limit)
	cmd := b.ours("serve").prepare(ctx)
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		cancel()
		return nil, err
	}
	e := &editor{
		in: in, out: textproto.NewReader(bufio.NewReader(out)), version: 1,
		uri:  (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(b.dir, "bench.veloq.yaml"))}).String(),
		stop: func() { cancel(); _ = cmd.Wait() },
	}
	e.call("initialize", object{"capabilities": object{"workspace": object{"inlayHint": object{"refreshSupport": true}}}})
	e.send(object{"method": "initialized", "params": object{}})
	e.send(object{"method": "textDocument/didOpen", "params": object{
		"textDocument": object{"uri": e.uri, "languageId": "veloq", "version": e.version, "text": text},
	}})
	return e, nil
}

func (e *editor) close() error {
	e.stop()
	return e.err
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	if body, err := json.Marshal(m); e.err == nil {
		_, e.err = fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
		e.err = errors.Join(e.err, err)
	}
}

// receive reads one message and notes what it says.
func (e *editor) receive() (m message) {
	header, err := e.out.ReadMIMEHeader()
	length, _ := strconv.Atoi(header.Get("Content-Length")) // Without one, the body is no JSON.
	body := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(e.out.R, body)
	}
	if err == nil {
		err = json.Unmarshal(body, &m)
	}
	switch {
	case err != nil:
		e.err = fmt.Errorf("the server ended, or ran past the time limit: %w", err)
	case m.Error != nil:
		e.err = fmt.Errorf("the server said %s", m.Error)
	case m.Method == "textDocument/publishDiagnostics":
		e.diagnosed = m.Params.Version
	case m.Method == "veloq/didEvaluate" && m.Params.Done:
		e.evaluated = m.Params.Version
	case m.Method == "workspace/inlayHint/refresh":
		e.refreshes++
		e.send(object{"id": m.ID, "result": nil})
	}
	return m
}

// await reads messages until a counter has reached a value.
func (e *editor) await(counter *int, value int) {
	for e.err == nil && *counter < value {
		e.receive()
	}
}

func (e *editor) call(method string, params object) json.RawMessage {
	e.sent++
	for e.send(object{"id": e.sent, "method": method, "params": params}); e.err == nil; {
		if m := e.receive(); m.Method == "" {
			return m.Result
		}
	}
	return nil
}

// at makes a request about a place in the spec.
func (e *editor) at(method string, line, character int) json.RawMessage {
	return e.call(method, object{"textDocument": object{"uri": e.uri}, "position": object{"line": line, "character": character}})
}

func (e *editor) edit(text string) {
	e.version++
	e.send(object{"method": "textDocument/didChange", "params": object{
		"textDocument": object{"uri": e.uri, "version": e.version}, "contentChanges": []object{{"text": text}},
	}})
}

// hints returns the label of each line's hint.
func (e *editor) hints() map[int]string {
	var hints []struct {
		Position struct{ Line int }
		Label    string
	}
	result := e.call("textDocument/inlayHint", object{
		"textDocument": object{"uri": e.uri},
		"range":        object{"start": object{"line": 0, "character": 0}, "end": object{"line": 1 << 20, "character": 0}},
	})
	if e.err == nil {
		e.err = json.Unmarshal(result, &hints)
	}
	labels := map[int]string{}
	for _, hint := range hints {
		labels[hint.Position.Line] = hint.Label
	}
	return labels
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}
