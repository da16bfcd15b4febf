package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Symbols lists the top-level keys, and below them the traces, classes and queries.
func (s *spec) Symbols() []result.Symbol {
	symbol := func(pair syntax.Pair) result.Symbol {
		return result.Symbol{Name: cmp.Or(strings.TrimSpace(pair.Key.Text), `""`), Span: pair.Span(), NameSpan: pair.Key.Span}
	}
	var symbols []result.Symbol
	for _, section := range s.tree.Root.Pairs {
		parent := symbol(section)
		for _, pair := range section.Value.Pairs {
			child := symbol(pair)
			if child.Detail = pair.Value.Text; pair.Value.Get(keyVerb) != nil {
				child.Detail = pair.Value.Get(keyVerb).Text
			}
			if parent.Span.Contains(child.Span.Start) {
				parent.Children = append(parent.Children, child)
			}
		}
		symbols = append(symbols, parent)
	}
	return symbols
}

// Links leads from a trace's path to its file or folder. A path that expands links only if it came to one file.
func (s *spec) Links() []result.Link {
	var links []result.Link
	for _, t := range s.traces {
		for _, node := range t.paths {
			path := filepath.FromSlash(node.Text)
			switch trace := s.known.trace(t); {
			case trace != nil && len(t.paths) == 1 && len(trace.Files()) == 1:
				path = trace.Files()[0]
			case strings.ContainsAny(node.Text, "*?$~"), strings.Contains(node.Text, "://"), strings.HasPrefix(node.Text, "//"), strings.HasPrefix(node.Text, `\\`):
				continue
			case !filepath.IsAbs(path):
				path = filepath.Join(filepath.Dir(s.path), path)
			}
			links = append(links, result.Link{Span: node.Span, Path: path})
		}
	}
	return links
}

// traceUses returns the values that name a trace, in the order of the text.
func (s *spec) traceUses() []*syntax.Node {
	mappings := []*syntax.Node{s.top[defaultsField.Name].Value}
	for _, q := range s.queries {
		mappings = append(mappings, q.Value)
	}
	var uses []*syntax.Node
	for _, mapping := range mappings {
		for _, key := range []string{keyTrace, keyBaseline} {
			if value := mapping.Get(key); value != nil && value.Kind == syntax.Scalar {
				uses = append(uses, value)
			}
		}
	}
	slices.SortFunc(uses, func(a, b *syntax.Node) int { return a.Span.Start - b.Span.Start })
	return slices.Compact(uses) // A merge key repeats nodes.
}

// traceAt returns the trace whose name is at offset, and that name's node; or nil for both.
func (s *spec) traceAt(offset int) (*traceDecl, *syntax.Node) {
	for _, t := range s.traces {
		if t.Key.Span.Contains(offset) {
			return t, t.Key
		}
	}
	for _, use := range s.traceUses() {
		if t := s.trace(use.Text); t != nil && use.Span.Contains(offset) {
			return t, use
		}
	}
	return nil, nil
}

func (s *spec) Definition(offset int) []result.Location {
	if t, _ := s.traceAt(offset); t != nil {
		return []result.Location{{Path: s.path, Span: t.Key.Span}}
	}
	return nil
}

func (s *spec) References(offset int) []result.Location {
	t, _ := s.traceAt(offset)
	var places []result.Location
	for _, use := range s.traceUses() {
		if t != nil && use.Text == t.name {
			places = append(places, result.Location{Path: s.path, Span: use.Span})
		}
	}
	return places
}

func (s *spec) NameAt(offset int) (diagnostics.Span, bool) {
	t, node := s.traceAt(offset)
	if t == nil {
		return diagnostics.Span{}, false
	}
	if i := strings.Index(s.text(node.Span), t.name); i >= 0 { // Without its quotes.
		return diagnostics.Span{Start: node.Span.Start + i, End: node.Span.Start + i + len(t.name)}, true
	}
	return node.Span, true
}

func (s *spec) Rename(offset int, name string) ([]diagnostics.Edit, error) {
	t, _ := s.traceAt(offset)
	switch other := s.trace(name); {
	case t == nil:
		return nil, errors.New("only the name of a trace can be renamed")
	case strings.TrimSpace(name) == "":
		return nil, errors.New("a trace needs a name")
	case other != nil && other != t:
		return nil, fmt.Errorf("there is a trace named %q already", name)
	case !s.tree.Root.Intact():
		return nil, errors.New("mend the syntax errors first: text that cannot be read may use this name")
	}
	edits := s.tree.Rename(t.Key, name)
	for _, use := range s.traceUses() {
		if use.Text == t.name {
			edits = append(edits, s.tree.Replace(use, name)...)
		}
	}
	return edits, nil
}
