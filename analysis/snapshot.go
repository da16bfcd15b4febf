package analysis

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A Snapshot is one text of a document, and what was known of it at one moment. It is immutable.
// All offsets count the bytes of Text. Lists are in the order of the text, however the work was scheduled.
type Snapshot struct {
	rev    *revision
	parts  []result.Part // By key.
	ending []diagnostics.Diagnostic
	done   bool
}

// Path returns the document's absolute path.
func (s *Snapshot) Path() string { return s.rev.path }

// Text returns the document as UTF-8, without a byte order mark.
func (s *Snapshot) Text() string { return s.rev.content.Text }

// Lines returns the line index of Text.
func (s *Snapshot) Lines() *diagnostics.Lines { return s.rev.lines() }

// Done reports whether the evaluation has ended.
func (s *Snapshot) Done() bool { return s.done }

// HintsOnly reports whether the file is another language's to check, as Python is. Its only diagnostics are the findings of a trace.
func (s *Snapshot) HintsOnly() bool { return s.rev.hintsOnly }

// Bytes returns the text as its file holds it: in the file's own encoding, and with its byte order mark.
func (s *Snapshot) Bytes() ([]byte, error) { return s.rev.content.Edited(nil) }

// Diagnostics returns what is wrong with the text, and what its evaluation has found.
func (s *Snapshot) Diagnostics() []diagnostics.Diagnostic {
	// Those of the parts come first: of two that say the same, the one that knows the trace has better fixes.
	all := collect(s.parts, func(p result.Part) []diagnostics.Diagnostic { return p.Diagnostics })
	if !s.HintsOnly() {
		all = slices.Concat(all, s.rev.found, s.ending)
	}
	all = document.Distinct(all)
	slices.SortStableFunc(all, func(a, b diagnostics.Diagnostic) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return all
}

// Hints returns the text to show inside the document's lines.
func (s *Snapshot) Hints() []result.Hint {
	all := collect(s.parts, func(p result.Part) []result.Hint { return p.Hints })
	slices.SortStableFunc(all, func(a, b result.Hint) int { return cmp.Compare(a.Offset, b.Offset) })
	return all
}

// Answers returns the outcome of each query, or the tables of another kind of document.
func (s *Snapshot) Answers() []result.Answer {
	all := collect(s.parts, func(p result.Part) []result.Answer { return p.Answers })
	slices.SortStableFunc(all, func(a, b result.Answer) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return all
}

// Answer returns the answer with this name.
func (s *Snapshot) Answer(name string) (result.Answer, bool) {
	for _, part := range s.parts {
		for _, answer := range part.Answers {
			if answer.Name == name {
				return answer, true
			}
		}
	}
	return result.Answer{}, false
}

// Report returns the document's own JSON report, or nil if its kind has none or it is not Done.
func (s *Snapshot) Report() any {
	if reporter, ok := s.rev.doc.(document.Reporter); ok && s.done {
		return reporter.Report()
	}
	return nil
}

func collect[T any](parts []result.Part, items func(result.Part) []T) []T {
	var all []T
	for _, part := range parts {
		all = append(all, items(part)...)
	}
	return all
}
