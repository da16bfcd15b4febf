package syntax

import (
	"sort"
	"strings"

	"veloq-lsp/diagnostics"
)

// expandTabs returns the edits that turn the tabs of indentation into spaces. A tab is as wide as
// it takes to line the first such line up with the one above it, and otherwise two spaces.
func expandTabs(text string) []diagnostics.Edit {
	var edits []diagnostics.Edit
	width, scalarIndent := 0, -1
	var above line
	for _, l := range contentLines(text) {
		indentation := text[l.start-l.indent : l.start]
		if scalarIndent >= 0 && len(indentation)-len(strings.TrimLeft(indentation, " ")) > scalarIndent {
			continue // The content of a block scalar may hold tabs.
		}
		if scalarIndent = -1; isBlockHeader(slice(text, l.value(text))) {
			scalarIndent = l.indent
		}
		if tabs := strings.Count(indentation, "\t"); tabs > 0 {
			if width == 0 {
				missing := above.indent - (l.indent - tabs)
				if value := above.value(text); value.Start == value.End && above.indent > 0 {
					missing += 2
				}
				if width = 2; missing > 0 && missing%tabs == 0 {
					width = min(missing/tabs, 8)
				}
			}
			edits = append(edits, replace(l.start-l.indent, l.start, strings.Repeat(" ", l.indent+tabs*(width-1))))
		}
		above = l
	}
	return edits
}

// parseWithoutTabs reads text as it would be after the edits, which are the fix of its one error about tabs.
func parseWithoutTabs(text string, edits []diagnostics.Edit) *Tree {
	expanded, _ := diagnostics.Apply(text, edits) // The edits are of different lines.
	t := ParseYAML(expanded)

	ends, grown := make([]int, len(edits)), 0 // Where each edit ends in the expanded text.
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
	t.report(newError(Malformed, edits[0].Span, "YAML is indented with spaces, not tabs").withFix("Indent with spaces", edits...))
	t.sortErrors()
	return t
}
