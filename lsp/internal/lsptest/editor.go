// Package lsptest is a fake editor that drives a real server through pipes.
//
// It shares no code with the server: it has its own framing, message types and UTF-16 buffers,
// so a mistake on one side cannot hide one on the other. It waits for conditions, never for a time.
package lsptest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience is how long anything may take before its test fails. Only a failing test waits that long.
const patience = 60 * time.Second

// Object is any JSON object.
type Object = map[string]any

// Config says how to start an editor. Only Serve is required.
type Config struct {
	Serve        func(ctx context.Context, in io.Reader, out io.Writer) error
	Dir          string // The workspace folder; by default an empty one.
	Capabilities Object // By default those of a modern editor.
	Settings     Object // Added to a cache folder of the test's own.
	ProcessID    int
}

// An Editor is a client with its server. Its methods fail the test when they cannot do their job.
type Editor struct {
	Dir string

	t      testing.TB
	config Config
	in     *io.PipeWriter
	served chan struct{} // Closed when Serve has returned, and all its output has been read.
	err    error         // Serve's.

	mu       sync.Mutex // Guards the rest, and the buffers.
	changed  chan struct{}
	outbox   chan []byte
	lastID   int
	pending  map[int]func(Message)
	received []Message // The latest ones, but for answers to the editor's own requests.
	buffers  map[string]*Buffer
}

var modernEditor = json.RawMessage(`{
	"workspace": {"workspaceEdit": {"documentChanges": true}, "inlayHint": {"refreshSupport": true}, "codeLens": {"refreshSupport": true}},
	"textDocument": {"hover": {"contentFormat": ["markdown"]}, "rename": {"prepareSupport": true}, "publishDiagnostics": {},
		"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}},
	"window": {"workDoneProgress": true}}`)

// Start starts a server and initializes it. It ends with the test.
func Start(t testing.TB, config Config) *Editor {
	t.Helper()
	e := Connect(t, config)
	e.Initialize()
	return e
}

// Connect starts a server, and sends nothing.
func Connect(t testing.TB, config Config) *Editor {
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	settings := Object{"cacheDir": t.TempDir()}
	maps.Copy(settings, config.Settings)
	config.Settings = settings

	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	e := &Editor{
		Dir: config.Dir, t: t, config: config, in: in, served: make(chan struct{}), changed: make(chan struct{}),
		outbox: make(chan []byte, 1<<16), pending: map[int]func(Message){}, buffers: map[string]*Buffer{},
	}
	go func() {
		e.err = config.Serve(context.Background(), serverIn, serverOut)
		serverOut.Close()
	}()
	go e.write()
	go e.read(out)
	t.Cleanup(func() {
		in.Close()
		_ = e.Wait() // An editor that just goes is an error to the server, and not to the test.
	})
	return e
}

// Initialize makes the handshake, and returns the server's capabilities.
func (e *Editor) Initialize() Object {
	e.t.Helper()
	params := Object{
		"processId":             e.config.ProcessID,
		"capabilities":          modernEditor,
		"initializationOptions": e.config.Settings,
		"workspaceFolders":      []Object{{"uri": e.URI("."), "name": "test"}},
	}
	if e.config.Capabilities != nil {
		params["capabilities"] = e.config.Capabilities
	}
	var result struct{ Capabilities Object }
	e.Call("initialize", params, &result)
	e.Notify("initialized", Object{})
	return result.Capabilities
}

// Vanish closes the server's input, as the death of an editor does.
func (e *Editor) Vanish() { e.in.Close() }

// Wait waits for the server to end, and returns its error.
func (e *Editor) Wait() error {
	e.t.Helper()
	select {
	case <-e.served:
		return e.err
	case <-time.After(patience):
		e.t.Fatal("the server did not end")
		return nil
	}
}

// Await waits until a condition holds, which it tries after each message.
// While it does not, the condition returns what it is waiting for and what it sees.
func (e *Editor) Await(condition func() error) {
	e.t.Helper()
	deadline := time.After(patience)
	for {
		e.mu.Lock()
		changed := e.changed
		e.mu.Unlock()
		err := condition()
		if err == nil {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			e.t.Fatal(err)
		}
	}
}

// Received returns the server's recent messages of one method. Replies that no request claims have none.
func (e *Editor) Received(method string) []Message {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.received), func(m Message) bool { return m.Method != method })
}

// AwaitMessage waits for a message of one method that is wanted, and forgets it and all before it.
// A nil function wants any.
func (e *Editor) AwaitMessage(method string, wanted func(Message) bool) (found Message) {
	e.t.Helper()
	e.Await(func() error {
		e.mu.Lock()
		defer e.mu.Unlock()
		i := slices.IndexFunc(e.received, func(m Message) bool { return m.Method == method && (wanted == nil || wanted(m)) })
		if i < 0 {
			return fmt.Errorf("no such message of method %q", method)
		}
		found, e.received = e.received[i], e.received[i+1:]
		return nil
	})
	return found
}

// Path returns the absolute path of a file of the workspace.
func (e *Editor) Path(name string) string { return filepath.Join(e.Dir, name) }

// URI returns the URI of a file of the workspace.
func (e *Editor) URI(name string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(e.Path(name))}).String()
}

// WriteFile writes a file of the workspace, behind the editor's back.
func (e *Editor) WriteFile(name, content string) {
	e.t.Helper()
	if err := os.MkdirAll(filepath.Dir(e.Path(name)), 0o777); err != nil {
		e.t.Fatal(err)
	}
	if err := os.WriteFile(e.Path(name), []byte(content), 0o666); err != nil {
		e.t.Fatal(err)
	}
}
