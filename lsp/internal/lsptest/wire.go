package lsptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"time"
)

// A Message is a request, a notification or a reply.
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *Error
}

// An Error is a reply's.
type Error struct {
	Code    int
	Message string
}

// Frame returns a body with its header.
func Frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// SendRaw sends any bytes.
func (e *Editor) SendRaw(data string) { e.outbox <- []byte(data) }

func (e *Editor) send(message Object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	if err != nil {
		e.t.Error(err)
	}
	e.SendRaw(Frame(string(body)))
}

// Notify sends a notification.
func (e *Editor) Notify(method string, params any) {
	e.send(Object{"method": method, "params": params})
}

// Request sends a request, and returns its id and a function that waits for the reply.
func (e *Editor) Request(method string, params any) (id int, wait func() Message) {
	replies := make(chan Message, 1)
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.request(method, params, func(reply Message) { replies <- reply }), func() Message {
		e.t.Helper()
		select {
		case reply := <-replies:
			return reply
		case <-time.After(patience):
			e.t.Fatalf("no reply to %s", method)
			return Message{}
		}
	}
}

// request sends a request. The caller holds mu, and so does the caller of handle.
func (e *Editor) request(method string, params any, handle func(Message)) (id int) {
	versions := map[*Buffer]int{}
	for _, b := range e.buffers {
		versions[b] = b.version
	}
	e.lastID++
	e.pending[e.lastID] = func(reply Message) {
		for b, version := range versions {
			b.acknowledged = max(b.acknowledged, version)
		}
		handle(reply)
	}
	e.send(Object{"id": e.lastID, "method": method, "params": params})
	return e.lastID
}

// Try makes a request, and returns the reply.
func (e *Editor) Try(method string, params any) Message {
	e.t.Helper()
	_, wait := e.Request(method, params)
	return wait()
}

// Call makes a request that must succeed, and decodes its result.
func (e *Editor) Call(method string, params, result any) {
	e.t.Helper()
	reply := e.Try(method, params)
	if reply.Error != nil {
		e.t.Fatalf("%s failed: %+v", method, *reply.Error)
	}
	e.Decode(reply.Result, result)
}

// Decode decodes JSON from the server. The value may be nil.
func (e *Editor) Decode(data json.RawMessage, value any) {
	e.t.Helper()
	if value == nil {
		return
	}
	if err := json.Unmarshal(data, value); err != nil {
		e.t.Errorf("decoding %s: %v", data, err)
	}
}

func (e *Editor) write() {
	for {
		select {
		case data := <-e.outbox:
			_, _ = e.in.Write(data) // A server that has gone shows in what it no longer says.
		case <-e.served:
			return
		}
	}
}

func (e *Editor) read(out io.Reader) {
	defer close(e.served)
	in := bufio.NewReader(out)
	for {
		header, err := textproto.NewReader(in).ReadMIMEHeader()
		if err != nil {
			return
		}
		length, _ := strconv.Atoi(header.Get("Content-Length")) // A wrong one makes the body invalid.
		body := make([]byte, length)
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		var message Message
		e.Decode(body, &message)
		e.handle(message)
	}
}

func (e *Editor) handle(message Message) {
	e.mu.Lock()
	defer e.mu.Unlock()
	close(e.changed)
	e.changed = make(chan struct{})

	if id, err := strconv.Atoi(string(message.ID)); err == nil && message.Method == "" && e.pending[id] != nil {
		e.pending[id](message)
		delete(e.pending, id)
		return
	}
	const kept = 200 // Few enough for a test of the server's memory.
	e.received = append(e.received[max(len(e.received)-kept, 0):], message)
	if message.Method != "" && message.ID != nil {
		e.send(Object{"id": message.ID, "result": nil})
	}
	var params published
	switch message.Method {
	case "workspace/inlayHint/refresh":
		for _, b := range e.buffers {
			b.fetchHints()
		}
	case "textDocument/publishDiagnostics":
		if e.Decode(message.Params, &params); e.buffers[params.URI] != nil {
			e.buffers[params.URI].publish(params)
		}
	case "veloq/didEvaluate":
		if e.Decode(message.Params, &params); e.buffers[params.URI] != nil && params.Done {
			e.buffers[params.URI].evaluated = params.Version
		}
	}
}
