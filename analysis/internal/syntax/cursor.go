package syntax

import (
	"strings"

	"veloq-lsp/diagnostics"
)

// A Cursor is a place where text is being typed. It is found from indentation and brackets alone,
// so it holds in text that does not parse.
type Cursor struct {
	// Path leads to the value at the cursor. If a key is being typed, that value is the key's mapping.
	Path []Step
	// AtKey is set where a key may start. After a dash, or alone below a key, a plain value may too.
	AtKey bool
	// HasColon is set if the word at the cursor is a key that has its colon already.
	HasColon bool

	Span   diagnostics.Span // The scalar at the cursor, with its quotes; empty if none is begun.
	Word   string           // Its text, without quotes.
	Typed  int              // How many bytes of Word lie before the cursor.
	InFlow bool

	tight   bool   // The cursor touches a key's colon.
	closers string // Of the brackets that are open at it, innermost first.
	outside int    // How many steps of Path lead to the outermost of them.
}

// Write returns the edit that makes text the scalar at the cursor.
func (c Cursor) Write(text string) diagnostics.Edit {
	text = style{inFlow: c.InFlow}.text(text)
	if c.tight {
		text = " " + text
	}
	return diagnostics.Edit{Span: c.Span, Text: text}
}

var closers = map[byte]string{'{': "}", '[': "]"}

// ClosedAt is for a cursor in brackets that could not be read. It returns the text with them closed in place of the rest of
// the cursor's line, so that what stands before the cursor can be. Offsets hold up to the end of the cursor's scalar.
func (t *Tree) ClosedAt(c Cursor) (text string, ok bool) {
	outer := t.Root.At(c.Path[:c.outside])
	if !c.InFlow || outer != nil && outer.Kind != Broken {
		return "", false
	}
	end := c.closers
	if word := slice(t.Text, c.Span); word != "" && (word[0] == '"' || word[0] == '\'') {
		if _, closed := quotedEnd(word, 0); !closed {
			end = word[:1] + end
		}
	}
	return t.Text[:c.Span.End] + " " + end + t.Text[lineEnd(t.Text, c.Span.End):], true
}

// A level is one collection that is open at the cursor.
type level struct {
	step    Step
	column  int  // Of the key or dash, in a block collection.
	bracket byte // Of a flow collection.
	inValue bool // A flow mapping is past its key.
}

type cursorScanner struct {
	text   string
	offset int
	levels []level
	flow   int // How many of the levels are flow collections; they are the last.
}

// CursorAt describes the place at offset in a YAML text. Nothing can be typed in a comment or a block scalar.
func (t *Tree) CursorAt(offset int) (cursor Cursor, ok bool) {
	if offset < 0 || offset > len(t.Text) || len(t.Text) > MaxYAMLSize {
		return Cursor{}, false
	}
	s := cursorScanner{text: t.Text, offset: offset}
	scalarColumn := -1 // Deeper lines belong to a block scalar.
	for start := 0; ; start = nextLine(s.text, start) {
		end := lineEnd(s.text, start)
		last := offset < nextLine(s.text, start) || end == len(s.text)
		first := skipBlanks(s.text, start)
		if last {
			s.offset = min(offset, end)
			first = min(first, s.offset)
		} else if first == end || s.text[first] == '#' {
			continue
		}
		if scalarColumn < 0 || first-start <= scalarColumn {
			cursor, ok = s.line(start, first, end)
			if scalarColumn = -1; len(s.levels) > 0 && s.flow == 0 && isBlockHeader(slice(s.text, line{start: first, end: end}.value(s.text))) {
				scalarColumn = s.levels[len(s.levels)-1].column
			}
		}
		if last || len(s.levels) > MaxDepth {
			return cursor, ok
		}
	}
}

