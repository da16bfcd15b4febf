package syntax

import (
	"strings"

	"veloq-lsp/diagnostics"
)

// findUnquoted returns the scalars of the value at start that were meant as text, but that YAML reads as syntax.
func findUnquoted(text string, start int) []diagnostics.Span {
	if start >= len(text) {
		return nil
	}
	whole := between(start, plainEnd(text, start, false, false))
	value := slice(text, whole)
	switch {
	case value == "", value[0] == '"', value[0] == '\'', isBlockHeader(value):
		return nil
	case value[0] != '[' && value[0] != '{':
		if startsAsSyntax(value) || strings.Contains(value+" ", ": ") || dashAt(value, 0) {
			return []diagnostics.Span{whole}
		}
		return nil
	}

	var spans []diagnostics.Span
	depth := 0
	for i := start; i < len(text); i = skipTrivia(text, i) {
		switch text[i] {
		case '[', '{':
			depth++
			i++
		case ']', '}':
			i++
			if depth--; depth == 0 {
				if i < whole.End && !strings.ContainsAny(text[i:whole.End], "]}") {
					return []diagnostics.Span{whole} // Such as the regular expression [a-z]+gemm.
				}
				return spans
			}
		case ',', ':':
			i++
		case '"', '\'':
			i, _ = quotedEnd(text, i)
		case '&':
			i = skipProperty(text, i)
		default:
			span := between(i, max(plainEnd(text, i, true, true), i+1))
			if word := slice(text, span); startsAsSyntax(word) || strings.Contains(word, "${") {
				spans = append(spans, span)
			}
			i = span.End
		}
	}
	return spans
}

func startsAsSyntax(word string) bool { return strings.ContainsAny(word[:1], "*@`%>|!") }

// needsQuotes reports an unquoted scalar, and returns the node that it was meant to be.
func (t *Tree) needsQuotes(span diagnostics.Span) *Node {
	text := slice(t.Text, span)
	reason := "YAML gives it another meaning"
	switch {
	case text[0] == '*':
		reason = "a leading * starts an alias in YAML"
	case startsAsSyntax(text), text[0] == '[', text[0] == '{':
		reason = "a leading " + text[:1] + " has its own meaning in YAML"
	case strings.Contains(text+" ", ": "):
		reason = "a colon before a space starts a value in YAML"
	}
	t.report(newError(NeedsQuotes, span, "%.80s needs quotes: %s", text, reason).
		withFix("Add quotes", replace(span.Start, span.End, quote(text))))
	return &Node{Kind: Scalar, Span: span, Text: text, Quoted: true}
}
