package analysis

import (
	"errors"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// The methods of this file answer at once. They return nothing for a kind of document that lacks the feature.

// hover explains the text at an offset, or returns nil.
func (s *Snapshot) hover(offset int) *result.Hover {
	if doc, ok := s.rev.doc.(document.Hoverer); ok {
		return doc.Hover(offset)
	}
	return nil
}

// Complete lists what may be typed at an offset, in the order to show.
func (s *Snapshot) Complete(offset int) []result.Completion {
	if doc, ok := s.rev.doc.(document.Completer); ok {
		return doc.Complete(offset)
	}
	return nil
}

// Refactorings returns the changes on offer for a span that mend no diagnostic.
func (s *Snapshot) Refactorings(at diagnostics.Span) []diagnostics.Fix {
	if doc, ok := s.rev.doc.(document.Refactorer); ok {
		return doc.Refactorings(at)
	}
	return nil
}

// Symbols returns the document's outline.
func (s *Snapshot) Symbols() []result.Symbol {
	if doc, ok := s.rev.doc.(document.Outliner); ok {
		return doc.Symbols()
	}
	return nil
}

// Links returns the text that names files.
func (s *Snapshot) Links() []result.Link {
	if doc, ok := s.rev.doc.(document.Linker); ok {
		return doc.Links()
	}
	return nil
}

// Definition returns where the name at an offset is defined.
func (s *Snapshot) Definition(offset int) []result.Location {
	if doc, ok := s.rev.doc.(document.Navigator); ok {
		return doc.Definition(offset)
	}
	return nil
}

// References returns where the name at an offset is used, without its definition.
func (s *Snapshot) References(offset int) []result.Location {
	if doc, ok := s.rev.doc.(document.Navigator); ok {
		return doc.References(offset)
	}
	return nil
}

// NameAt returns the span of the name at an offset, if it can be renamed.
func (s *Snapshot) NameAt(offset int) (diagnostics.Span, bool) {
	if doc, ok := s.rev.doc.(document.Renamer); ok {
		return doc.NameAt(offset)
	}
	return diagnostics.Span{}, false
}

// Rename returns the edits that give the name at an offset a new one. The error says why it cannot have it.
func (s *Snapshot) Rename(offset int, name string) ([]diagnostics.Edit, error) {
	if doc, ok := s.rev.doc.(document.Renamer); ok {
		return doc.Rename(offset, name)
	}
	return nil, errors.New("there is nothing to rename here")
}

// Drill returns the change that adds a query about one row of an answer.
func (s *Snapshot) Drill(answer string, row int) (diagnostics.Fix, bool) {
	if doc, ok := s.rev.doc.(document.Driller); ok {
		return doc.Drill(answer, row)
	}
	return diagnostics.Fix{}, false
}
