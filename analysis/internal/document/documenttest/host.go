// Package documenttest tests any kind of document without an editor: it has a fake host, and a runner of fixtures.
package documenttest

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A Host is a document.Host over the disk. Its zero value is ready for use.
type Host struct {
	Files map[string]string // Unsaved texts, by absolute path.

	mu      sync.Mutex
	watched []string
}

// ReadFile returns a file of Files, or else of the disk.
func (h *Host) ReadFile(path string) (document.File, error) {
	h.Watch(path)
	if text, ok := h.Files[path]; ok {
		return document.File{Path: path, Text: text}, nil
	}
	data, err := os.ReadFile(path)
	return document.File{Path: path, Text: string(data)}, err
}

// Watch records the paths.
func (h *Host) Watch(paths ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watched = append(h.watched, paths...)
}

// Watched returns the paths that were read or watched, sorted and without repeats.
func (h *Host) Watched() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(h.watched)))
}

// Workers returns 2, so that tests meet concurrency on any machine.
func (*Host) Workers() int { return 2 }

// Progress shows nothing.
func (*Host) Progress(string) (report func(done, total int64), end func()) {
	return func(_, _ int64) {}, func() {}
}

// An Outcome is all that parsing and evaluating a file gave. Its lists are in the order of the text.
type Outcome struct {
	File        document.File
	Document    document.Document
	Diagnostics []diagnostics.Diagnostic // Of the text and of the evaluation.
	Hints       []result.Hint
	Answers     []result.Answer
}

// Evaluate parses and evaluates a file. It fails the test on a span outside the text,
// and on a diagnostic that is repeated.
func Evaluate(t testing.TB, kind document.Kind, host document.Host, file document.File) Outcome {
	t.Helper()
	out := Outcome{File: file, Document: kind.Parse(file)}
	out.Diagnostics = slices.Clone(out.Document.Diagnostics())

	var mu sync.Mutex
	parts := map[string]result.Part{}
	err := out.Document.Evaluate(t.Context(), host, func(part result.Part) {
		mu.Lock()
		defer mu.Unlock()
		parts[part.Key] = part
	})
	if err != nil {
		t.Fatalf("evaluating %s: %v", file.Path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		out.Diagnostics = append(out.Diagnostics, parts[key].Diagnostics...)
		out.Hints = append(out.Hints, parts[key].Hints...)
		out.Answers = append(out.Answers, parts[key].Answers...)
	}
	slices.SortStableFunc(out.Diagnostics, func(a, b diagnostics.Diagnostic) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	slices.SortStableFunc(out.Hints, func(a, b result.Hint) int { return cmp.Compare(a.Offset, b.Offset) })
	slices.SortStableFunc(out.Answers, func(a, b result.Answer) int { return cmp.Compare(a.Span.Start, b.Span.Start) })

	type identity struct {
		span          diagnostics.Span
		code, message string
	}
	seen := map[identity]bool{}
	for _, d := range out.Diagnostics {
		if d.Span.Start < 0 || d.Span.End < d.Span.Start || d.Span.End > len(file.Text) {
			t.Fatalf("%s has the span %v in a text of %d bytes", d.Code, d.Span, len(file.Text))
		}
		if id := (identity{d.Span, d.Code, d.Message}); seen[id] {
			t.Errorf("%s is reported twice", out.describe(d))
		} else {
			seen[id] = true
		}
	}
	return out
}
