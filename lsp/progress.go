package lsp

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"
)

const (
	progressDelay = 200 * time.Millisecond // Work that ends sooner is never shown.
	progressPause = 100 * time.Millisecond // Between two reports.
)

// tasks are the pieces of work whose progress the client shows.
type tasks struct {
	count   atomic.Int64
	cancels sync.Map // From a token to the func() that cancels its work.
}

// startProgress is analysis.Options.Progress. Nothing in it waits for the client.
func (s *server) startProgress(title string, cancel func()) (report func(done, total int64), end func()) {
	work, end := context.WithCancel(s.ctx)
	var percent atomic.Uint32
	s.spawn("showing progress", func() {
		if sleep(work, progressDelay) {
			s.showProgress(work, title, &percent, cancel)
		}
	})
	return func(done, total int64) {
		if total > 0 {
			percent.Store(uint32(min(max(100*float64(done)/float64(total), 0), 100)))
		}
	}, end
}

func (s *server) showProgress(work context.Context, title string, percent *atomic.Uint32, cancel func()) {
	token := protocol.String(fmt.Sprintf("%s/%d", serverName, s.tasks.count.Add(1)))
	s.tasks.cancels.Store(token, cancel)
	defer s.tasks.cancels.Delete(token)

	// Not the work's context: a token that the client has made must get its end.
	ctx, stop := context.WithTimeout(s.ctx, callTimeout)
	defer stop()
	if s.client.WorkDoneProgressCreate(ctx, &protocol.WorkDoneProgressCreateParams{Token: token}) != nil {
		return
	}
	send := func(value any) {
		// Neither fails but when the connection is ending.
		raw, _ := protocol.Marshal(value)
		_ = s.client.Progress(s.ctx, &protocol.ProgressParams{Token: token, Value: raw})
	}
	shown := percent.Load()
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: title, Cancellable: new(true), Percentage: new(shown)})
	for sleep(work, progressPause) {
		if now := percent.Load(); now > shown {
			shown = now
			send(&protocol.WorkDoneProgressReport{Kind: "report", Percentage: new(shown)})
		}
	}
	send(&protocol.WorkDoneProgressEnd{Kind: "end"})
}

func (s *server) WorkDoneProgressCancel(_ context.Context, params *protocol.WorkDoneProgressCancelParams) error {
	if cancel, ok := s.tasks.cancels.Load(params.Token); ok {
		cancel.(func())()
	}
	return nil
}
