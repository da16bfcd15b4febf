package syntax

import (
	"sort"

	"veloq-lsp/diagnostics"
)

// parseMended reads text as it would be after the fixes of some errors, so that those cost no entry.
// The tree has the errors all the same, and its spans are those of text. The fixes change white space, in order.
func parseMended(text string, passes int, mended ...Error) *Tree {
	var edits []diagnostics.Edit
	for _, err := range mended {
		edits = append(edits, err.Fix.Edits...)
	}
	edited, _ := diagnostics.Apply(text, edits) // The edits are of different lines.
	t := parseYAML(edited, passes-1)

	ends, grown := make([]int, len(edits)), 0 // Where each edit ends in the mended text.
	for i, edit := range edits {
		grown += len(edit.Text) - (edit.Span.End - edit.Span.Start)
		ends[i] = edit.Span.End + grown
	}
	back := func(offset int) int {
		i := sort.SearchInts(ends, offset+1)
		if i > 0 {
			offset += edits[i-1].Span.End - ends[i-1]
		}
		if i < len(edits) {
			return min(offset, edits[i].Span.End)
		}
		return offset
	}
	move := func(span *diagnostics.Span) { *span = between(back(span.Start), back(span.End)) }
	moved := map[*Node]bool{}
	var walk func(*Node)
	walk = func(n *Node) {
		if moved[n] {
			return
		}
		moved[n] = true
		move(&n.Span)
		for _, item := range n.Items {
			walk(item)
		}
		for _, pair := range n.Pairs {
			walk(pair.Key)
			walk(pair.Value)
		}
	}
	walk(t.Root)
	for _, origin := range t.origin {
		walk(origin)
	}
	for i := range t.Errors {
		err := &t.Errors[i]
		move(&err.Span)
		move(&err.First)
		for j := range err.Fix.Edits {
			move(&err.Fix.Edits[j].Span)
		}
	}

	t.Text = text
	for _, err := range mended {
		t.report(err)
	}
	t.sortErrors()
	return t
}
