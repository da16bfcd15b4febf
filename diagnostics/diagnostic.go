// Package diagnostics describes what is wrong with a document and how to mend it.
//
// Positions are byte offsets into the document's text. [Lines] converts them for editors and reports.
package diagnostics

import "fmt"

// A Span is the half-open byte range [Start, End) of a text.
type Span struct{ Start, End int }

// Contains reports whether a cursor at offset touches the span. Both ends count.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset <= s.End }

// Severity says how much a diagnostic matters. Only Error fails a check, and Warning a strict one.
type Severity string

// The severities, spelled as they are in JSON output.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
	Hint    Severity = "hint"
)

// A Diagnostic is one finding in one document.
type Diagnostic struct {
	Span     Span
	Severity Severity
	Code     string
	Message  string // What was found.
	Hint     string // What would work; may be empty.
	Related  []Related
	Fixes    []Fix // The most likely one first.
}

// Related is another place that explains a diagnostic.
type Related struct {
	Path    string // Empty for the diagnostic's own document.
	Span    Span
	Message string
}

// WithHint returns d with advice on what would work.
func (d Diagnostic) WithHint(format string, args ...any) Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// WithFix returns d with one more fix. Without edits there is no fix, and d is unchanged.
func (d Diagnostic) WithFix(title string, edits ...Edit) Diagnostic {
	if len(edits) > 0 {
		d.Fixes = append(d.Fixes[:len(d.Fixes):len(d.Fixes)], Fix{Title: title, Edits: edits})
	}
	return d
}

// WithRelated returns d with one more related place.
func (d Diagnostic) WithRelated(place Related) Diagnostic {
	d.Related = append(d.Related[:len(d.Related):len(d.Related)], place)
	return d
}
