package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// ParseYAML reads one YAML document. A syntax error costs only the entry that it is in.
func ParseYAML(text string) *Tree { return parseYAML(text, 3) }

// parseYAML may read a mended text instead while it has passes to spare.
func parseYAML(text string, passes int) *Tree {
	t := &Tree{Text: text, origin: map[*Node]*Node{}}
	whole := between(0, len(text))
	switch {
	case len(text) > MaxYAMLSize:
		return t.refuse(whole, newError(TooLarge, between(0, 0), "the document is larger than %d MiB", MaxYAMLSize>>20))
	case strings.Count(text, "\x00") > len(text)/4:
		return t.refuse(whole, newError(Malformed, between(0, 0), "the document is binary, or UTF-16 without a byte order mark").withHint("save it as UTF-8"))
	}

	m := newMask(t)
	m.hideForbiddenCharacters()
	m.keepFirstDocument()
	root, err := load(string(m.text))
	if err != nil {
		if tabs := expandTabs(text); len(tabs) > 0 && passes > 1 {
			return parseMended(text, passes, tabsError(tabs))
		}
		if root, err = m.recover(); err != nil {
			return t.refuse(whole, explain(string(m.text), whole, 0, err))
		}
	}
	if len(m.tightColons) > 0 && passes > 1 {
		return parseMended(text, passes, m.tightColons...)
	}
	t.Root = convert(m, root)
	t.sortErrors()
	return t
}

func (t *Tree) sortErrors() {
	slices.SortStableFunc(t.Errors, func(a, b Error) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
}

// load returns the root of a YAML text, or nil if the text is empty.
func load(text string) (root *yaml.Node, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the YAML reader failed: %v", p)
		}
	}()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	// The library reads a first value and leaves what follows it for a second document.
	root = document.Content[0]
	if root.Kind == yaml.ScalarNode || root.Style&yaml.FlowStyle != 0 || root.Column > 1 {
		decoder := yaml.NewDecoder(strings.NewReader(text))
		_ = decoder.Decode(new(yaml.Node))
		if err := decoder.Decode(new(yaml.Node)); errors.As(err, new(*yaml.LoadError)) {
			return nil, err
		}
	}
	return root, findRunawayQuote(newLocator(text), root)
}

// findRunawayQuote returns an error for a quoted scalar that runs on into lines that are not indented under it.
// YAML forbids that, but the library lets a quote that was left open swallow all the entries up to the next one.
func findRunawayQuote(l *locator, parent *yaml.Node) error {
	if parent.Style&yaml.FlowStyle != 0 {
		return nil
	}
	for i, n := range parent.Content {
		if err := findRunawayQuote(l, n); err != nil {
			return err
		}
		if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
			continue
		}
		start := skipProperty(l.text, l.offset(n.Line, n.Column))
		if start == len(l.text) || l.text[start] != '"' && l.text[start] != '\'' {
			continue
		}
		column := parent.Content[i-i%2].Column // Of its key.
		if parent.Kind == yaml.SequenceNode {
			column = n.Column - 2
		}
		end, _ := quotedEnd(l.text, start)
		if slices.ContainsFunc(contentLines(l.text[start:end])[1:], func(inner line) bool { return inner.indent < column }) {
			mark := yaml.Mark{Line: n.Line, Column: n.Column}
			return &yaml.LoadError{ContextMsg: "while scanning a quoted scalar", ContextMark: mark, Mark: mark}
		}
	}
	return nil
}

// A mask is a copy of a text in which what cannot be read is overwritten, so that offsets hold for both.
type mask struct {
	tree *Tree
	text []byte
	// standIns are the nodes for the placeholders in text, by offset.
	standIns map[int]*Node
	// damaged has the offsets of the keys and dashes whose values lost text, and -1 for the root.
	damaged map[int]bool
	// tightColons are the errors about lines such as limit:5.
	tightColons []Error
}

func newMask(t *Tree) *mask {
	return &mask{tree: t, text: []byte(t.Text), standIns: map[int]*Node{}, damaged: map[int]bool{}}
}

// blank overwrites a range with spaces, but keeps its line breaks.
func (m *mask) blank(start, end int) {
	for i := start; i < end; i++ {
		if m.text[i] != '\n' && m.text[i] != '\r' {
			m.text[i] = ' '
		}
	}
}

// standIn has node take the place of its span, which is not empty.
func (m *mask) standIn(node *Node) {
	m.blank(node.Span.Start, node.Span.End)
	m.text[node.Span.Start] = '_'
	m.standIns[node.Span.Start] = node
}

// hideForbiddenCharacters overwrites the characters that YAML does not allow, and those that only the library
// takes for line breaks. The scalar that holds one of the first is Broken; the second are put back.
func (m *mask) hideForbiddenCharacters() {
	text, reported := m.tree.Text, -1
	for i, r := range text {
		if r >= ' ' && r < 0x7f || r == '\n' || r == '\r' || r == '\t' {
			continue
		}
		span := charAt(text, i)
		invalid := r == utf8.RuneError && span.End == i+1
		switch {
		case r == '\ufeff' && i == 0:
			m.blank(0, span.End)
			continue
		case isForbidden(r) || invalid:
			if i > reported {
				reported = lineEnd(text, i)
				err := newError(Malformed, span, "the character %U is not allowed in YAML", r).withHint("remove it, or write it as an escape in double quotes")
				if invalid {
					err = newError(Malformed, span, "the text is not valid UTF-8").withHint("save the file as UTF-8")
				}
				m.tree.report(err)
			}
		case r != 0x85 && r != 0x2028 && r != 0x2029 && r != 0xfeff:
			continue
		}
		copy(m.text[i:span.End], "___")
	}
}

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
}

// keepFirstDocument blanks directives and document markers, and reports and blanks any later document.
func (m *mask) keepFirstDocument() {
	text, begun := string(m.text), false
	for _, l := range contentLines(text) {
		switch {
		case !begun && l.indent == 0 && strings.HasPrefix(text[l.start:], "%YAML"):
			m.blank(l.start, l.end)
		case !markerAt(text, l.start) || l.indent > 0:
			begun = true
		case !begun:
			m.blank(l.start, l.start+3)
			begun = skipTrivia(text[:l.end], l.start+3) < l.end
		default:
			rest := l.start
			for markerAt(text, rest) {
				rest = skipTrivia(text, rest+3)
			}
			if rest < len(text) {
				m.tree.report(newError(Malformed, between(l.start, l.start+3), "a second YAML document starts here, and is not read").
					withHint("a file holds one document: merge the two, or move this one to a file of its own"))
			}
			m.blank(l.start, len(text))
			return
		}
	}
}

func markerAt(text string, offset int) bool {
	return (strings.HasPrefix(text[offset:], "---") || strings.HasPrefix(text[offset:], "...")) && spaceAt(text, offset+3)
}
