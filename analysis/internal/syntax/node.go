// Package syntax reads YAML and JSON into one tree with byte spans, tolerates broken text,
// and makes edits that keep comments and layout.
package syntax

import "veloq-lsp/diagnostics"

// Kind is the shape of a node.
type Kind int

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
	Kind Kind
	Span diagnostics.Span

	// Text is a scalar's value. A number or boolean keeps its spelling, so that 1.10 and 1e-6 stay exact.
	Text   string
	Quoted bool // The scalar is certainly a string.

	Items []*Node
	Pairs []Pair // In the order written; of a repeated key, only the first.
	Flow  bool   // The collection is written in brackets or braces.

	// Damaged marks a collection that lost text to a syntax error, at any depth.
	// What it seems to lack may be in that text.
	Damaged bool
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
