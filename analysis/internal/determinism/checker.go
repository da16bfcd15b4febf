package determinism

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
)

// A checker collects the diagnostics of one text.
type checker struct {
	source  string
	found   []diagnostics.Diagnostic
	unknown map[string]*unknownKey
}

func (c *checker) report(d diagnostics.Diagnostic) { c.found = append(c.found, d) }

// warn reports the lesser case of a code that is otherwise an error.
func (c *checker) warn(d diagnostics.Diagnostic) {
	d.Severity = diagnostics.Warning
	c.report(d)
}

// withSorting returns d with the fix that sorts items. They trade places, so the layout around them stays.
func withSorting[T any](c *checker, d diagnostics.Diagnostic, title string, items []T, span func(T) diagnostics.Span, compare func(a, b T) int) diagnostics.Diagnostic {
	var edits []diagnostics.Edit
	for i, item := range slices.SortedStableFunc(slices.Values(items), compare) {
		if from, to := span(item), span(items[i]); from != to {
			edits = append(edits, diagnostics.Edit{Span: to, Text: c.source[from.Start:from.End]})
		}
	}
	return d.WithFix(title, edits...)
}

// firstDescent returns the position of the first item that sorts before the one above it, or 0.
func firstDescent[T any](items []T, compare func(a, b T) int) int {
	for i := 1; i < len(items); i++ {
		if compare(items[i-1], items[i]) > 0 {
			return i
		}
	}
	return 0
}

// misnumbering describes the first of the numbers that is not its position, if there is one.
// Those after it are mostly off for the same reason, so one fix, which also makes the extra edits, mends all.
func (c *checker) misnumbering(code diagnostics.Code, key string, numbers []number, extra ...diagnostics.Edit) (diagnostics.Diagnostic, bool) {
	var edits []diagnostics.Edit
	for i, n := range numbers {
		if n.isNot(uint64(i)) {
			edits = append(edits, diagnostics.Edit{Span: n.at, Text: strconv.Itoa(i)})
		}
	}
	if len(edits) == 0 {
		return diagnostics.Diagnostic{}, false
	}
	at := edits[0].Span
	return code.At(at, "%s is %s where %s is due", key, c.source[at.Start:at.End], edits[0].Text).
		WithFix("Renumber from 0", append(edits, extra...)...), true
}

// withText returns d with the fix that replaces the string under it. The new one needs no escapes.
func withText(d diagnostics.Diagnostic, s string) diagnostics.Diagnostic {
	return d.WithFix("Change to "+s, diagnostics.Edit{Span: d.Span, Text: `"` + s + `"`})
}

func related(at diagnostics.Span, format string, args ...any) diagnostics.Related {
	return diagnostics.Related{Span: at, Message: fmt.Sprintf(format, args...)}
}

// opening returns the opening bracket of a collection, which stands for it in a diagnostic.
func opening(s diagnostics.Span) diagnostics.Span {
	return diagnostics.Span{Start: s.Start, End: min(s.Start+1, s.End)}
}

func quote(s string) string { return strconv.Quote(human.Cut(s, 80)) }

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:shown], ", "), human.Count(len(names)-shown))
}

func pluck[T, V any](items []T, field func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	return values
}
