package diagnostics

import "fmt"

// A Code is a kind of diagnostic: a stable name and the page that explains it.
type Code struct {
	Name     string // Dotted kebab-case, such as "spec.unknown-field".
	Severity Severity
	Summary  string // One sentence on the cause.
	Page     string // Markdown: why it matters and what to do.
}

// At returns a diagnostic of this code.
func (c Code) At(span Span, format string, args ...any) Diagnostic {
	return Diagnostic{Span: span, Severity: c.Severity, Code: c.Name, Message: fmt.Sprintf(format, args...)}
}
