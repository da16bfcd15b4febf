package syntax

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"veloq-lsp/diagnostics"
)

// The library gives no tree for a text with an error, and often notices the error lines late.
// So a broken text is cut into entries by its indentation, and each is tried alone: one that fails is cut again,
// until the line at fault is found. That line, or only its value, is masked.

type recovery struct {
	*mask
	// source is the text to search. Aliases with an anchor are disguised as words, so that an entry can be read alone.
	source string
	budget int // Bytes that may still be tried.
}

var anchorOrAlias = regexp.MustCompile(`[\s\[{,][&*][^\s\[\]{},]+`)

// recover masks what cannot be read, and returns the root of the rest.
func (m *mask) recover() (*yaml.Node, error) {
	source, anchors := []byte(string(m.text)), map[string]bool{}
	for _, match := range anchorOrAlias.FindAllIndex(source, -1) {
		sign, name := match[0]+1, string(source[match[0]+2:match[1]])
		if source[sign] == '&' {
			anchors[name] = true
		} else if anchors[name] {
			source[sign] = '_'
		}
	}
	r := recovery{mask: m, source: string(source), budget: 8*len(source) + 1<<20}
	if lines := contentLines(r.source); len(lines) > 0 && r.block(lines, 0) {
		m.damaged[-1] = true
	}

	// An alias is left dangling if its anchor was masked.
	for {
		text := string(m.text)
		root, err := load(text)
		var loadErr *yaml.LoadError
		if r.budget -= len(text); err == nil || r.budget < 0 || !errors.As(err, &loadErr) || !strings.HasPrefix(loadErr.Message, "unknown anchor") {
			return root, err
		}
		start := newLocator(text).offset(loadErr.Mark.Line, loadErr.Mark.Column)
		alias := between(start, plainEnd(text, start, true, false))
		if alias.Start == alias.End {
			return nil, err
		}
		m.standIn(&Node{Kind: Broken, Span: alias})
		if len(m.tree.Errors) == 0 {
			m.tree.report(newError(Malformed, alias, "%s", loadErr.Message))
		}
	}
}

// try reads lines alone.
func (r *recovery) try(text string, lines []line) (*yaml.Node, error) {
	piece := strings.Repeat(" ", lines[0].indent) + text[lines[0].start:lines[len(lines)-1].end] + "\n"
	if r.budget -= len(piece); r.budget < 0 {
		return nil, errors.New("there are too many errors to tell apart")
	}
	return load(piece)
}

// block mends the lines of one collection, and reports whether any text was lost.
func (r *recovery) block(lines []line, depth int) (lost bool) {
	indent := commonIndent(lines)
	var entries [][]line
	dashes, keys := 0, 0
	for len(lines) > 0 {
		n := r.entryLength(lines, indent)
		entries = append(entries, lines[:n])
		if head := lines[0]; head.indent == indent && dashAt(r.source, head.start) {
			dashes++
		} else if head.indent == indent && keyColon(r.source, head.start) >= 0 {
			keys++
		}
		lines = lines[n:]
	}
	if dashes+keys == 0 && len(entries) == 1 {
		return r.value(entries[0], entries[0][0].start)
	}
	for _, entry := range entries {
		head := entry[0]
		isItem, isKey := dashAt(r.source, head.start), keyColon(r.source, head.start) >= 0
		switch {
		case head.indent != indent:
			r.drop(entry, misaligned(head))
		case dashes > keys && !isItem:
			r.drop(entry, newError(Malformed, between(head.start, head.end), "expected an item of the list").withHint(`start it with "- "`))
		case dashes <= keys && isItem:
			r.drop(entry, newError(Malformed, between(head.start, head.end), "a list item stands among keys").withHint("put it under a key that has no other value"))
		case !isItem && !isKey:
			r.drop(entry, r.missingColon(head))
		case !r.entry(entry, depth):
			continue
		}
		lost = true
	}
	return lost
}

// commonIndent returns the indentation that a collection's entries are meant to have:
// that of its first line, unless at least as many lines share a smaller one.
func commonIndent(lines []line) int {
	first, least := lines[0].indent, lines[0].indent
	count := map[int]int{}
	for _, l := range lines {
		least = min(least, l.indent)
		count[l.indent]++
	}
	if count[least] > count[first] || count[least] == count[first] && least%2 == 0 {
		return least
	}
	return first
}

// entryLength returns how many lines belong to the entry that starts with the first.
func (r *recovery) entryLength(lines []line, indent int) int {
	head := lines[0]
	value := head.value(r.source)
	takesItems := value.Start == value.End && !dashAt(r.source, head.start)
	n := 1
	for ; n < len(lines); n++ {
		l := lines[n]
		closes := r.source[l.start] == ']' || r.source[l.start] == '}'
		continues := l.indent == head.indent && (closes && value.Start < value.End || takesItems && dashAt(r.source, l.start))
		if l.indent <= max(head.indent, indent) && !continues {
			break
		}
	}
	return n
}

