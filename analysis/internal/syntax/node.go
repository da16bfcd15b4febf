// Package syntax reads YAML and JSON into one tree with byte spans, tolerates broken text,
// and makes edits that keep comments and layout.
package syntax

import "veloq-lsp/diagnostics"

// Kind is the shape of a node.
type Kind uint8

// The kinds of node.
const (
	Null     Kind = iota // No value, or an explicit null.
	Scalar               // A string, number or boolean.
	Sequence             // Has Items.
	Mapping              // Has Pairs.
	Broken               // Text that could not be read. It is reported already: say no more of it.
)

// A Node is a value of a document. Aliases and merge keys are expanded, so nodes may be shared.
type Node struct {
	Span diagnostics.Span // Without an anchor or a tag. That of an alias is the alias's own.

	// Text is a scalar's value. A number or boolean keeps its spelling, so that 1.10 and 1e-6 stay exact.
	Text  string
	Items []*Node
	Pairs []Pair // In the order written, then the merged ones; of a repeated key, only the first.

	Kind   Kind
	Quoted bool // The scalar is certainly a string.
	Flow   bool // The collection is written in brackets or braces.
	// Damaged marks a collection that lost text to a syntax error, at any depth.
	// What it seems to lack may be in that text.
	Damaged bool

	inFlow bool // It stands inside brackets or braces.
}

// A Pair is one entry of a mapping. Neither half is nil.
type Pair struct{ Key, Value *Node }

// Pair returns the entry with the given key. A nil node has no entries.
func (n *Node) Pair(key string) (Pair, bool) {
	if n != nil {
		for _, pair := range n.Pairs {
			if pair.Key.Text == key {
				return pair, true
			}
		}
	}
	return Pair{}, false
}

// Get returns the value of a key, or nil. Calls may be chained.
func (n *Node) Get(key string) *Node {
	pair, _ := n.Pair(key)
	return pair.Value
}

// Intact reports whether all of the node's text was read. A nil node is intact.
func (n *Node) Intact() bool { return n == nil || n.Kind != Broken && !n.Damaged }

// Span returns the span of a whole entry, from its key to the end of its value.
func (p Pair) Span() diagnostics.Span {
	return between(p.Key.Span.Start, max(p.Key.Span.End, p.Value.Span.End))
}

// A Tree is a parsed text. It is immutable.
type Tree struct {
	Text   string
	Root   *Node   // Never nil: Null for an empty text, Broken for one of which nothing could be read.
	Errors []Error // In the order of the text.

	json bool
	// origin maps an alias to the node that it repeats, and a merged key to the mapping that it is written in.
	origin map[*Node]*Node
}

// A Step leads from a collection to one of its values.
type Step struct {
	Key   string
	Index int // Of a sequence's item; -1 for a mapping's key.
}

// At returns the node at the end of a path, or nil.
func (n *Node) At(path []Step) *Node {
	for _, step := range path {
		switch {
		case step.Index < 0:
			n = n.Get(step.Key)
		case n != nil && step.Index < len(n.Items):
			n = n.Items[step.Index]
		default:
			return nil
		}
	}
	return n
}

// Find returns the key or the scalar that touches offset, and the path to its value. The node is nil if there is none.
func (t *Tree) Find(offset int) (node *Node, path []Step, isKey bool) {
descend:
	for node = t.Root; node.Kind != Scalar; {
		for _, pair := range node.Pairs {
			if pair.Span().Contains(offset) {
				node, path = pair.Value, append(path, Step{Key: pair.Key.Text, Index: -1})
				if pair.Key.Span.Contains(offset) {
					return pair.Key, path, true
				}
				continue descend
			}
		}
		for i, item := range node.Items {
			if item.Span.Contains(offset) {
				node, path = item, append(path, Step{Index: i})
				continue descend
			}
		}
		return nil, nil, false
	}
	if !node.Span.Contains(offset) {
		return nil, nil, false
	}
	return node, path, false
}
