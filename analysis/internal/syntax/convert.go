package syntax

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"veloq-lsp/diagnostics"
)

// A locator turns the library's lines and columns, counted from 1 in code points, into offsets.
// It resumes from its last answer, so that asking in order is linear even on one long line.
type locator struct {
	text             string
	lines            *diagnostics.Lines
	line, column, at int
}

func newLocator(text string) *locator { return &locator{text: text, lines: diagnostics.NewLines(text)} }

func (l *locator) offset(line, column int) int {
	span := l.lines.Span(line - 1)
	if line != l.line || column < l.column {
		l.line, l.column, l.at = line, 1, span.Start
	}
	for ; l.column < column && l.at < span.End; l.column++ {
		l.at = charAt(l.text, l.at).End
	}
	return l.at
}

// A converter makes our nodes from the library's, which have no ends.
type converter struct {
	*mask
	*locator
	source   string // The masked text.
	anchored map[*yaml.Node]anchored
	count    int // Values so far, with aliases expanded.
	aliased  int // Those of them that aliases added.
}

type anchored struct {
	node  *Node
	count int
}

func convert(m *mask, root *yaml.Node) *Node {
	node := &Node{}
	if root != nil {
		source := string(m.text)
		c := converter{mask: m, locator: newLocator(source), source: source, anchored: map[*yaml.Node]anchored{}}
		node = c.node(root, place{})
	}
	m.markDamage(node, -1)
	return node
}

// A place is where a value stands.
type place struct {
	after  int // The end of its key's colon, or of its dash.
	depth  int
	inFlow bool
}

// markDamage marks the value of the key or dash at owner, if it lost text.
func (m *mask) markDamage(value *Node, owner int) {
	switch {
	case !m.damaged[owner]:
	case value.Kind == Mapping, value.Kind == Sequence:
		value.Damaged = true
	default:
		value.Kind = Broken
	}
}

func (c *converter) node(y *yaml.Node, at place) *Node {
	before := c.count
	c.count++
	written := c.offset(y.Line, y.Column)
	start := written
	for _, has := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
		if has {
			start = skipTrivia(c.source, skipProperty(c.source, start))
		}
	}

	var n *Node
	switch {
	case y.Kind == yaml.AliasNode:
		n = c.alias(y, between(start, min(start+1+len(y.Value), len(c.source))))
	case y.Kind == yaml.ScalarNode:
		n = c.scalar(y, written, start, at)
	case at.depth >= MaxDepth:
		n = &Node{Kind: Broken, Span: charAt(c.source, start)}
		c.tree.report(tooDeep(n.Span))
	default:
		n = c.collection(y, start, at)
	}
	n.inFlow = at.inFlow
	if y.Anchor != "" {
		c.anchored[y] = anchored{n, c.count - before}
	}
	return n
}

func (c *converter) alias(y *yaml.Node, span diagnostics.Span) *Node {
	target, ok := c.anchored[y.Alias]
	if !ok {
		c.tree.report(newError(Malformed, span, "this alias stands inside the value that it repeats"))
		return &Node{Kind: Broken, Span: span}
	}
	if c.aliased+target.count > MaxAliased {
		if c.aliased <= MaxAliased {
			c.tree.report(newError(TooLarge, span, "aliases expand to more than %d values", MaxAliased))
		}
		c.aliased = MaxAliased + 1
		return &Node{Kind: Broken, Span: span}
	}
	c.aliased += target.count
	c.count += target.count
	n := *target.node
	n.Span = span
	c.tree.origin[&n] = target.node
	return &n
}

func (c *converter) scalar(y *yaml.Node, written, start int, at place) *Node {
	if n := c.standIns[start]; n != nil && y.Value != "" {
		return n
	}
	n := &Node{Kind: Scalar, Text: y.Value, Quoted: y.Style&^yaml.TaggedStyle != 0 || y.Style != 0 && y.Tag == "!!str"}
	header := func() diagnostics.Span { return between(written, plainEnd(c.source, written, at.inFlow, false)) }
	switch {
	case y.Style == yaml.TaggedStyle && strings.HasPrefix(c.source[written:], "!") && !strings.HasPrefix(c.source[written:], "!!"):
		return c.tree.needsQuotes(header())
	case y.Value == "" && !n.Quoted:
		end := at.after
		if start > written {
			end = trimEnd(c.source, written, skipProperty(c.source, written))
		}
		return &Node{Span: between(end, end)}
	case start >= len(c.source):
		n.Span = between(start, start)
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		end, _ := quotedEnd(c.source, start)
		n.Span = between(start, end)
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		if span := header(); y.Value == "" && strings.ContainsAny(slice(c.source, span), "123456789") {
			return c.tree.needsQuotes(span) // Such as >5, which is a valid header of an empty block.
		}
		n.Span = between(start, max(plainEnd(c.source, start, false, false), c.wordsEnd(lineEnd(c.source, start), y.Value)))
	default:
		n.Span = between(start, c.wordsEnd(start, y.Value))
		if y.Tag == "!!null" {
			n.Kind, n.Text = Null, ""
		}
	}
	c.unmask(n)
	return n
}