// entry mends one item, or one key with its value, and reports whether any text was lost.
func (r *recovery) entry(lines []line, depth int) (lost bool) {
	_, err := r.try(r.source, lines)
	if err == nil {
		return false
	}
	head := lines[0]
	value := head.value(r.source)
	switch content := skipBlanks(r.source, head.start+1); {
	case depth > MaxDepth:
		r.drop(lines, tooDeep(between(head.start, head.end)))
		return true
	case dashAt(r.source, head.start) && content < value.Start && r.source[content] != '&':
		// The item's own first entry follows its dash.
		first := line{start: content, end: head.end, indent: head.indent + content - head.start}
		lost = r.block(append([]line{first}, lines[1:]...), depth+1)
	case !r.hasGoodKey(head, value):
		r.drop(lines, explain(r.source, between(head.start, head.end), head.indent, err))
		return true
	case value.Start == value.End && len(lines) > 1:
		lost = r.block(lines[1:], depth+1)
	default:
		lost = r.value(lines, value.Start)
	}
	r.damaged[head.start] = lost
	return lost
}

func (r *recovery) hasGoodKey(head line, value diagnostics.Span) bool {
	if head.end = value.Start; head.start == head.end {
		return false
	}
	_, err := r.try(r.source, []line{head})
	return err == nil
}

// value mends the scalar or flow collection that starts at start, in the first line. It reports whether any text was lost.
func (r *recovery) value(lines []line, start int) (lost bool) {
	head, end := lines[0], lines[len(lines)-1].end
	// The entry is tried again in a copy of its own, with placeholders for the scalars that need quotes.
	piece := []byte(r.source[head.start:end])
	unquoted := findUnquoted(r.source[:end], start)
	for _, span := range unquoted {
		copy(piece[span.Start-head.start:], "_"+strings.Repeat(" ", span.End-span.Start-1))
	}
	tryUpTo := func(end int) error {
		_, err := r.try(string(piece), []line{{end: end - head.start, indent: head.indent}})
		return err
	}

	err := tryUpTo(end)
	if err != nil && len(lines) > 1 && tryUpTo(head.end) == nil {
		r.drop(lines[1:], misaligned(lines[1]))
		end, err, lost = head.end, nil, true
	}
	if err != nil && start < end {
		fault := explain(string(piece), between(0, len(piece)), head.indent, err)
		fault.Span = between(max(fault.Span.Start+head.start, start), max(fault.Span.End+head.start, start))
		r.tree.report(fault)
		r.standIn(&Node{Kind: Broken, Span: between(start, end)})
		return true
	}
	for _, span := range unquoted {
		if span.End <= end {
			r.standIn(r.tree.needsQuotes(span))
		}
	}
	return lost
}

func (r *recovery) drop(lines []line, err Error) {
	r.tree.report(err)
	r.blank(lines[0].start, lines[len(lines)-1].end)
}

func misaligned(l line) Error {
	return newError(Malformed, between(l.start, l.end), "this line does not line up with its neighbours").
		withHint("the keys of one mapping, and the items of one list, start in the same column")
}

func tooDeep(span diagnostics.Span) Error {
	return newError(TooLarge, span, "values are nested more than %d deep", MaxDepth)
}

func (r *recovery) missingColon(l line) Error {
	span := between(l.start, plainEnd(r.source, l.start, false, false))
	key, value, hasColon := strings.Cut(slice(r.source, span), ":")
	if strings.HasPrefix(key, "```") {
		return newError(Malformed, span, "a Markdown fence is no part of YAML").withFix("Remove the fence", replace(l.start, l.end, ""))
	}
	if !hasColon || !isPlain(key, true) || strings.Contains(key, " ") {
		return newError(Malformed, span, "expected a key and a colon").withHint("write key: value")
	}
	after := l.start + len(key) + 1
	err := newError(Malformed, span, "a key's colon needs a space after it").withFix("Add the space", replace(after, after, " "))
	if first, size := utf8.DecodeRuneInString(value); unicode.IsSpace(first) {
		err = newError(Malformed, span, "a key's colon needs a plain space after it, not %U", first).withFix("Use a plain space", replace(after, after+size, " "))
	}
	r.tightColons = append(r.tightColons, err)
	return err
}

// explain words the library's error about a span of text, which it was given after indent spaces.
func explain(text string, span diagnostics.Span, indent int, err error) Error {
	var loadErr *yaml.LoadError
	if !errors.As(err, &loadErr) {
		return newError(Malformed, between(span.Start, lineEnd(text, span.Start)), "%v", err)
	}
	mark, kind, message, hint := loadErr.Mark, Malformed, loadErr.Message, ""
	switch {
	case strings.Contains(message, "depth"):
		kind, message = TooLarge, tooDeep(span).Message
	case strings.Contains(message, "escape"), strings.Contains(message, "hexadecimal"):
		message, hint = "this is no escape that double quotes allow", "in single quotes a backslash stands for itself"
	case strings.Contains(loadErr.ContextMsg, "quoted scalar"):
		mark, message = loadErr.ContextMark, "this quote is not closed"
	case strings.Contains(message, "',' or ']'"):
		mark, message = loadErr.ContextMark, "this list lacks a comma or its closing ]"
	case strings.Contains(message, "',' or '}'"):
		mark, message = loadErr.ContextMark, "this mapping lacks a comma or its closing }"
	case strings.Contains(message, "node content"):
		message, hint = "a value or a closing bracket is missing", "close each [ and {"
	}
	if mark.Line == 1 {
		mark.Column -= indent
	}
	start := span.Start + newLocator(slice(text, span)).offset(mark.Line, mark.Column)
	if start >= span.End {
		start = skipBlanks(text, max(lineStart(text, span.End), span.Start))
	}
	end := trimEnd(text, start, min(lineEnd(text, start), max(span.End, start)))
	return newError(kind, between(start, end), "%s", message).withHint(hint)
}
