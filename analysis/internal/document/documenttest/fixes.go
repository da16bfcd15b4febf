package documenttest

import (
	"fmt"
	"path/filepath"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/diagnostics"
)

// CheckFixes applies each fix of each diagnostic alone, and evaluates the result.
// The fix must remove its diagnostic, and no error's code may occur more often than before.
func CheckFixes(t testing.TB, kind document.Kind, host document.Host, before Outcome) {
	t.Helper()
	for _, d := range before.Diagnostics {
		for _, fix := range d.Fixes {
			after := Evaluate(t, kind, host, document.File{Path: before.File.Path, Text: before.Apply(t, fix.Edits)})
			if after.count(d.Code, d.Message) >= before.count(d.Code, d.Message) {
				t.Errorf("%s: the fix %q leaves it in\n%s", before.describe(d), fix.Title, after.File.Text)
			}
			for _, left := range after.Diagnostics {
				if left.Severity == diagnostics.Error && after.count(left.Code, "") > before.count(left.Code, "") {
					t.Errorf("%s: the fix %q adds %s in\n%s", before.describe(d), fix.Title, after.describe(left), after.File.Text)
				}
			}
		}
	}
}

// Apply returns the file's text after the edits.
func (o Outcome) Apply(t testing.TB, edits []diagnostics.Edit) string {
	t.Helper()
	text, err := diagnostics.Apply(o.File.Text, edits)
	if err != nil {
		t.Fatalf("%v: %+v in\n%s", err, edits, o.File.Text)
	}
	return text
}

// count returns the number of diagnostics with a code and, unless it is empty, a message.
func (o Outcome) count(code, message string) (n int) {
	for _, d := range o.Diagnostics {
		if d.Code == code && (message == "" || d.Message == message) {
			n++
		}
	}
	return n
}

func (o Outcome) describe(d diagnostics.Diagnostic) string {
	line := diagnostics.NewLines(o.File.Text).Line(d.Span.Start) + 1
	return fmt.Sprintf("%s:%d: %s at %q (%s; %s)", filepath.Base(o.File.Path), line, d.Code, o.File.Text[d.Span.Start:d.Span.End], d.Message, d.Hint)
}
