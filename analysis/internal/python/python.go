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

// regatherDelay spares the disk and the traces a search for each keystroke. The notes at hand move at once.
const regatherDelay = 200 * time.Millisecond

// Kind is the kind of Python source files. They have hints and hover, and no diagnostics.
type Kind struct {
	// Kinds are searched for documents that are annotators. Those must be known by their name alone.
	Kinds     []document.Kind
	Workspace nearby.Workspace
}

// Match accepts a file by its extension.
func (Kind) Match(path string, _ []byte) bool { return filepath.Ext(path) == ".py" }

// Codes returns none: Python has servers of its own.
func (Kind) Codes() []diagnostics.Code { return nil }

// Parse finds a file's functions.
func (k Kind) Parse(file document.File) document.Document {
	return &source{kind: k, path: file.Path, outline: sync.OnceValue(func() *outline { return newOutline(file.Text) })}
}

// A source is a Python file.
type source struct {
	kind    Kind
	path    string
	outline func() *outline // Lazy, since most files have no notes.

	reports atomic.Pointer[[]report] // Nil until they have been gathered once, for this text or an earlier one.
}

// A report is what one spec knows of the files with a source's base name.
type report struct {
	spec   string
	notes  []document.SourceNote
	places []result.SourceLine // Of the notes.
	rivals []rival
}

// A mark is the notes on one line of the text.
type mark struct {
	span     diagnostics.Span
	label    string   // The nearest spec's.
	markdown []string // Each spec's.
}

func (*source) Diagnostics() []diagnostics.Diagnostic { return nil }

func (s *source) Inherit(previous document.Document) {
	if previous, ok := previous.(*source); ok {
		s.reports.Store(previous.reports.Load())
	}
}

func (s *source) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	if known := s.reports.Load(); known != nil {
		emit(s.hints(*known))
		select {
		case <-time.After(regatherDelay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	reports, err := s.gather(ctx, host)
	if err != nil {
		return err
	}
	s.reports.Store(&reports)
	emit(s.hints(reports))
	return nil
}

// gather asks every spec of the workspace, the nearest first.
func (s *source) gather(ctx context.Context, host document.Host) ([]report, error) {
	// A new spec is most likely to appear in one of these. Any other is found when it is opened.
	folders, _ := s.kind.Workspace()
	host.Watch(append(folders, filepath.Dir(s.path))...)

	name := filepath.Base(s.path)
	var specs, namesakes []string
	for _, path := range nearby.Search(ctx, s.kind.Workspace, s.path, func(path string) bool { return filepath.Base(path) == name || s.kind.byName(path) != nil }) {
		if filepath.Base(path) != name {
			specs = append(specs, path)
		} else if path != s.path {
			namesakes = append(namesakes, path)
		}
	}
	var reports []report
	for _, path := range specs {
		file, err := host.ReadFile(path)
		if err != nil {
			continue // A Python file is not the place to say so.
		}
		annotator, ok := s.kind.byName(path).Parse(file).(document.Annotator)
		if !ok {
			continue
		}
		notes, err := annotator.Annotate(ctx, host, name)
		if err != nil {
			return nil, err
		}
		if len(notes) > 0 {
			places := placesOf(notes)
			reports = append(reports, report{spec: path, notes: notes, places: places, rivals: rank(host, path, namesakes, places)})
		}
	}
	return reports, ctx.Err()
}

// byName returns the kind that claims a file by its name, or nil.
func (k Kind) byName(path string) document.Kind {
	for _, kind := range k.Kinds {
		if kind.Match(path, nil) {
			return kind
		}
	}
	return nil
}

func placesOf(notes []document.SourceNote) []result.SourceLine {
	places := make([]result.SourceLine, len(notes))
	for i, note := range notes {
		places[i] = note.At
	}
	return places
}

// marks places the notes on the text, by line from 0.
func (s *source) marks(reports []report) map[int]*mark {
	byLine := map[int]*mark{}
	for _, r := range reports {
		own := newRival(s.path, s.outline(), r.spec, r.places)
		if slices.ContainsFunc(r.rivals, own.losesTo) {
			continue
		}
		for _, note := range r.notes {
			at, ok := own.placed[note.At]
			if !ok {
				continue
			}
			line := s.outline().lines.Line(at.span.Start)
			if byLine[line] == nil {
				byLine[line] = &mark{span: at.span, label: note.Label}
			}
			if m := byLine[line]; !slices.Contains(m.markdown, note.Markdown) {
				m.markdown = append(m.markdown, note.Markdown)
			}
		}
	}
	return byLine
}

func (m *mark) text() string { return strings.Join(m.markdown, "\n\n---\n\n") }

func (s *source) hints(reports []report) (part result.Part) {
	for line, m := range s.marks(reports) {
		part.Hints = append(part.Hints, result.Hint{
			Offset: s.outline().lines.Span(line).End, Label: human.Cut(m.label, human.HintWidth), Tooltip: m.text(),
		})
	}
	return part
}

func (s *source) Hover(offset int) *result.Hover {
	if reports := s.reports.Load(); reports != nil {
		for _, m := range s.marks(*reports) {
			if m.span.Contains(offset) {
				return &result.Hover{Span: m.span, Markdown: m.text()}
			}
		}
	}
	return nil
}
