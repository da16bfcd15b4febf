package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

func (d *planDocument) Links() (links []result.Link) {
	for _, item := range itemsOf(d.catalog(d.root()).node.Get("include")) {
		if path, ok := includedPath(d.file, item.Text, d.builtins()); ok {
			links = append(links, result.Link{Span: item.Span, Path: path})
		}
	}
	return links
}

func (d *planDocument) Symbols() (symbols []result.Symbol) {
	for _, pair := range d.tree.Root.Pairs {
		if len(pair.Value.Pairs) > 0 && pair.Key.Text != "" {
			symbols = append(symbols, outline(pair, 2))
		}
	}
	return symbols
}

// outline lists a mapping's keys to some depth, and the blocks and nodes among them.
func outline(pair syntax.Pair, depth int) result.Symbol {
	symbol := result.Symbol{Name: pair.Key.Text, Span: pair.Span(), NameSpan: pair.Key.Span}
	if pair.Key.Text == "blocks" {
		symbol.Children = outlineItems(pair.Value)
	}
	// The keys of one operation or estimator are too fine for an outline.
	if slices.Contains([]string{"operations", "providers", "estimators"}, pair.Key.Text) {
		depth = 1
	}
	for _, inner := range pair.Value.Pairs {
		if depth > 0 && inner.Key.Text != "" && encloses(symbol.Span, inner.Key.Span) {
			symbol.Children = append(symbol.Children, outline(inner, depth-1))
		}
	}
	return symbol
}

func outlineItems(list *syntax.Node) (symbols []result.Symbol) {
	for _, item := range itemsOf(list) {
		if id := item.Get("id"); textOf(id) != "" && encloses(item.Span, id.Span) {
			symbols = append(symbols, result.Symbol{
				Name: id.Text, Detail: textOf(item.Get("operation_id")), Span: item.Span, NameSpan: id.Span,
				Children: append(outlineItems(item.Get("nodes")), outlineItems(item.Get("blocks"))...),
			})
		}
	}
	return symbols
}

// encloses is false for the parts of an alias, which lie where its anchor is.
func encloses(outer, inner diagnostics.Span) bool {
	return outer.Contains(inner.Start) && outer.Contains(inner.End)
}
