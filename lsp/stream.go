package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
)

// A stream is the jsonrpc2.Stream of a server. Unlike the library's, it answers a broken or oversized message
// and reads on; and it queues what it writes, so that a client that is slow to read never stops the read loop.
type stream struct {
	frames chan frame
	lost   func(uri string) // Called from Read for an edit that was too large.
	ended  chan struct{}    // Closed when nothing more will be read.
	end    sync.Once
	in     io.Reader

	mu       sync.Mutex // Guards the rest.
	out      io.Writer
	queue    []byte
	draining chan struct{} // Closed when the queue has been written; nil if it is.
	err      error         // The first failure to read or write.
}

func newStream(in io.Reader, out io.Writer, lost func(uri string)) *stream {
	s := &stream{frames: make(chan frame), lost: lost, ended: make(chan struct{}), in: in, out: out}
	// A read of standard input cannot be interrupted, so it has a goroutine that nothing waits for.
	go func() {
		defer close(s.frames)
		reader := newFrameReader(in)
		for {
			f, err := reader.next()
			if err != nil {
				s.fail(err)
				return
			}
			select {
			case s.frames <- f:
			case <-s.ended:
				return
			}
		}
	}()
	return s
}

func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for !s.closed() {
		select {
		case <-s.ended:
		case f, ok := <-s.frames:
			if !ok {
				s.Close()
				break
			}
			message, id, err := s.decode(f)
			if err == nil {
				return message, int64(len(f.body)), nil
			}
			if _, err := s.Write(ctx, jsonrpc2.NewResponse(id, nil, err)); err != nil {
				return nil, 0, err
			}
		}
	}
	return nil, 0, io.EOF
}

// These find members in what is left of a message that cannot be decoded.
// They cannot match inside a string, where quotes are escaped.
var (
	idMember        = regexp.MustCompile(`"id"\s*:\s*(?:(-?\d+)\s*[,}]|"([^"\\]*)")`)
	uriMember       = regexp.MustCompile(`"uri"\s*:\s*("(?:[^"\\]|\\.)*")`)
	didChangeMember = regexp.MustCompile(`"method"\s*:\s*"textDocument\\?/didChange"`)
)

// decode returns a frame's message, or else the error to answer with and the id to address it to.
func (s *stream) decode(f frame) (jsonrpc2.Message, jsonrpc2.ID, error) {
	switch {
	case errors.Is(f.fault, errOversized):
		if match := uriMember.FindSubmatch(f.body); match != nil && didChangeMember.Match(f.body) {
			uri, _ := jsontext.AppendUnquote(nil, match[1]) // A URI that is no string names no buffer.
			s.lost(string(uri))
		}
		return nil, findID(f.body), jsonrpc2.NewError(jsonrpc2.InvalidRequest, f.fault.Error())
	case f.fault != nil:
		return nil, jsonrpc2.ID{}, jsonrpc2.NewError(jsonrpc2.ParseError, f.fault.Error())
	case !jsontext.Value(f.body).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
		return nil, jsonrpc2.ID{}, jsonrpc2.NewError(jsonrpc2.ParseError, "the message is not valid JSON")
	}
	message, err := jsonrpc2.DecodeMessage(f.body)
	if err != nil {
		return nil, findID(f.body), jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the message is not one JSON-RPC 2.0 request, notification or response")
	}
	// Parameters may be left out, but the library fails on that before it has looked at the method.
	if call, ok := message.(*jsonrpc2.Call); ok && len(call.Params()) == 0 {
		message = jsonrpc2.NewCall(call.ID(), call.Method(), jsonrpc2.RawMessage("{}"))
	}
	return message, jsonrpc2.ID{}, nil
}

func findID(body []byte) jsonrpc2.ID {
	match := idMember.FindSubmatch(body)
	if match == nil {
		return jsonrpc2.ID{}
	}
	if number, err := strconv.ParseInt(string(match[1]), 10, 64); err == nil {
		return jsonrpc2.NewNumberID(number)
	}
	return jsonrpc2.NewStringID(string(match[2]))
}

// Write queues a message. Messages go out in the order of the calls.
func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	body := jsonrpc2.AppendMessage(nil, message)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(fmt.Appendf(s.queue, "Content-Length: %d\r\n\r\n", len(body)), body...)
	if s.draining == nil {
		s.draining = make(chan struct{})
		go s.drain()
	}
	return int64(len(body)), nil
}

func (s *stream) drain() {
	for {
		s.mu.Lock()
		data := s.queue
		s.queue = nil
		if len(data) == 0 {
			close(s.draining)
			s.draining = nil
			s.mu.Unlock()
			return
		}
		s.mu.Unlock()
		if _, err := s.out.Write(data); err != nil {
			s.fail(err)
			s.Close()
		}
	}
}

// flush waits until the queue is empty. What sends of its own accord calls it first, so that the queue stays short.
func (s *stream) flush(ctx context.Context) {
	s.mu.Lock()
	draining := s.draining
	s.mu.Unlock()
	if draining != nil {
		select {
		case <-draining:
		case <-ctx.Done():
		}
	}
}

// finish gives the last messages a moment to go out, and lets go of the input.
func (s *stream) finish() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s.flush(ctx)
	if closer, ok := s.in.(io.Closer); ok {
		closer.Close()
	}
}

// Close ends the reading. What has been queued is still written.
func (s *stream) Close() error {
	s.end.Do(func() { close(s.ended) })
	return nil
}

func (s *stream) closed() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && !errors.Is(err, io.EOF) && !s.closed() {
		s.err = err
	}
}

// failure returns what ended the stream, if that was an error.
func (s *stream) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
