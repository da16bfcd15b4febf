package analysis

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/analysis/internal/watch"
	"veloq-lsp/analysis/result"
)

// debounce is how long an evaluation waits for a further edit, so that a burst of them starts no queries.
const debounce = 5 * time.Millisecond

// A Session keeps an editor's documents evaluated: after each edit, and whenever a file that they
// depend on changes, saved or not. It is safe for concurrent use.
type Session struct {
	workspace *Workspace
	kinds     []document.Kind
	changed   func(path string)
	watcher   *watch.Watcher
	running   sync.WaitGroup

	// edits is held while a buffer gets a new evaluation. Readers do not take it, so they never wait for a parse.
	edits sync.Mutex

	mu      sync.Mutex // Guards the rest, and the fields of the buffers. It is taken after edits.
	buffers map[string]*buffer
	folders []string
	closed  bool
}

// A buffer is a file that the editor has open.
type buffer struct {
	path       string
	content    textfile.Content
	evaluation *evaluation // Nil for a file that is no document.
	cancel     func()
	// needs has the paths that the buffer depends on, each with the last evaluation that asked for it.
	// A path stays until an evaluation ends without it, so none goes unwatched in between.
	needs map[string]*evaluation
}

// NewSession starts a session. It calls changed, from any goroutine, when a document has a new snapshot;
// that must neither block nor call the session.
func (w *Workspace) NewSession(changed func(path string)) *Session {
	s := &Session{workspace: w, kinds: w.kinds, changed: changed, buffers: map[string]*buffer{}}
	s.watcher = watch.New(func(paths []string) {
		s.edits.Lock()
		defer s.edits.Unlock()
		s.restartDependants(paths...)
	})
	return s
}

// Close cancels the session's work, and waits for it to stop.
func (s *Session) Close() {
	s.edits.Lock()
	s.mu.Lock()
	s.closed = true
	for _, b := range s.buffers {
		b.cancel()
	}
	s.mu.Unlock()
	s.edits.Unlock()
	s.running.Wait()
	s.watcher.Close()
}

// SetText opens the file at an absolute path, or replaces its text. The text's own diagnostics are
// in its snapshot on return, and work on the former text is cancelled.
func (s *Session) SetText(path, text string) {
	s.edits.Lock()
	defer s.edits.Unlock()
	path = filepath.Clean(path)
	s.mu.Lock()
	b := s.buffers[path]
	if b == nil {
		b = &buffer{path: path, cancel: func() {}, needs: map[string]*evaluation{}}
		s.buffers[path] = b
	}
	b.content = textfile.FromString(text)
	s.mu.Unlock()
	s.restart(b)
	s.restartDependants(path)
}

// Forget closes a file. The documents that depend on it go back to what is on disk.
func (s *Session) Forget(path string) {
	s.edits.Lock()
	defer s.edits.Unlock()
	path = filepath.Clean(path)
	s.mu.Lock()
	b := s.buffers[path]
	if b != nil {
		delete(s.buffers, path)
		b.cancel()
		b.evaluation = nil
		s.dropNeeds(b)
	}
	s.mu.Unlock()
	s.restartDependants(path)
}

// Resume evaluates a document again if its last evaluation was cancelled or failed.
func (s *Session) Resume(path string) {
	s.edits.Lock()
	defer s.edits.Unlock()
	if b, e := s.lookup(path); e != nil && e.stoppedEarly() {
		s.restart(b)
	}
}

// Snapshot returns what is known of an open document now. It is nil for any other file.
func (s *Session) Snapshot(path string) *Snapshot {
	if _, e := s.lookup(path); e != nil {
		return e.snapshot()
	}
	return nil
}

// Text returns the text that spans in a file refer to: the editor's if it is open, else that on disk.
func (s *Session) Text(path string) (string, error) {
	content, err := s.read(filepath.Clean(path))
	return content.Text, err
}

func (s *Session) lookup(path string) (*buffer, *evaluation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buffers[filepath.Clean(path)]; b != nil {
		return b, b.evaluation
	}
	return nil, nil
}

func (s *Session) read(path string) (textfile.Content, error) {
	s.mu.Lock()
	if b := s.buffers[path]; b != nil {
		defer s.mu.Unlock()
		return b.content, nil
	}
	s.mu.Unlock()
	return textfile.Read(path)
}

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
	var dependants []*buffer
	s.mu.Lock()
	for _, b := range s.buffers {
		if slices.ContainsFunc(paths, func(path string) bool { return path != b.path && b.needs[path] != nil }) {
			dependants = append(dependants, b)
		}
	}
	s.mu.Unlock()
	for _, b := range dependants {
		s.restart(b)
	}
}
