package syntax

import (
	"slices"
	"strings"
)

// A Head is the start of a JSON file, parsed to tell what kind of file it is.
type Head struct {
	*Tree
	malformed bool
}

// ParseHead reads the start of a JSON file.
func ParseHead(text string) Head {
	tree := ParseJSON(text)
	return Head{tree, slices.ContainsFunc(tree.Errors, func(err Error) bool { return err.Kind == Malformed })}
}

// CountKeys returns how many of the keys an object has. A syntax error hides from the tree all that follows it,
// so then it counts those that the text has anywhere: a mistake must not make a file one that nobody checks.
func (h Head) CountKeys(object *Node, keys ...string) (n int) {
	for _, key := range keys {
		if object.Get(key) != nil || h.malformed && strings.Contains(h.Text, `"`+key+`"`) {
			n++
		}
	}
	return n
}

// First returns the first item of a sequence, or nil.
func (n *Node) First() *Node {
	if n == nil || len(n.Items) == 0 {
		return nil
	}
	return n.Items[0]
}
