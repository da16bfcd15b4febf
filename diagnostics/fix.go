package diagnostics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Fix is a titled change to one document. Its edits all refer to the unchanged text.
type Fix struct {
	Title string
	Edits []Edit
	// Unsafe marks a fix that could change what a budget measures or what a plan asks, so that only a person may apply it.
	Unsafe bool
}

// An Edit replaces a span. An empty span inserts; empty text deletes.
type Edit struct {
	Span Span
	Text string
}

// Apply returns text with the edits made. Insertions at one offset keep their order.
// Edits that overlap, or lie outside the text, are an error.
func Apply(text string, edits []Edit) (string, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Span.Start, b.Span.Start), cmp.Compare(a.Span.End, b.Span.End))
	})
	var out strings.Builder
	done := 0
	for _, edit := range edits {
		if edit.Span.Start < done || edit.Span.End < edit.Span.Start || edit.Span.End > len(text) {
			return "", fmt.Errorf("the edit of bytes %d-%d overlaps another or lies outside the text", edit.Span.Start, edit.Span.End)
		}
		out.WriteString(text[done:edit.Span.Start])
		out.WriteString(edit.Text)
		done = edit.Span.End
	}
	out.WriteString(text[done:])
	return out.String(), nil
}