// line follows the line from start to end, whose content begins at i. It returns the cursor if that is in it.
func (s *cursorScanner) line(start, i, end int) (Cursor, bool) {
	text := s.text[:end]
	if block := len(s.levels) - s.flow; s.flow > 0 {
		if block == 0 || i-start > s.levels[block-1].column || i < end && (text[i] == ']' || text[i] == '}') {
			return s.flowLine(text, i)
		}
		s.levels, s.flow = s.levels[:block], 0 // The bracket was never closed.
	}
	for dashAt(text, i) && i < s.offset && len(s.levels) <= MaxDepth {
		s.close(i - start + 1)
		if top := len(s.levels) - 1; top >= 0 && s.levels[top].column == i-start && s.levels[top].step.Index >= 0 {
			s.levels[top].step.Index++
		} else {
			s.levels = append(s.levels, level{column: i - start})
		}
		if i+1 == s.offset {
			return s.cursor(text, i+1, i+1, true, true)
		}
		i = min(skipBlanks(text, i+1), s.offset)
	}
	s.close(i - start)

	colon := keyColon(text, i)
	if colon >= 0 && s.offset <= colon {
		return s.cursor(text, i, trimEnd(text, i, colon), true, false)
	}
	if colon >= 0 {
		key := unquote(text[i:trimEnd(text, i, colon)])
		s.levels = append(s.levels, level{step: Step{Key: key, Index: -1}, column: i - start})
		if colon+1 == s.offset {
			return s.cursor(text, colon+1, colon+1, false, true)
		}
		if i = skipBlanks(text, colon+1); strings.HasPrefix(text[i:], "&") {
			i = skipProperty(text, i)
		}
		i = min(i, s.offset)
	}
	if i < end && i < s.offset && (text[i] == '[' || text[i] == '{') {
		return s.flowLine(text, i)
	}
	return s.cursor(text, i, s.scalarEnd(text, i), colon < 0, false)
}

// close leaves the block collections whose entries start in column or to its right.
func (s *cursorScanner) close(column int) {
	for len(s.levels) > 0 && s.levels[len(s.levels)-1].column >= column {
		s.levels = s.levels[:len(s.levels)-1]
	}
}

func (s *cursorScanner) flowLine(text string, i int) (Cursor, bool) {
	for ; len(s.levels) <= MaxDepth; i++ {
		i = min(skipBlanks(text, i), s.offset)
		atKey := s.flow > 0 && s.levels[len(s.levels)-1].bracket == '{' && !s.levels[len(s.levels)-1].inValue
		if i == s.offset {
			return s.cursor(text, i, s.scalarEnd(text, i), atKey, i > 0 && text[i-1] == ':')
		}
		if i >= len(text) || text[i] == '#' {
			break
		}
		if c := text[i]; c == '[' || c == '{' {
			s.levels = append(s.levels, level{bracket: c})
			s.flow++
			continue
		}
		switch top := &s.levels[len(s.levels)-1]; text[i] {
		case ']', '}':
			s.levels = s.levels[:len(s.levels)-1]
			if s.flow--; s.flow == 0 {
				return Cursor{}, false
			}
		case ',':
			if top.inValue = false; top.bracket == '[' {
				top.step.Index++
			}
		case ':':
			top.inValue = true
		default:
			end := max(s.scalarEnd(text, i), i+1)
			if s.offset <= skipBlanks(text, end) {
				return s.cursor(text, i, end, atKey, false)
			}
			if atKey {
				top.step = Step{Key: unquote(text[i:end]), Index: -1}
			}
			i = end - 1
		}
	}
	return Cursor{}, false
}

func (s *cursorScanner) scalarEnd(text string, start int) int {
	if start < len(text) && (text[start] == '"' || text[start] == '\'') {
		if end, closed := quotedEnd(text, start); closed {
			return end
		}
	}
	end := plainEnd(text, start, s.flow > 0, s.flow > 0)
	if s.flow > 0 && end > start && text[end-1] == ':' {
		end-- // As in {verb:}.
	}
	return end
}

// cursor returns the cursor in the scalar from start to end, or in the blanks after it.
func (s *cursorScanner) cursor(text string, start, end int, atKey, tight bool) (Cursor, bool) {
	if s.offset > skipBlanks(text, end) {
		return Cursor{}, false
	}
	c := Cursor{AtKey: atKey, HasColon: atKey && strings.HasPrefix(text[skipBlanks(text, end):], ":"), InFlow: s.flow > 0, tight: tight}
	c.outside = len(s.levels) - s.flow
	c.Span = between(start, max(end, s.offset))
	written := slice(text, c.Span)
	c.Word = unquote(written)
	c.Typed = min(max(s.offset-start-strings.Index(written, c.Word), 0), len(c.Word))
	for _, l := range s.levels {
		if l.bracket != '{' || l.inValue {
			c.Path = append(c.Path, l.step)
		}
		c.closers = closers[l.bracket] + c.closers
	}
	return c, true
}

// unquote drops a half-typed scalar's quotes, and leaves its escapes as they are.
func unquote(written string) string {
	if written != "" && (written[0] == '"' || written[0] == '\'') {
		return strings.TrimSuffix(strings.TrimRight(written[1:], " "), written[:1])
	}
	return written
}
