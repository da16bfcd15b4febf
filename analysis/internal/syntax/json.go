package syntax

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/diagnostics"
)

// ParseJSON reads one strict JSON value. After an error the tree has what came before it, marked Damaged.
func ParseJSON(text string) *Tree { return ParseJSONAt(text, between(0, len(text))) }

// ParseJSONAt is [ParseJSON] for one span of text, such as a line of JSONL. The tree's spans are offsets into all of text.
func ParseJSONAt(text string, span diagnostics.Span) *Tree {
	t := &Tree{Text: text, json: true}
	if span.End-span.Start > MaxJSONSize {
		return t.refuse(span, newError(TooLarge, between(span.Start, span.Start), "the JSON is larger than %d MiB", MaxJSONSize>>20))
	}
	decoder := decoders.Get().(*jsontext.Decoder)
	defer func() {
		decoder.Reset(strings.NewReader("")) // Lets go of the text.
		decoders.Put(decoder)
	}()
	decoder.Reset(strings.NewReader(slice(text, span)), jsontext.AllowDuplicateNames(true))

	p := jsonParser{tree: t, decoder: decoder, text: text[:span.End], base: span.Start, end: span.Start}
	if t.Root = p.value(0); t.Root == nil {
		t.Root = &Node{Kind: Broken, Span: span}
	}
	if rest := span.End - len(strings.TrimLeft(p.text[p.end:], " \t\r\n")); !p.failed && rest < span.End {
		t.report(newError(Malformed, charAt(p.text, rest), "more text follows the JSON value"))
	}
	t.sortErrors()
	return t
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

type jsonParser struct {
	tree    *Tree
	decoder *jsontext.Decoder
	text    string // Up to the end of the span.
	base    int    // The start of the span.
	end     int    // The end of the last token.
	failed  bool

	count int
	slab  []Node  // Nodes are allocated in batches.
	stack []*Node // The children of the open collections.
}

// token reads one token, and returns its kind and start. The kind is 0 after an error.
func (p *jsonParser) token() (kind byte, start int) {
	if _, err := p.decoder.ReadToken(); err != nil {
		p.fail(p.explain(err))
		return 0, p.end
	}
	start = p.end
	for c := p.text[start]; isSpace(c) || c == ',' || c == ':'; c = p.text[start] {
		start++
	}
	p.end = p.base + int(p.decoder.InputOffset())
	return p.text[start], start
}

func (p *jsonParser) fail(err Error) {
	p.failed = true
	p.tree.report(err)
}

func (p *jsonParser) explain(err error) Error {
	var syntactic *jsontext.SyntacticError
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || !errors.As(err, &syntactic) {
		end := trimEnd(p.text, p.base, len(p.text))
		return newError(Truncated, between(end, end), "the JSON ends too early").withHint("the file may be cut off, or still being written")
	}
	return newError(Malformed, charAt(p.text, min(p.base+int(syntactic.ByteOffset), len(p.text))), "invalid JSON: %v", syntactic.Err)
}

// value returns the next value, or nil at the end of a collection or where no value could be read.
func (p *jsonParser) value(depth int) *Node {
	kind, start := p.token()
	if kind == 0 || kind == ']' || kind == '}' {
		return nil
	}
	if p.count++; depth > maxJSONDepth || p.count > maxJSONValues {
		p.fail(newError(TooLarge, between(start, p.end), "the JSON is nested more than %d deep, or has more than %d values", maxJSONDepth, maxJSONValues))
		return nil
	}
	if len(p.slab) == 0 {
		p.slab = make([]Node, min((len(p.text)-start)/10+1, 1024))
	}
	n := &p.slab[0]
	p.slab = p.slab[1:]
	*n = Node{Kind: Scalar, Span: between(start, p.end), Text: p.text[start:p.end], inFlow: true}

	switch kind {
	case 'n':
		n.Kind, n.Text = Null, ""
	case '"':
		if n.Quoted = true; strings.IndexByte(n.Text, '\\') < 0 {
			n.Text = n.Text[1 : len(n.Text)-1]
		} else {
			unquoted, _ := jsontext.AppendUnquote(nil, n.Text) // The decoder has checked it.
			n.Text = string(unquoted)
		}
	case '[', '{':
		first := len(p.stack)
		for !p.failed {
			child := p.value(depth + 1)
			if child == nil {
				break
			}
			p.stack = append(p.stack, child)
		}
		n.Text, n.Flow, n.Damaged, n.Span.End = "", true, p.failed, p.end
		if kind == '[' {
			n.Kind, n.Items = Sequence, slices.Clone(p.stack[first:])
		} else {
			p.pairs(n, p.stack[first:])
		}
		p.stack = p.stack[:first]
	}
	return n
}

// pairs makes n the mapping of children, in which keys and values alternate.
func (p *jsonParser) pairs(n *Node, children []*Node) {
	if len(children)%2 == 1 {
		children = append(children, &Node{Kind: Broken, Span: between(p.end, p.end)})
	}
	n.Kind, n.Pairs = Mapping, make([]Pair, 0, len(children)/2)
	var index map[string]*Node // Searching a few keys is quicker than hashing them.
	if len(children) > 64 {
		index = make(map[string]*Node, len(children)/2)
	}
	for i := 0; i < len(children); i += 2 {
		pair := Pair{children[i], children[i+1]}
		first := index[pair.Key.Text]
		if index == nil {
			earlier, _ := n.Pair(pair.Key.Text)
			first = earlier.Key
		}
		if first != nil {
			p.tree.reportDuplicate(n, pair, first)
			continue
		}
		if n.Pairs = append(n.Pairs, pair); index != nil {
			index[pair.Key.Text] = pair.Key
		}
	}
}
