// Package nearby finds the files of an editor's workspace that may have to do with one file.
package nearby

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/internal/folder"
)

// limits bound a search. It goes breadth first, so what it misses lies deep in a huge tree.
// The limit for one folder keeps a data set from using up that for all.
var limits = folder.Limits{Entries: 50_000, PerFolder: 5_000, Depth: 12}

// A Workspace returns the editor's folders and its open files, the one used last first, in slices that the caller may change.
type Workspace func() (folders, open []string)

// Search returns the files that keep accepts, the nearest to a file first: those that are open,
// those in the folders above that file, and those anywhere in the workspace's folders.
func Search(ctx context.Context, workspace Workspace, near string, keep func(path string) bool) []string {
	folders, open := workspace()
	found := slices.DeleteFunc(open, func(path string) bool { return !keep(path) })

	var above []string
	for path := near; path != filepath.Dir(path); path = filepath.Dir(path) {
		above = append(above, filepath.Dir(path))
	}
	shallow := limits
	shallow.Depth = 1
	for _, files := range []iter.Seq2[string, error]{folder.Walk(ctx, above, shallow), folder.Walk(ctx, folders, limits)} {
		for path, err := range files {
			if err == nil && keep(path) {
				found = append(found, path)
			}
		}
	}

	slices.SortFunc(found, func(a, b string) int { return cmp.Or(Distance(a, near)-Distance(b, near), strings.Compare(a, b)) })
	return slices.Compact(found)
}

// Within reports whether a path lies in one of the folders.
func Within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool {
		way, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(way)
	})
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
