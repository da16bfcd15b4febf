package lsp

import (
	"context"
	"reflect"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/bug"
)

const (
	// publishPause lies between two rounds, so that a burst of parts becomes one message.
	publishPause = 10 * time.Millisecond
	// diagnosticsGrace is how long those of the text wait for those of a quick evaluation.
	diagnosticsGrace = 15 * time.Millisecond
	// interimPause lies between two announcements of an evaluation that is still running.
	interimPause = time.Second
	// callTimeout bounds the wait for a client that never answers.
	callTimeout = 2 * time.Second
)

// A publisher tells the client of new snapshots. It is one goroutine, and always takes the latest one,
// so messages are in order and a burst of edits costs no more than its last.
//
// It drops the errors of notifications: they fail only when the connection is ending.
type publisher struct {
	*server
	sent    map[string]*publication // By path.
	waiting map[string]bool         // The paths to look at in the next round.

	// Each holds one pending request to have the client ask again. It is nil for a client that cannot be told to.
	hints, lenses, diagnostics chan struct{}
}

// A publication is what the client was last told of a document.
type publication struct {
	buffer      *buffer
	diagnostics []protocol.Diagnostic // Nil if none were ever sent.
	hints       []result.Hint
	hasAnswers  bool
	announced   *analysis.Snapshot
	nextInterim time.Time
}

// didEvaluateParams are those of the notification veloq/didEvaluate.
type didEvaluateParams struct {
	URI     uri.URI `json:"uri"`
	Version int32   `json:"version"`
	Done    bool    `json:"done"`
}

func newPublisher(s *server) *publisher {
	p := &publisher{server: s, sent: map[string]*publication{}, waiting: map[string]bool{}}
	if s.can.refreshHints {
		p.hints = s.refresher(s.client.InlayHintRefresh)
	}
	if s.can.refreshLenses && s.settings.codeLens {
		p.lenses = s.refresher(s.client.CodeLensRefresh)
	}
	if s.can.refreshDiagnostics && s.can.pullsDiagnostics {
		p.diagnostics = s.refresher(s.client.DiagnosticRefresh)
	}
	return p
}

func (p *publisher) run() {
	for {
		changed := p.changes.next()
		p.stream.flush(p.ctx)
		for _, path := range p.changes.take() {
			p.waiting[path] = true
		}
		for path := range p.waiting {
			delete(p.waiting, path)
			_ = bug.Catch("publishing", func() error { p.publish(path); return nil })
		}
		if !sleep(p.ctx, publishPause) {
			return
		}
		if len(p.waiting) == 0 {
			select {
			case <-changed:
			case <-p.ctx.Done():
			}
		}
	}
}

func (p *publisher) publish(path string) {
	v, last := p.currentView(path), p.sent[path]
	switch {
	case v == nil:
		p.withdraw(path)
		return
	case !v.Done() && time.Since(v.editedAt) < diagnosticsGrace:
		p.waiting[path] = true
		return
	case last == nil:
		last = &publication{buffer: &buffer{}}
		p.sent[path] = last
	}
	edited := last.buffer != v.buffer
	// Most Python files have no findings, and the client need not hear of those.
	if found := p.toDiagnostics(v, v.Diagnostics()); !v.HintsOnly() || len(found)+len(last.diagnostics) > 0 {
		if edited || !reflect.DeepEqual(found, last.diagnostics) {
			if !p.sendDiagnostics(v, found) {
				return // The edit has its own turn.
			}
			last.diagnostics = found
		}
	}
	if !v.HintsOnly() {
		p.announce(v, last)
	}
	// The client may have asked for a new text's hints before they were ready, even if they turn out the same.
	if hints := v.Hints(); !slices.Equal(hints, last.hints) || edited && len(hints) > 0 {
		last.hints = hints
		trySend(p.hints)
	}
	last.buffer = v.buffer
}

// sendDiagnostics sends them, or has the client pull them, unless the text has changed, and reports whether it did.
func (p *publisher) sendDiagnostics(v *view, found []protocol.Diagnostic) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buffers[v.path] != v.buffer {
		return false
	}
	if p.can.pullsDiagnostics {
		trySend(p.diagnostics)
		return true
	}
	_ = p.client.PublishDiagnostics(p.ctx, &protocol.PublishDiagnosticsParams{
		URI: v.uri, Version: protocol.NewOptional(v.version), Diagnostics: found,
	})
	return true
}

// announce tells the client to ask for answers again: when an evaluation ends, and now and then during a long one.
func (p *publisher) announce(v *view, last *publication) {
	if !v.Done() && (last.buffer != v.buffer || last.announced != nil && last.announced.Done()) {
		last.announced = nil // This is a new evaluation.
		p.pause(v.path, last)
	}
	if v.Snapshot == last.announced || !v.Done() && time.Now().Before(last.nextInterim) {
		return
	}
	if last.announced = v.Snapshot; !v.Done() {
		p.pause(v.path, last)
	}
	_ = p.conn.Notify(p.ctx, "veloq/didEvaluate", didEvaluateParams{URI: v.uri, Version: v.version, Done: v.Done()})
	hasAnswers := len(v.Answers()) > 0
	if hasAnswers || last.hasAnswers {
		trySend(p.lenses)
	}
	last.hasAnswers = hasAnswers
}

// pause holds back the announcements of a running evaluation, and has it looked at again after that.
func (p *publisher) pause(path string, last *publication) {
	last.nextInterim = time.Now().Add(interimPause)
	time.AfterFunc(interimPause, func() { p.changes.add(path) })
}

// withdraw clears what was shown of a file that is closed, or is a document no more.
func (p *publisher) withdraw(path string) {
	last := p.sent[path]
	if last == nil {
		return
	}
	delete(p.sent, path)
	if last.diagnostics != nil && !p.can.pullsDiagnostics {
		_ = p.client.PublishDiagnostics(p.ctx, &protocol.PublishDiagnosticsParams{URI: last.buffer.uri, Diagnostics: []protocol.Diagnostic{}})
	}
	if len(last.hints) > 0 {
		trySend(p.hints)
	}
}

// refresher returns a channel on which a signal has refresh called. That is a call to the client and waits
// for its answer, so it has a goroutine of its own.
func (s *server) refresher(refresh func(context.Context) error) chan struct{} {
	signals := make(chan struct{}, 1)
	s.spawn("asking for a refresh", func() {
		for {
			select {
			case <-s.ctx.Done():
				return
			case <-signals:
				ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
				_ = refresh(ctx) // A client that refuses shows the news after its next edit.
				cancel()
			}
		}
	})
	return signals
}

// trySend does nothing if a signal is pending already, or the channel is nil.
func trySend(signals chan struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}
