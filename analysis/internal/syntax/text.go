package syntax

import (
	"strings"
	"unicode/utf8"

	"veloq-lsp/diagnostics"
)

func between(start, end int) diagnostics.Span { return diagnostics.Span{Start: start, End: end} }

func replace(start, end int, text string) diagnostics.Edit {
	return diagnostics.Edit{Span: between(start, end), Text: text}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// spaceAt reports whether the text ends at offset, or has white space there.
func spaceAt(text string, offset int) bool { return offset >= len(text) || isSpace(text[offset]) }

func lineStart(text string, offset int) int { return strings.LastIndexAny(text[:offset], "\r\n") + 1 }

// lineEnd returns the offset of the line break at or after offset.
func lineEnd(text string, offset int) int {
	if i := strings.IndexAny(text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(text)
}

// nextLine returns the start of the line after the one that holds offset.
func nextLine(text string, offset int) int {
	end := lineEnd(text, offset)
	if strings.HasPrefix(text[end:], "\r\n") {
		return end + 2
	}
	return min(end+1, len(text))
}

// skipBlanks skips spaces and tabs.
func skipBlanks(text string, offset int) int {
	for offset < len(text) && (text[offset] == ' ' || text[offset] == '\t') {
		offset++
	}
	return offset
}

// skipTrivia skips white space, line breaks and comments.
func skipTrivia(text string, offset int) int {
	for offset < len(text) {
		switch {
		case isSpace(text[offset]):
			offset++
		case text[offset] == '#':
			offset = lineEnd(text, offset)
		default:
			return offset
		}
	}
	return offset
}

// trimEnd moves end back over white space, but not past start.
func trimEnd(text string, start, end int) int {
	for end > start && isSpace(text[end-1]) {
		end--
	}
	return end
}

// charAt returns the span of the character at offset; it is empty at the end of the text.
func charAt(text string, offset int) diagnostics.Span {
	_, size := utf8.DecodeRuneInString(text[offset:])
	return between(offset, offset+size)
}

// quotedEnd returns the end of the quoted scalar at start, or the end of the text if it is not closed.
func quotedEnd(text string, start int) (end int, closed bool) {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1, true
		}
	}
	return len(text), false
}

// plainEnd returns the end of the unquoted text at start: it stops at a comment or the line's end,
// if asKey at a key's colon, and if inFlow at a comma or a bracket that it did not open itself.
func plainEnd(text string, start int, inFlow, asKey bool) int {
	depth, i := 0, start
scan:
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', c == '\r', c == '#' && (i == start || isSpace(text[i-1])), asKey && c == ':' && spaceAt(text, i+1):
			break scan
		case !inFlow:
		case c == '[', c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ']' || c == '}'):
			break scan
		}
	}
	return trimEnd(text, start, i)
}

// keyColon returns the offset of the colon of the block key at start, or -1 if no key starts there.
func keyColon(text string, start int) int {
	if start >= len(text) || text[start] == '[' || text[start] == '{' {
		return -1
	}
	end := plainEnd(text, start, false, true)
	if text[start] == '"' || text[start] == '\'' {
		end, _ = quotedEnd(text[:lineEnd(text, start)], start)
	}
	if end = skipBlanks(text, end); end < len(text) && text[end] == ':' && spaceAt(text, end+1) {
		return end
	}
	return -1
}

// dashAt reports whether an item of a block sequence starts at offset.
func dashAt(text string, offset int) bool {
	return offset < len(text) && text[offset] == '-' && spaceAt(text, offset+1)
}

// skipProperty skips the anchor or tag at offset, if there is one, and the blanks after it.
func skipProperty(text string, offset int) int {
	if offset >= len(text) || text[offset] != '&' && text[offset] != '!' {
		return offset
	}
	for !spaceAt(text, offset) && !strings.ContainsAny(text[offset:offset+1], ",]}") {
		offset++
	}
	return skipBlanks(text, offset)
}

// isBlockHeader reports whether value announces a block scalar, as | and >- do.
func isBlockHeader(value string) bool {
	return value != "" && len(value) <= 3 && (value[0] == '|' || value[0] == '>') &&
		len(strings.Trim(value[1:], "+-")) <= 1 && strings.Trim(value[1:], "+-123456789") == ""
}

// A line is a line of YAML that holds more than a comment.
type line struct {
	start, end int // Without the indentation and the line break.
	indent     int
}

func contentLines(text string) []line {
	var lines []line
	for offset := 0; offset < len(text); offset = nextLine(text, offset) {
		start := skipBlanks(text, offset)
		if end := trimEnd(text, start, lineEnd(text, start)); start < end && text[start] != '#' {
			lines = append(lines, line{start: start, end: end, indent: start - offset})
		}
	}
	return lines
}

// value returns the span of what follows the line's dashes, key and anchor, up to a comment.
func (l line) value(text string) diagnostics.Span {
	text, start := text[:l.end], l.start
	for dashAt(text, start) {
		start = skipBlanks(text, start+1)
	}
	if colon := keyColon(text, start); colon >= 0 {
		start = skipBlanks(text, colon+1)
	}
	if strings.HasPrefix(text[start:], "&") {
		start = skipProperty(text, start)
	}
	return between(start, plainEnd(text, start, false, false))
}

func slice(text string, span diagnostics.Span) string { return text[span.Start:span.End] }
