// Package lsp serves an analysis over the Language Server Protocol. No other package knows the protocol:
// each handler here converts positions, calls a snapshot, and converts back.
package lsp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/bug"
)

// Serve is the language server for one client. It returns when the client exits or vanishes, or ctx ends,
// after all its work has stopped. Unless the client asked for a shutdown first, that is an error,
// for which the protocol wants exit code 1.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	s := newServer(ctx, in, out, version)
	return s.serve(s.route)
}

// phase is where a server stands in the protocol's life cycle.
type phase int

const (
	starting phase = iota
	running
	shutDown
)

type server struct {
	protocol.UnimplementedServer

	version  string
	stream   *stream
	conn     jsonrpc2.Conn
	client   protocol.Client
	standard jsonrpc2.Handler // Calls the methods of protocol.Server.

	ctx        context.Context // Ends with the server. Calls to the client use it: a request's dies with its handler.
	stop       func()
	background sync.WaitGroup

	// These belong to the read loop, which handles one message at a time.
	phase   phase
	folders []string

	// Initialize sets these, and they do not change.
	can       capabilities
	settings  settings
	workspace *analysis.Workspace
	session   *analysis.Session

	changes *changes
	tasks   tasks

	// mu guards buffers. It is held while the session takes a text and while diagnostics are sent,
	// so that a snapshot is never paired with another text's version.
	mu      sync.Mutex
	buffers map[string]*buffer // By path.
}

func newServer(ctx context.Context, in io.Reader, out io.Writer, version string) *server {
	s := &server{version: version, changes: newChanges(), buffers: map[string]*buffer{}}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.stream = newStream(in, out, s.editLost)
	s.conn = jsonrpc2.NewConn(s.stream, jsonrpc2.WithCodec(codec{}))
	s.client = protocol.ClientDispatcher(s.conn)
	s.standard = protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)
	return s
}

// serve runs the connection to its end.
//
// Messages are handled on the read loop, in order: protocol.Handlers would let edits overtake each other.
// A request leaves the loop once it holds its snapshot; see [server.view].
func (s *server) serve(handler jsonrpc2.Handler) error {
	s.conn.Go(context.WithoutCancel(s.ctx), guard(protocol.CancelHandler(handler)))
	select {
	case <-s.ctx.Done():
	case <-s.stream.ended:
	}
	s.stop()
	s.stream.Close()
	<-s.conn.Done()

	var err error
	if s.session != nil {
		s.session.Close()
		err = s.workspace.Close()
	}
	s.background.Wait()
	s.stream.finish()
	if s.phase != shutDown {
		err = errors.Join(err, s.stream.failure(), errors.New("the client left without asking for a shutdown"))
	}
	return err
}

// spawn runs f in the background. It must return when the server's context ends.
func (s *server) spawn(doing string, f func()) {
	s.background.Go(func() {
		_ = bug.Catch(doing, func() error { f(); return nil }) // Catch has logged it, and there is nobody to answer.
	})
}

// guard keeps the connection alive whatever a handler does, and gives each error its proper code.
func guard(next jsonrpc2.Handler) jsonrpc2.Handler {
	return func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		var result any
		err := bug.Catch("handling "+request.Method(), func() (err error) {
			// The request's context is recycled when this returns, so nothing may go on listening to it.
			result, err = next(context.WithoutCancel(ctx), request)
			return err
		})
		var coded *jsonrpc2.Error
		switch {
		case err == nil:
			return result, nil
		case !request.IsCall():
			// Returning it would end the connection.
			if !errors.Is(err, jsonrpc2.ErrMethodNotFound) {
				slog.Warn("ignoring a notification", "method", request.Method(), "error", err)
			}
			return nil, nil
		case errors.Is(err, context.Canceled):
			return nil, protocol.ErrRequestCancelled
		case errors.Is(err, jsonrpc2.ErrParse):
			// The library's word for parameters of the wrong type. The stream has checked the JSON itself.
			return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "invalid parameters for %s: %v", request.Method(), err)
		case errors.As(err, &coded):
			return nil, err
		}
		return nil, jsonrpc2.NewError(jsonrpc2.InternalError, err.Error())
	}
}

// route refuses what the life cycle forbids, and hands all else to its handler.
func (s *server) route(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	method := request.Method()
	switch {
	case method == protocol.MethodExit:
		return nil, s.stream.Close()
	case s.phase == starting && method != protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	case s.phase == running && method == protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already")
	case s.phase == shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has been shut down")
	}
	switch method {
	case protocol.MethodTextDocumentDidOpen:
		return nil, s.didOpen(request.Params())
	case protocol.MethodTextDocumentDidChange:
		return nil, s.didChange(request.Params())
	case "veloq/answers":
		return call(ctx, request, s.answers)
	case "veloq/result":
		return call(ctx, request, s.result)
	case "veloq/render":
		return call(ctx, request, s.render)
	case "veloq/timeline":
		return call(ctx, request, s.timeline)
	case "veloq/openEvent":
		return call(ctx, request, s.openEvent)
	case "veloq/openRow":
		return call(ctx, request, s.openRow)
	}
	return s.standard(ctx, request)
}

// Request gets the methods that neither the protocol nor route knows.
func (s *server) Request(_ context.Context, method string, _ any) (any, error) {
	return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "unknown method %q", method)
}

func call[P, R any](ctx context.Context, request *jsonrpc2.Request, handle func(context.Context, P) (R, error)) (any, error) {
	var params P
	if err := protocol.Unmarshal(request.Params(), &params); err != nil {
		return nil, invalidParams("invalid parameters for %s: %v", request.Method(), err)
	}
	return handle(ctx, params)
}

func invalidParams(format string, args ...any) error {
	return jsonrpc2.Errorf(jsonrpc2.InvalidParams, format, args...)
}

// codec encodes the protocol's unions. The library keeps its own private.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }
