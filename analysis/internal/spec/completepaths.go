package spec

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

// CompletePaths implements document.PathCompleter, for the paths of traces.
func (s *spec) CompletePaths(offset int) (completions []result.Completion) {
	cursor, ok := s.tree.CursorAt(offset)
	if !ok || cursor.HasColon || !namesFiles(cursor.Path) {
		return nil
	}
	for _, entry := range locate.Entries(filepath.Dir(s.path), cursor.Word[:cursor.Typed]) {
		label := path.Base(entry)
		if strings.HasSuffix(entry, "/") {
			label += "/"
		}
		completions = append(completions, result.Completion{Label: label, Edit: cursor.Write(entry)})
	}
	return completions
}

// namesFiles reports whether a place in the spec holds a trace's path, or an item of a list of them.
func namesFiles(steps []syntax.Step) bool {
	if len(steps) < 2 || steps[0].Key != tracesField.Name {
		return false
	}
	return len(steps) == 2 || slices.Contains([]string{"", keyPath, keyRuns, keyCapture}, steps[2].Key)
}
