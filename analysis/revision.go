package analysis

import (
	"context"
	"reflect"
	"sync"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/python"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/bug"
)

// A revision is one text of a document, parsed. It is immutable.
type revision struct {
	path    string
	content textfile.Content
	lines   func() *diagnostics.Lines
	doc     document.Document
	// hintsOnly marks a file that is another language's to check.
	hintsOnly bool
	// found is what the text alone shows.
	found []diagnostics.Diagnostic
}

// parse returns a new revision. The previous one may be nil.
func parse(kind document.Kind, path string, content textfile.Content, previous *revision) *revision {
	rev := &revision{
		path:    path,
		content: content,
		lines:   sync.OnceValue(func() *diagnostics.Lines { return diagnostics.NewLines(content.Text) }),
		doc:     blank{},
	}
	_, rev.hintsOnly = kind.(python.Kind)
	if content.TooLarge {
		rev.found = append(rev.found, codeTooLarge.At(diagnostics.Span{}, "the file is %v", textfile.ErrTooLarge).
			WithHint("a trace of any size can be named under traces in a query spec"))
		return rev
	}
	err := bug.Catch("parsing", func() error {
		doc := kind.Parse(document.File{Path: path, Text: content.Text})
		if heir, ok := doc.(document.Inheritor); ok && previous != nil && sameType(previous.doc, doc) {
			heir.Inherit(previous.doc)
		}
		rev.found = append(rev.found, doc.Diagnostics()...)
		rev.doc = doc
		return nil
	})
	if err != nil {
		rev.found = append(rev.found, codeInternal.At(diagnostics.Span{}, "%v", err))
	}
	for _, offset := range content.Invalid {
		rev.found = append(rev.found, codeEncoding.At(diagnostics.Span{Start: offset, End: offset + 1}, "this is not valid UTF-8").WithHint("save the file as UTF-8"))
	}
	return rev
}

func sameType(a, b document.Document) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// blank stands in for a document that could not be parsed.
type blank struct{}

func (blank) Diagnostics() []diagnostics.Diagnostic                            { return nil }
func (blank) Evaluate(context.Context, document.Host, func(result.Part)) error { return nil }
