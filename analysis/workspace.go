// Package analysis checks and evaluates documents: query specs, plan manifests and the files of other sources.
//
// A [Workspace] takes documents in and hands immutable [Snapshot] values out. The command line evaluates a file
// once; an editor opens a [Session], which keeps its documents evaluated. Both run the same code.
package analysis

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/textfile"
)

// Options configure a workspace. The zero value is the default.
type Options struct {
	CacheDir    string // By default VELOQ_CACHE_DIR, or else veloq-lsp in the user's cache folder.
	CacheSize   int64  // The bytes that the cache may hold.
	MemoryLimit int64  // The bytes that queries may use.

	// NsysPath names the program nsys, and so allows it to be started to export reports. By default it is VELOQ_NSYS.
	NsysPath string
	// TracesAreTyped says that the user typed the paths of the traces, rather than open a document that names them.
	// Reports are then exported with the nsys on PATH, unless another is named.
	TracesAreTyped bool

	// Untrusted limits the workspace to checks of the text: nothing is evaluated, so no other file is read.
	// Methods that would need one, such as Ask and Starter, return an error.
	Untrusted bool

	// AllRows sets aside the verbs' default limits, as an export does. A query's own limit still holds.
	AllRows bool

	// Progress, if set, is told of long work, from any goroutine. The work calls report as it proceeds,
	// and end once when it is over. Calling cancel stops the evaluation that it belongs to.
	Progress func(title string, cancel func()) (report func(done, total int64), end func())
}

// ErrUnrecognized is the error for a file that is no kind of document.
var ErrUnrecognized = errors.New("not a query spec, a plan or any other file that veloq-lsp checks")

// A Workspace holds what evaluations share: the cache, open traces and remembered answers.
// It is safe for concurrent use.
type Workspace struct {
	options Options
	store   *store.Store
	engine  query.Engine
	kinds   []document.Kind
}

// New returns a workspace, which touches no file until it has to. Close it after its sessions.
func New(options Options) *Workspace {
	w := &Workspace{
		options: options,
		store:   store.New(store.Options{CacheDir: options.CacheDir, CacheSize: options.CacheSize, MemoryLimit: options.MemoryLimit}),
	}
	w.engine = query.New(w.store, sources(options)...)
	if options.AllRows {
		w.engine = query.WithAllRows(w.engine)
	}
	if options.Untrusted {
		w.engine = untrustedEngine{w.engine}
	}
	w.kinds = kinds(w.engine, w.CacheDir())
	return w
}

// Close releases the workspace's traces and its database.
func (w *Workspace) Close() error {
	w.engine.Close()
	return w.store.Close()
}

// Recognizes reports whether the file at path is a document, by its name and its first bytes.
func (w *Workspace) Recognizes(path string) bool {
	head, err := textfile.ReadHead(path, document.HeadSize)
	return err == nil && match(w.kinds, path, head) != nil
}

// Evaluate reads the document at path and evaluates it to the end.
// What is wrong with it is in the snapshot. The error is for a file that cannot be read,
// for [ErrUnrecognized], for cancellation and for bugs.
//
// With only, the snapshot has just the answers of those names, and a spec runs no other query
// and reads no other trace. An unknown name is a [*UsageError].
func (w *Workspace) Evaluate(ctx context.Context, path string, only ...string) (*Snapshot, error) {
	rev, err := w.load(path)
	if err != nil {
		return nil, err
	}
	if len(only) > 0 {
		return w.evaluateOnly(ctx, rev, only)
	}
	return w.evaluate(ctx, rev)
}

func (w *Workspace) evaluate(ctx context.Context, rev *revision) (*Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := newEvaluation(rev, nil)
	if err := w.run(ctx, e, &host{options: w.options, cancel: cancel, read: textfile.Read, watch: func(string) {}}, func() {}); err != nil {
		return nil, err
	}
	return e.snapshot(), nil
}

// load reads and parses a document on disk.
func (w *Workspace) load(name string) (*revision, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	head, err := textfile.ReadHead(name, document.HeadSize)
	if err != nil {
		return nil, err
	}
	kind := match(w.kinds, path, head)
	if kind == nil {
		return nil, &fs.PathError{Op: "check", Path: name, Err: ErrUnrecognized}
	}
	content, err := textfile.Read(name)
	if err != nil && !content.TooLarge {
		return nil, err
	}
	return parse(kind, path, content, nil), nil
}

// match returns the first kind that claims a file, or nil.
func match(kinds []document.Kind, path string, head []byte) document.Kind {
	for _, kind := range kinds {
		if kind.Match(path, head) {
			return kind
		}
	}
	return nil
}
