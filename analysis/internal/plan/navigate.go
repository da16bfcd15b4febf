package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A namespace is a kind of thing that has a name.
type namespace uint8

const (
	valueName namespace = iota
	operationName
	providerName
	capabilityName
	attributeName
	componentName
	variableName
)

// A mention is one occurrence of a name. Text in a repeated block has one for each copy.
type mention struct {
	namespace    namespace
	id           string
	file         *file
	span         diagnostics.Span
	isDefinition bool
}

func attributeID(operationID, name string) string { return operationID + " " + name }

func (r *reader) note(in namespace, id string, at site, isDefinition bool) {
	if id != "" {
		r.mentions = append(r.mentions, mention{in, id, at.file, at.node.Span, isDefinition})
	}
}

// define reads an id where it is introduced.
func (r *reader) define(in namespace, s site) string {
	id := r.id(s)
	r.note(in, id, s, true)
	return id
}

// use reads an id that refers to something.
func (r *reader) use(in namespace, s site) string {
	id := r.id(s)
	r.note(in, id, s, false)
	return id
}

// mentionsAt returns the mentions of the narrowest name at an offset of the document: a var, rather than the id around it.
func (e *evaluation) mentionsAt(offset int) (found []mention) {
	width := func(m mention) int { return m.span.End - m.span.Start }
	for _, m := range e.mentions {
		switch {
		case m.file != e.root || !m.span.Contains(offset):
		case found == nil || width(m) < width(found[0]):
			found = []mention{m}
		case m.span == found[0].span:
			found = append(found, m)
		}
	}
	return found
}

// places returns the definitions, or else the uses, of the names at an offset.
func (d *planDocument) places(offset int, definitions bool) (places []result.Location) {
	e := d.evaluated.Load()
	if e == nil {
		return nil
	}
	names, seen := map[mention]bool{}, map[result.Location]bool{}
	for _, m := range e.mentionsAt(offset) {
		names[mention{namespace: m.namespace, id: m.id}] = true
	}
	for _, m := range e.mentions {
		place := result.Location{Path: m.file.path, Span: m.span}
		if m.isDefinition == definitions && names[mention{namespace: m.namespace, id: m.id}] && !seen[place] {
			seen[place], places = true, append(places, place)
		}
	}
	return places
}

func (d *planDocument) Definition(offset int) []result.Location { return d.places(offset, true) }

func (d *planDocument) References(offset int) []result.Location { return d.places(offset, false) }

func itemsOf(node *syntax.Node) []*syntax.Node {
	if node == nil {
		return nil
	}
	return node.Items
}

func pairsOf(node *syntax.Node) []syntax.Pair {
	if node == nil {
		return nil
	}
	return node.Pairs
}

func textOf(node *syntax.Node) string {
	if node == nil {
		return ""
	}
	return node.Text
}

func (d *planDocument) Links() (links []result.Link) {
	for _, item := range itemsOf(d.catalog(d.root()).node.Get("include")) {
		if path, ok := includedPath(d.file, item.Text); ok {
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
				Name: id.Text, Detail: textOf(item.Get("operation_id")), Span: item.Span, NameSpan: id.Span, Children: outlineItems(item.Get("nodes")),
			})
		}
	}
	return symbols
}

// encloses is false for the parts of an alias, which lie where its anchor is.
func encloses(outer, inner diagnostics.Span) bool {
	return outer.Contains(inner.Start) && outer.Contains(inner.End)
}
