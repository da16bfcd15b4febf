package documenttest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// In a wordKind's documents the words "bad" and "worse" are errors, and the fix of the first is the kind's own text.
type wordKind string

func (wordKind) Match(string, []byte) bool { return true }
func (wordKind) Codes() []diagnostics.Code { return nil }

func (k wordKind) Parse(file document.File) document.Document {
	var found wordDocument
	for _, word := range []string{"bad", "worse"} {
		if i := strings.Index(file.Text, word); i >= 0 {
			span := diagnostics.Span{Start: i, End: i + len(word)}
			d := diagnostics.Code{Name: word, Severity: diagnostics.Error}.At(span, "a %s word", word)
			found = append(found, d.WithFix("Replace", diagnostics.Edit{Span: span, Text: string(k)}))
		}
	}
	return found
}

type wordDocument []diagnostics.Diagnostic

func (d wordDocument) Diagnostics() []diagnostics.Diagnostic                          { return d }
func (wordDocument) Evaluate(context.Context, document.Host, func(result.Part)) error { return nil }

// A recorder keeps the failures that a test would have had.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func TestCheckFixesNoticesBadFixes(t *testing.T) {
	for kind, want := range map[wordKind]string{"good": "", "still bad": "leaves it", "worse": "adds"} {
		r := &recorder{TB: t}
		CheckFixes(r, kind, &Host{}, Evaluate(t, kind, &Host{}, document.File{Text: "a bad text"}))
		if !strings.Contains(r.failures, want) || want == "" && r.failures != "" {
			t.Errorf("a fix that writes %q: failures %q", kind, r.failures)
		}
	}
}

func TestMarkersMustListEveryDiagnostic(t *testing.T) {
	for want, markers := range map[string][]marker{
		"":              {{name: "fix", args: []string{"bad", "bad", "a good text"}}},
		"unlisted":      nil,
		"there is none": {{name: "diag", args: []string{"text", "bad"}}},
		"the edits are": {{name: "fix", args: []string{"bad", "bad", "a fine text"}}},
	} {
		r := &recorder{TB: t}
		file := fixtureFile{t: r, markers: markers, Outcome: Evaluate(t, wordKind("good"), &Host{}, document.File{Text: "a bad text"})}
		if file.check(); !strings.Contains(r.failures, want) || want == "" && r.failures != "" {
			t.Errorf("%v: failures %q, want %q", markers, r.failures, want)
		}
	}
}
