// Package folder lists and walks folders within limits, since a workspace may hold a data set of millions of files.
package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ErrTooMany says that there are more entries than a limit allows.
var ErrTooMany = errors.New("too many files and folders")

// List returns a folder's entries by name. If it has more than limit, List returns so many of them, and ErrTooMany.
func List(path string, limit int) ([]fs.DirEntry, error) {
	// Without O_NONBLOCK, opening a pipe would wait for ever.
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(limit + 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if len(entries) > limit {
		return entries[:limit], ErrTooMany
	}
	return entries, err
}

// Skipped reports whether a folder with this name is hidden, or holds what a tool put there rather than the user's own files.
func Skipped(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages" || name == "__pycache__"
}

// Limits bound a walk.
type Limits struct {
	Entries   int // In all.
	PerFolder int // The entries of one folder.
	Depth     int // The levels of folders, the roots included.
}

// Walk yields the files below the roots, breadth first, and each folder that cannot be listed whole with its error.
// It enters no folder that is Skipped, and follows no link, so it cannot loop.
func Walk(ctx context.Context, roots []string, limits Limits) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		level, left := roots, limits.Entries
		for depth := 0; depth < limits.Depth && len(level) > 0; depth++ {
			var below []string
			for _, dir := range level {
				entries, err := List(dir, min(left, limits.PerFolder))
				left -= len(entries)
				for _, entry := range entries {
					path := filepath.Join(dir, entry.Name())
					if entry.IsDir() && !Skipped(entry.Name()) {
						below = append(below, path)
					} else if !entry.IsDir() && !yield(path, nil) {
						return
					}
				}
				if ctx.Err() != nil {
					yield(dir, ctx.Err())
					return
				}
				if err != nil && (!yield(dir, err) || left == 0) {
					return
				}
			}
			level = below
		}
	}
}
