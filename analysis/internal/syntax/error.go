package syntax

import (
	"fmt"

	"veloq-lsp/diagnostics"
)

// The limits on a text. Past one, the text or the value is refused with a [TooLarge] error.
const (
	MaxYAMLSize = 4 << 20   // Bytes.
	MaxJSONSize = 128 << 20 // Bytes of one JSON value.
	MaxDepth    = 100       // Levels of nesting in YAML.
	MaxAliased  = 200_000   // Values that aliases may add to one document.

	maxJSONDepth  = 1000
	maxJSONValues = 8 << 20
	maxErrors     = 200
)

// ErrorKind says what is wrong with a text. Each kind of document has its own codes for these.
type ErrorKind int

// The kinds of error. Only Malformed, Truncated and TooLarge leave nodes Broken or Damaged.
const (
	Malformed    ErrorKind = iota
	Truncated              // JSON that ends too early.
	TooLarge               // Past one of the limits.
	DuplicateKey           // The tree has the first of the two.
	NeedsQuotes            // The tree has the text as if it were quoted.
)

// An Error is a fault in a text's syntax.
type Error struct {
	Kind    ErrorKind
	Span    diagnostics.Span
	Message string
	Hint    string
	Fix     diagnostics.Fix  // Without edits if none is evident.
	First   diagnostics.Span // Of a DuplicateKey: the key that it repeats.
}

func (e Error) Error() string { return e.Message }

// Diagnostic returns the error under the given code.
func (e Error) Diagnostic(code diagnostics.Code) diagnostics.Diagnostic {
	d := code.At(e.Span, "%s", e.Message).WithHint("%s", e.Hint).WithFix(e.Fix.Title, e.Fix.Edits...)
	if e.Kind == DuplicateKey {
		d = d.WithRelated(diagnostics.Related{Span: e.First, Message: "first given here"})
	}
	return d
}

func newError(kind ErrorKind, span diagnostics.Span, format string, args ...any) Error {
	return Error{Kind: kind, Span: span, Message: fmt.Sprintf(format, args...)}
}

func (e Error) withHint(hint string) Error { e.Hint = hint; return e }

func (e Error) withFix(title string, edits ...diagnostics.Edit) Error {
	e.Fix = diagnostics.Fix{Title: title, Edits: edits}
	return e
}

// reportDuplicate reports a pair of a mapping that repeats the key first.
func (t *Tree) reportDuplicate(mapping *Node, pair Pair, first *Node) {
	if len(t.Errors) > maxErrors {
		return // Making the fix costs a scan of the line.
	}
	err := newError(DuplicateKey, pair.Key.Span, "the key %.80q is given twice", pair.Key.Text).withHint("only the first is read")
	err.First = first.Span
	t.report(err.withFix("Remove the second one", t.removeEntry(mapping, pair.Span())...))
}

// report records an error. Past maxErrors it says once that there are more.
func (t *Tree) report(err Error) {
	if len(t.Errors) == maxErrors {
		err = newError(TooLarge, err.Span, "more than %d syntax errors; the rest are not shown", maxErrors)
	}
	if len(t.Errors) <= maxErrors {
		t.Errors = append(t.Errors, err)
	}
}

// refuse gives up on the text in span.
func (t *Tree) refuse(span diagnostics.Span, err Error) *Tree {
	t.Root = &Node{Kind: Broken, Span: span}
	t.report(err)
	return t
}
