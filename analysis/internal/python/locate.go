package python

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/result"
)

// Locate finds recorded places in the user's files, and leaves out those that it cannot.
// The places come from the document at path. If that is an annotator, its notes tell what else
// was recorded in their files, without which one of several edited functions could not be told.
func (k Kind) Locate(ctx context.Context, host document.Host, path string, doc document.Document, places []result.SourceLine) map[result.SourceLine]result.Location {
	byName := map[string][]result.SourceLine{}
	for _, at := range places {
		byName[baseName(at.File)] = append(byName[baseName(at.File)], at)
	}
	files := nearby.Search(ctx, k.Workspace, path, func(file string) bool { return byName[filepath.Base(file)] != nil })

	found := map[result.SourceLine]result.Location{}
	for name, wanted := range byName {
		sameName := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return filepath.Base(file) != name })
		for _, at := range wanted {
			if IsLocal(at.File) && !slices.Contains(sameName, at.File) {
				sameName = append(sameName, at.File)
			}
		}
		if len(sameName) == 0 {
			continue
		}
		recorded := wanted
		if annotator, ok := doc.(document.Annotator); ok {
			notes, err := annotator.Annotate(ctx, host, document.NoteRequest{BaseName: name, Accept: func(notes []document.SourceNote) bool {
				return slices.ContainsFunc(notes, func(note document.SourceNote) bool { return slices.Contains(wanted, note.At) })
			}})
			if err != nil {
				continue
			}
			recorded = slices.Concat(wanted, placesOf(notes))
		}
		for _, r := range slices.Backward(rank(host, path, sameName, recorded)) {
			for _, at := range wanted {
				if spot, ok := r.placed[at]; ok {
					found[at] = result.Location{Path: r.path, Span: spot.span}
				}
			}
		}
	}
	return found
}

// IsLocal reports whether a recorded path names a Python file of this machine. A trace may come
// from a stranger, so it must not lead to a network share, or to a file of another kind.
func IsLocal(path string) bool {
	if !filepath.IsAbs(path) || strings.HasPrefix(filepath.ToSlash(path), "//") || !(Kind{}).Match(path, nil) {
		return false
	}
	_, err := os.Stat(path)
	return err == nil
}
