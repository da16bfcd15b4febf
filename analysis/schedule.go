package analysis

import (
	"context"
	"slices"
	"time"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
)

// debounce is how long an evaluation waits for a further edit, so that a burst of them starts no queries.
const debounce = 5 * time.Millisecond

// restart parses a buffer's text and starts its evaluation. The caller holds edits.
func (s *Session) restart(b *buffer) {
	var previous *revision
	var next *evaluation
	var old *Snapshot
	if b.evaluation != nil {
		old = b.evaluation.snapshot()
		previous = old.rev
	}
	head := b.content.Text[:min(len(b.content.Text), document.HeadSize)]
	if kind := match(s.kinds, b.path, []byte(head)); kind != nil {
		rev := parse(kind, b.path, b.content, previous)
		var kept map[string]result.Part
		if old != nil {
			kept = keepParts(old, rev)
		}
		next = newEvaluation(rev, kept)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	b.cancel()
	b.evaluation = next
	if next == nil {
		s.dropNeeds(b)
	} else {
		ctx, cancel := context.WithCancel(context.Background())
		b.cancel = cancel
		s.running.Go(func() { s.evaluate(ctx, cancel, b, next) })
	}
	if next != nil || old != nil {
		s.changed(b.path)
	}
}

func (s *Session) evaluate(ctx context.Context, cancel func(), b *buffer, e *evaluation) {
	defer cancel()
	select {
	case <-ctx.Done():
		return
	case <-time.After(debounce):
	}
	host := &host{options: s.workspace.options, cancel: cancel, read: s.read, watch: func(path string) { s.need(b, e, path) }}
	err := s.workspace.run(ctx, e, host, func() { s.changed(b.path) })

	s.mu.Lock()
	defer s.mu.Unlock()
	if b.evaluation == e && !s.closed {
		if err == nil {
			s.dropNeeds(b)
		}
		s.changed(b.path)
	}
}

// need records that an evaluation depends on a path.
func (s *Session) need(b *buffer, e *evaluation, path string) {
	s.watcher.Add(path) // Outside the lock, since it looks at the disk.
	s.mu.Lock()
	_, held := b.needs[path]
	current := b.evaluation == e
	if current {
		b.needs[path] = e
	}
	s.mu.Unlock()
	if held || !current {
		s.watcher.Remove(path)
	}
}

// dropNeeds stops watching what a buffer's present evaluation did not ask for. The caller holds mu.
func (s *Session) dropNeeds(b *buffer) {
	for path, e := range b.needs {
		if e != b.evaluation {
			delete(b.needs, path)
			s.watcher.Remove(path)
		}
	}
}

// restartDependants evaluates again the buffers that depend on one of the paths. The caller holds edits.
func (s *Session) restartDependants(paths ...string) {
	s.restartWhere(func(b *buffer) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return path != b.path && b.needs[path] != nil })
	})
}

// restartWhere evaluates again the buffers that are outdated. The caller holds edits.
func (s *Session) restartWhere(outdated func(*buffer) bool) {
	var chosen []*buffer
	s.mu.Lock()
	for _, b := range s.buffers {
		if outdated(b) {
			chosen = append(chosen, b)
		}
	}
	s.mu.Unlock()
	for _, b := range chosen {
		s.restart(b)
	}
}
