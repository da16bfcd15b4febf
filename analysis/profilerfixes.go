package analysis

import (
	"context"
	"path/filepath"
	"slices"

	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/internal/python"
	"veloq-lsp/diagnostics"
)

// These bound the search for calls of the profiler, which starts with the files nearest to the spec.
const (
	maxProfilerFiles = 2000
	maxProfilerFixes = 5
)

// A FileFix is a change to another file than the one that has the diagnostic.
type FileFix struct {
	Path string
	Text string // What the edits refer to.
	diagnostics.Fix
}

// ProfilerFixes returns the changes to the workspace's calls of torch.profiler.profile that would record
// what a diagnostic says that a trace lacks. The nearest call comes first.
func (s *Session) ProfilerFixes(ctx context.Context, in *Snapshot, d diagnostics.Diagnostic) (fixes []FileFix) {
	options, advised := python.AdvisedOptions(d.Message + "\n" + d.Hint)
	if !advised || s.workspace.options.Untrusted {
		return nil
	}
	folders, open := s.places()
	roots := append([]string{filepath.Dir(in.Path())}, folders...)
	paths := nearby.Search(ctx, s.places, in.Path(), func(path string) bool {
		_, inside := relativeToRoot(path, roots)
		return s.python.Match(path, nil) && (inside || slices.Contains(open, path))
	})
	host := &host{options: s.workspace.options, cancel: func() {}, read: s.read, watch: func(string) {}}
	for _, path := range paths[:min(len(paths), maxProfilerFiles)] {
		if ctx.Err() != nil || len(fixes) >= maxProfilerFixes {
			break
		}
		file, err := host.ReadFile(path)
		if err != nil {
			continue // Another file's diagnostic is not the place to say so.
		}
		name, _ := relativeToRoot(path, roots)
		for _, fix := range python.ProfilerFixes(name, file.Text, options) {
			fixes = append(fixes, FileFix{path, file.Text, fix})
		}
	}
	return fixes[:min(len(fixes), maxProfilerFixes)]
}

// relativeToRoot returns a path as seen from the first of some folders that holds it, or else as it is.
func relativeToRoot(path string, roots []string) (name string, inside bool) {
	for _, root := range roots {
		if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), true
		}
	}
	return path, false
}
