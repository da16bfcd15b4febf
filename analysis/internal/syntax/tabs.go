package syntax

import (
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

func tabsError(edits []diagnostics.Edit) Error {
	return newError(Malformed, edits[0].Span, "YAML is indented with spaces, not tabs").withFix("Indent with spaces", edits...)
}
