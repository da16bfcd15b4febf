// Package python puts what traces recorded on the user's Python files, and finds the code that a row is about.
//
// A trace names a function by a path of another machine, a line and a name, and the file may have been edited
// since. Where that does not identify one function, there is no note: a figure on the wrong one would mislead.
package python

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// regatherDelay spares the disk and the traces a search for each keystroke in a spec. The notes at hand stay meanwhile.
const regatherDelay = 200 * time.Millisecond

// Kind is the kind of Python source files. They have hints and hover, and their only diagnostics are the findings of a trace.
type Kind struct {
	// Kinds are searched for documents that are annotators. Those must be known by their name alone.
	Kinds     []document.Kind
	Workspace nearby.Workspace
}

// Match accepts a file by its extension.
func (Kind) Match(path string, _ []byte) bool { return filepath.Ext(path) == ".py" }

// Codes returns none: Python has servers of its own, and the codes of findings are their source's.
func (Kind) Codes() []diagnostics.Code { return nil }

// Parse finds a file's functions.
func (k Kind) Parse(file document.File) document.Document {
	return &source{kind: k, path: file.Path, text: file.Text, outline: sync.OnceValue(func() *outline { return newOutline(file.Text) })}
}

// A source is a Python file.
type source struct {
	kind    Kind
	path    string
	text    string
	outline func() *outline // Lazy, since most files have no notes.

	known atomic.Pointer[gathered] // Nil until a search has ended, for this text or an earlier one.
	// current says that nothing but the text has changed since that search.
	current atomic.Bool
}

// A mark is the notes on one line of the text.
type mark struct {
	span     diagnostics.Span
	label    string // The first note's.
	markdown []string
	findings []document.Finding
}

func (*source) Diagnostics() []diagnostics.Diagnostic { return nil }

// Inherit takes over the notes. A document is evaluated again with the same text only if something else has changed.
func (s *source) Inherit(previous document.Document) {
	if previous, ok := previous.(*source); ok {
		s.current.Store(previous.current.Load() && previous.text != s.text)
		s.known.Store(previous.known.Load())
	}
}

func (s *source) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	if known := s.known.Load(); known != nil {
		hints := s.hints(known)
		emit(hints)
		// An edit needs no new search, unless it made the text that of another trace.
		if s.current.Load() && (len(hints.Hints) > 0 || !known.matched) {
			host.Watch(known.watched...)
			return nil
		}
		select {
		case <-time.After(regatherDelay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	found, err := s.gather(ctx, host)
	if err != nil {
		return err
	}
	s.known.Store(found)
	s.current.Store(true)
	emit(s.hints(found))
	return nil
}

// marks returns the notes of the first trace that recorded this text, by line from 0.
// Figures from two traces in one file could not be compared with each other.
func (s *source) marks(known *gathered) map[int]*mark {
	for _, r := range known.reports {
		if byLine := s.place(r); len(byLine) > 0 {
			return byLine
		}
	}
	return nil
}

// place puts a report's notes on the text, by line from 0.
func (s *source) place(r report) map[int]*mark {
	own := newCandidateFile(s.path, s.outline(), r.spec, r.places)
	if slices.ContainsFunc(r.candidates, own.losesTo) {
		return nil
	}
	byLine := map[int]*mark{}
	for _, note := range r.notes {
		at, ok := own.placed[note.At]
		if !ok {
			continue
		}
		line := s.outline().lines.Line(at.span.Start)
		if byLine[line] == nil {
			byLine[line] = &mark{span: at.span, label: note.Label}
		}
		byLine[line].findings = append(byLine[line].findings, note.Findings...)
		if m := byLine[line]; !slices.Contains(m.markdown, note.Markdown) {
			m.markdown = append(m.markdown, note.Markdown)
		}
	}
	return byLine
}

func (m *mark) text() string { return strings.Join(m.markdown, "\n\n---\n\n") }

func (s *source) hints(known *gathered) (part result.Part) {
	for line, m := range s.marks(known) {
		part.Hints = append(part.Hints, result.Hint{
			Offset: s.outline().lines.Span(line).End, Label: human.Cut(m.label, human.HintWidth), Tooltip: m.text(),
		})
		part.Diagnostics = append(part.Diagnostics, m.diagnostics()...)
	}
	return part
}

func (s *source) Hover(offset int) *result.Hover {
	if known := s.known.Load(); known != nil {
		for _, m := range s.marks(known) {
			if m.span.Contains(offset) {
				return &result.Hover{Span: m.span, Markdown: m.text()}
			}
		}
	}
	return nil
}