// wordsEnd returns where the text at start has spelled all of value, whose white space may be folded.
func (c *converter) wordsEnd(start int, value string) int {
	for i := range len(value) {
		if !isSpace(value[i]) {
			for start < len(c.source) && isSpace(c.source[start]) {
				start++
			}
			start = min(start+1, len(c.source))
		}
	}
	return start
}

// unmask restores the characters that were hidden from the library in a scalar's value.
func (c *converter) unmask(n *Node) {
	written, masked := slice(c.tree.Text, n.Span), slice(c.source, n.Span)
	if written == masked {
		return
	}
	if !utf8.ValidString(written) || strings.ContainsFunc(written, isForbidden) {
		n.Kind, n.Text = Broken, ""
		return
	}
	// They became underscores, and the value has the underscores of the masked text in the same order.
	value, at := []byte(n.Text), 0
	for i, b := range value {
		if next := strings.IndexByte(masked[at:], '_'); b == '_' && next >= 0 {
			value[i] = written[at+next]
			at += next + 1
		}
	}
	n.Text = string(value)
}

func (c *converter) collection(y *yaml.Node, start int, at place) *Node {
	n := &Node{Kind: Sequence, Span: between(start, start), Flow: y.Style&yaml.FlowStyle != 0}
	// The pair in [a: b] is a flow mapping without braces.
	bracketed := n.Flow && start < len(c.source) && (c.source[start] == '{' || c.source[start] == '[' && y.Kind == yaml.SequenceNode)
	if bracketed {
		n.Span.End++
	}
	inner := place{depth: at.depth + 1, inFlow: n.Flow}
	if y.Kind == yaml.MappingNode {
		c.pairs(n, y.Content, inner)
	} else {
		c.items(n, y.Content, inner)
	}
	if bracketed {
		end := skipTrivia(c.source, n.Span.End)
		if strings.HasPrefix(c.source[end:], ",") {
			end = skipTrivia(c.source, end+1)
		}
		n.Span.End = min(end+1, len(c.source))
	}
	return n
}

func (c *converter) items(n *Node, content []*yaml.Node, at place) {
	for _, y := range content {
		dash := skipTrivia(c.source, n.Span.End)
		at.after = min(dash+1, len(c.source))
		item := c.node(y, at)
		if !n.Flow {
			c.markDamage(item, dash)
		}
		n.Items = append(n.Items, item)
		n.Span.End = max(n.Span.End, item.Span.End)
		n.Damaged = n.Damaged || !item.Intact()
	}
}

func (c *converter) pairs(n *Node, content []*yaml.Node, at place) {
	n.Kind = Mapping
	keys := make(map[string]*Node, len(content)/2)
	var merged []*Node
	var repeated []Pair
	for i := 0; i+1 < len(content); i += 2 {
		owner := c.offset(content[i].Line, content[i].Column)
		at.after = owner
		key := c.node(content[i], at)
		at.after = key.Span.End
		if colon := skipTrivia(c.source, at.after); strings.HasPrefix(c.source[colon:], ":") {
			at.after = colon + 1
		}
		pair := Pair{key, c.node(content[i+1], at)}
		c.markDamage(pair.Value, owner)
		n.Span.End = max(n.Span.End, pair.Span().End)
		n.Damaged = n.Damaged || !pair.Value.Intact()

		if key.Kind == Null {
			key.Kind, key.Text = Scalar, content[i].Value
		}
		switch {
		case key.Kind != Scalar:
			if n.Damaged = true; key.Kind != Broken {
				c.tree.report(newError(Malformed, key.Span, "a key is a word, not a list or a mapping"))
			}
		case key.Text == "<<" && !key.Quoted && pair.Value.Kind == Sequence:
			merged = append(merged, pair.Value.Items...)
		case key.Text == "<<" && !key.Quoted:
			merged = append(merged, pair.Value)
		case keys[key.Text] != nil:
			repeated = append(repeated, pair)
		default:
			keys[key.Text] = key
			n.Pairs = append(n.Pairs, pair)
		}
	}
	for _, pair := range repeated {
		c.tree.reportDuplicate(n, pair, keys[pair.Key.Text])
	}
	for _, from := range merged {
		c.merge(n, from, keys)
	}
}

// merge gives n the pairs of from whose keys it lacks.
func (c *converter) merge(n, from *Node, keys map[string]*Node) {
	if from.Kind != Mapping && from.Kind != Broken {
		n.Damaged = true
		c.tree.report(newError(Malformed, from.Span, "<< merges a mapping, or a list of mappings").withHint("write <<: *name"))
	}
	for _, pair := range from.Pairs {
		if keys[pair.Key.Text] == nil {
			keys[pair.Key.Text] = pair.Key
			n.Pairs = append(n.Pairs, pair)
			if c.tree.origin[pair.Key] == nil {
				c.tree.origin[pair.Key] = c.tree.written(from)
			}
		}
	}
}
