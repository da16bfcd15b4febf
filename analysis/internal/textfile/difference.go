package textfile

import (
	"unicode/utf8"

	"veloq-lsp/diagnostics"
)

// Difference returns the smallest single edit that turns one text into the other,
// and that splits no character or line break.
func Difference(before, after string) diagnostics.Edit {
	start, tail := 0, 0
	shorter := min(len(before), len(after))
	for start < shorter && before[start] == after[start] {
		start++
	}
	for start > 0 && (splits(before, start) || splits(after, start)) {
		start--
	}
	for start+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && splits(before, len(before)-tail) {
		tail--
	}
	return diagnostics.Edit{Span: diagnostics.Span{Start: start, End: len(before) - tail}, Text: after[start : len(after)-tail]}
}

func splits(text string, offset int) bool {
	return 0 < offset && offset < len(text) && (!utf8.RuneStart(text[offset]) || text[offset-1:offset+1] == "\r\n")
}
