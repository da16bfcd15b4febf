// Package nearby finds the files of an editor's workspace that may have to do with one file.
package nearby

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The bounds of a search. It goes breadth first, so what it misses lies deep in a huge tree.
const (
	maxEntries       = 50_000 // In all.
	maxFolderEntries = 5_000  // Of one folder, so that a data set does not use them all up.
	maxDepth         = 12
)

// A Workspace returns the editor's folders and its open files, in slices that the caller may change.
type Workspace func() (folders, open []string)

// Search returns the files that keep accepts, the nearest to a file first: those that are open,
// those in the folders above that file, and those anywhere in the workspace's folders.
func Search(ctx context.Context, workspace Workspace, near string, keep func(path string) bool) []string {
	folders, open := workspace()
	found := slices.DeleteFunc(open, func(path string) bool { return !keep(path) })

	budget := maxEntries
	list := func(folder string) (subfolders []string) {
		if budget <= 0 || ctx.Err() != nil {
			return nil
		}
		entries := readFolder(folder)
		budget -= len(entries)
		for _, entry := range entries {
			// A link is no folder here, so there are no loops.
			if path := filepath.Join(folder, entry.Name()); entry.IsDir() {
				if !skipped(entry.Name()) {
					subfolders = append(subfolders, path)
				}
			} else if keep(path) {
				found = append(found, path)
			}
		}
		return subfolders
	}
	for path := near; path != filepath.Dir(path); path = filepath.Dir(path) {
		list(filepath.Dir(path))
	}
	for range maxDepth {
		var below []string
		for _, folder := range folders {
			below = append(below, list(folder)...)
		}
		folders = below
	}

	slices.SortFunc(found, func(a, b string) int { return cmp.Or(Distance(a, near)-Distance(b, near), strings.Compare(a, b)) })
	return slices.Compact(found)
}

// readFolder returns as much of a folder as can be read, in order.
func readFolder(path string) []os.DirEntry {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil // Opening a pipe would wait for ever.
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(maxFolderEntries)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// skipped reports whether a folder is hidden, or holds what a tool put there.
func skipped(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages" || name == "__pycache__"
}

// Distance counts the steps from one file to another, up the tree and down again.
func Distance(a, b string) int {
	way, err := filepath.Rel(a, b)
	switch {
	case err != nil: // They are on different drives.
		way = filepath.Join(a, b)
	case way == ".":
		return 0
	}
	return 1 + strings.Count(way, string(filepath.Separator))
}
