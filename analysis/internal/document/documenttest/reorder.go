package documenttest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
)

// KeyOrders yields a JSON value under a name for each of several orders of its keys, as other tools may rewrite it.
// Each key of an outermost object comes first in one of them.
func KeyOrders(text string) iter.Seq2[string, string] {
	root := syntax.ParseJSON(text).Root
	orders := map[string]func(a, b syntax.Pair) int{
		"sorted":   func(a, b syntax.Pair) int { return cmp.Compare(a.Key.Text, b.Key.Text) },
		"reversed": func(a, b syntax.Pair) int { return b.Key.Span.Start - a.Key.Span.Start },
	}
	for _, first := range root.Pairs {
		rank := func(p syntax.Pair) int { return (p.Key.Span.Start - first.Key.Span.Start + len(text)) % len(text) }
		orders[first.Key.Text+" first"] = func(a, b syntax.Pair) int { return rank(a) - rank(b) }
	}
	return func(yield func(string, string) bool) {
		for name, order := range orders {
			if !yield(name, reorder(text, root, order)) {
				return
			}
		}
	}
}

func reorder(text string, node *syntax.Node, order func(a, b syntax.Pair) int) string {
	var parts []string
	switch node.Kind {
	case syntax.Mapping:
		for _, pair := range slices.SortedFunc(slices.Values(node.Pairs), order) {
			parts = append(parts, reorder(text, pair.Key, order)+": "+reorder(text, pair.Value, order))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case syntax.Sequence:
		for _, item := range node.Items {
			parts = append(parts, reorder(text, item, order))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return text[node.Span.Start:node.Span.End]
}
