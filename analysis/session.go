package analysis

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/python"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/analysis/internal/watch"
	"veloq-lsp/internal/bug"
)

// A Session keeps an editor's documents evaluated: after each edit, and whenever a file that they
// depend on changes, saved or not. It is safe for concurrent use.
type Session struct {
	workspace *Workspace
	kinds     []document.Kind
	python    python.Kind
	changed   func(path string)
	watcher   *watch.Watcher
	running   sync.WaitGroup

	// edits is held while a buffer gets a new evaluation. Readers do not take it, so they never wait for a parse.
	edits sync.Mutex

	mu      sync.Mutex // Guards the rest, and the fields of the buffers. It is taken after edits.
	buffers map[string]*buffer
	folders []string
	inUse   *buffer // The spec that the user is working with; may be nil.
	uses    int     // Counts the changes of inUse.
	closed  bool
}

// A buffer is a file that the editor has open.
type buffer struct {
	path       string
	content    textfile.Content
	evaluation *evaluation // Nil for a file that is no document.
	cancel     func()
	lastUse    int         // The session's count of uses when this became the spec in use.
	saved      atomic.Bool // The file has been seen on disk.
	// needs has the paths that the buffer depends on, each with the last evaluation that asked for it.
	// A path stays until an evaluation ends without it, so none goes unwatched in between.
	needs map[string]*evaluation
}

// NewSession starts a session. It calls changed, from any goroutine, when a document has a new snapshot;
// that must neither block nor call the session.
func (w *Workspace) NewSession(changed func(path string)) *Session {
	s := &Session{workspace: w, changed: changed, buffers: map[string]*buffer{}}
	// Only an editor has a use for Python files: they get hints, and never a diagnostic.
	s.python = python.Kind{Kinds: w.kinds, Workspace: s.places}
	s.kinds = append(slices.Clip(w.kinds), s.python)
	s.watcher = watch.New(func(paths []string) {
		s.edits.Lock()
		defer s.edits.Unlock()
		_ = bug.Catch("following a changed file", func() error { s.restartDependants(paths...); return nil })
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
		b.saved.Store(exists(path))
		s.buffers[path] = b
	}
	b.content = textfile.FromString(text)
	s.mu.Unlock()
	s.restart(b)
	s.restartDependants(path)
	s.use(b)
}

// Use says that the user is working with an open spec, as opening or editing it does. Python files get their hints from its traces first.
func (s *Session) Use(path string) {
	s.edits.Lock()
	defer s.edits.Unlock()
	if b, _ := s.lookup(path); b != nil {
		s.use(b)
	}
}

// use does nothing for a buffer that is no spec. The caller holds edits.
func (s *Session) use(b *buffer) {
	if b == s.inUse || b.evaluation == nil {
		return
	}
	if _, annotates := b.evaluation.rev.doc.(document.Annotator); annotates {
		s.mu.Lock()
		s.uses++
		s.inUse, b.lastUse = b, s.uses
		s.mu.Unlock()
		s.restartWhere(isPython)
	}
}

// SetFolders names the folders in which to look for specs and source files.
func (s *Session) SetFolders(paths []string) {
	s.edits.Lock()
	defer s.edits.Unlock()
	s.mu.Lock()
	s.folders = slices.Clone(paths)
	s.mu.Unlock()
	s.restartWhere(isPython)
}

func isPython(b *buffer) bool { return b.evaluation != nil && b.evaluation.rev.hintsOnly }

// places is the session's nearby.Workspace. It leaves out an open file that has been deleted, since editors keep those.
func (s *Session) places() (folders, open []string) {
	if s.workspace.options.Untrusted {
		return nil, nil
	}
	s.mu.Lock()
	folders = slices.Clone(s.folders)
	buffers := slices.SortedFunc(maps.Values(s.buffers), func(a, b *buffer) int { return b.lastUse - a.lastUse })
	s.mu.Unlock()
	for _, b := range buffers {
		if exists(b.path) {
			b.saved.Store(true)
		} else if b.saved.Load() {
			continue
		}
		open = append(open, b.path)
	}
	return folders, open
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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
	if s.workspace.options.Untrusted {
		return textfile.Content{}, errUntrusted
	}
	return textfile.Read(path)
}
