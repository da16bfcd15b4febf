package lsp

import (
	"context"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis"
)

// grace is how long after an edit the server holds back hints for an evaluation to end.
// Most end within it, and then the editor goes from one complete state to the next without a flicker.
const grace = 50 * time.Millisecond

// patience is how long a request waits for a better reply when it has a useful one already.
const patience = 2 * time.Second

var errEdited = jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesContentModified), "the document changed while the request waited for its answer")

// A view is a buffer with what was known of that very text at one moment.
type view struct {
	*analysis.Snapshot
	*buffer
	mapper
}

// view returns the document that a request is about, or nil for a file that is none. It then lets the read loop
// go on, and not before, or a later edit could overtake the request. A handler calls it once.
func (s *server) view(ctx context.Context, name uri.URI) *view {
	v := s.currentView(pathOf(name))
	jsonrpc2.Async(ctx)
	return v
}

// settledView is view, but waits out what is left of the grace period for the evaluation to end.
func (s *server) settledView(ctx context.Context, name uri.URI) *view {
	v := s.view(ctx, name)
	if v == nil || v.Done() {
		return v
	}
	ctx, cancel := context.WithDeadline(ctx, v.editedAt.Add(grace))
	defer cancel()
	v, _ = s.follow(ctx, v, (*view).Done) // After an edit or at the deadline, what is known will do.
	return v
}

// follow waits until the evaluation of a view's text has ended or is far enough, and returns its latest view.
// The error says that the text changed first, or that the request or the server ended.
func (s *server) follow(ctx context.Context, v *view, enough func(*view) bool) (*view, error) {
	var err error
	if !s.await(ctx, v.path, func(next *view) bool {
		if next == nil || next.buffer != v.buffer {
			err = errEdited
			return true
		}
		v = next
		return v.Done() || enough(v)
	}) {
		err = context.Canceled
	}
	return v, err
}

// await shows each new state of a file to enough, until that returns true.
// It reports whether it did before the request or the server ended.
func (s *server) await(ctx context.Context, path string, enough func(*view) bool) bool {
	for {
		changed := s.changes.next()
		if enough(s.currentView(path)) {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		case <-s.ctx.Done():
			return false
		}
	}
}

func (s *server) currentView(path string) *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	b, snapshot := s.buffers[path], s.session.Snapshot(path)
	if b == nil || snapshot == nil {
		return nil
	}
	return &view{Snapshot: snapshot, buffer: b, mapper: newMapper(snapshot.Lines(), b.text)}
}
