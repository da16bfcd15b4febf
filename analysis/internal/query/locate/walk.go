package locate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"veloq-lsp/internal/folder"

	"github.com/bmatcuk/doublestar/v4"
)

// A place is a path, both for the system and as a pattern spells it.
type place struct{ path, spelled string }

func (p place) child(name string) place {
	if p.spelled != "" && !strings.HasSuffix(p.spelled, "/") {
		p.spelled += "/"
	}
	return place{filepath.Join(p.path, name), p.spelled + name}
}

// A walker matches globs a folder at a time. Unlike doublestar's own, it has a budget, follows links without
// looping, and takes a name that exists for itself, so that run[1]/*.json looks in the folder run[1].
type walker struct {
	budget   int                   // The entries that may still be looked at.
	watcher  func(paths ...string) // May be nil.
	watching map[string]bool
}

// maxWatched bounds the paths handed to a watcher, since the system allows only so many watches.
const maxWatched = 4096

// watch names a place where a change could change what is found. It comes before the look, so that none is missed.
func (w *walker) watch(path string) {
	if w.watcher != nil && !w.watching[path] && len(w.watching) < maxWatched {
		w.watching[path] = true
		w.watcher(path)
	}
}

// A listError is a folder that could not be listed. Passing over it could lose a rank.
type listError struct {
	place place
	err   error
}

func (e *listError) Error() string { return e.err.Error() }

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[{") }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// match calls visit with each file or folder below from that the segments match.
func (w *walker) match(ctx context.Context, from place, segments []string, visit func(place) error) error {
	if w.budget--; w.budget < 0 {
		return folder.ErrTooMany
	}
	if len(segments) == 0 {
		return visit(from)
	}
	segment, rest := segments[0], segments[1:]
	literal := from.child(segment)
	if _, err := os.Lstat(literal.path); err == nil {
		return w.match(ctx, literal, rest, visit)
	}
	if !isGlob(segment) || !isDir(from.path) {
		w.watch(literal.path)
		return nil
	}
	if segment == "**" {
		return w.descend(ctx, from, map[string]bool{}, func(dir place) error { return w.match(ctx, dir, rest, visit) })
	}
	entries, err := w.list(ctx, from)
	for _, entry := range entries {
		name := entry.Name()
		if matched, _ := doublestar.Match(segment, name); matched && (!hidden(name) || hidden(segment)) {
			if err := w.match(ctx, from.child(name), rest, visit); err != nil {
				return err
			}
		}
	}
	return err
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// descend calls visit with dir and each folder below it that is not hidden, once however many links lead there.
func (w *walker) descend(ctx context.Context, dir place, seen map[string]bool, visit func(place) error) error {
	resolved, err := filepath.EvalSymlinks(dir.path)
	if err != nil {
		return &listError{dir, err}
	}
	if seen[resolved] {
		return nil
	}
	seen[resolved] = true
	if err := visit(dir); err != nil {
		return err
	}
	entries, err := w.list(ctx, dir)
	for _, entry := range entries {
		child := dir.child(entry.Name())
		if !hidden(entry.Name()) && (entry.IsDir() || entry.Type() == fs.ModeSymlink && isDir(child.path)) {
			if err := w.descend(ctx, child, seen, visit); err != nil {
				return err
			}
		}
	}
	return err
}

// list returns a folder's entries by name, and takes them from the budget.
func (w *walker) list(ctx context.Context, dir place) ([]fs.DirEntry, error) {
	w.watch(dir.path)
	entries, err := folder.List(dir.path, max(w.budget, 0))
	w.budget -= len(entries)
	switch {
	case errors.Is(err, folder.ErrTooMany):
		return nil, err
	case err != nil:
		return nil, &listError{dir, err}
	}
	return entries, ctx.Err()
}
