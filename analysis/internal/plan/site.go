package plan

import (
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// A site is a value of a file, as one copy of a repeated block sees it. A *site is the resolve.Origin of what is read there.
type site struct {
	file  *file
	key   *syntax.Node // Nil for an item. If the value is absent, the nearest thing to point at.
	node  *syntax.Node // Nil if the value is absent.
	scope *scope
}

func (s site) absent() bool { return s.node == nil }

func (s site) is(kind syntax.Kind) bool { return s.node != nil && s.node.Kind == kind }

func (s site) get(key string) site {
	if pair, ok := s.node.Pair(key); ok {
		return s.entry(pair)
	}
	return site{s.file, s.head(), nil, s.scope}
}

func (s site) entry(pair syntax.Pair) site { return site{s.file, pair.Key, pair.Value, s.scope} }

func (s site) item(i int) site { return site{s.file, nil, s.node.Items[i], s.scope} }

// unlessNull returns the site of a nullable field, for which null is the same as absent.
func (s site) unlessNull() site {
	if s.is(syntax.Null) {
		s.node = nil
	}
	return s
}

// name returns the site of the key itself.
func (s site) name() site { return site{s.file, nil, s.key, s.scope} }

// origin returns the site as the origin of a part of the resolver's input.
func (s site) origin() resolve.Origin { return &s }

// head returns the small node that stands for the whole value: its key, or else its id or its first value.
func (s site) head() *syntax.Node {
	switch {
	case s.key != nil || s.node == nil:
		return s.key
	case s.node.Get("id") != nil:
		return s.node.Get("id")
	case len(s.node.Pairs) > 0 && s.node.Pairs[0].Value.Kind == syntax.Scalar:
		return s.node.Pairs[0].Value
	case len(s.node.Pairs) > 0:
		return s.node.Pairs[0].Key
	}
	return s.node
}

// span returns what to underline for a fault in the value: all of it, unless that takes several lines.
func (s site) span() diagnostics.Span {
	if s.is(syntax.Scalar) {
		return s.node.Span
	}
	if s.node != nil {
		if written := s.file.tree.Text[s.node.Span.Start:s.node.Span.End]; written != "" && len(written) < 200 && !strings.Contains(written, "\n") {
			return s.node.Span
		}
	}
	return s.headSpan()
}

func (s site) headSpan() diagnostics.Span {
	if head := s.head(); head != nil {
		return head.Span
	}
	return diagnostics.Span{}
}

// within returns the place in the file of a part of a scalar's value.
func (s site) within(part diagnostics.Span) diagnostics.Span {
	span := s.node.Span
	if i := strings.Index(s.file.tree.Text[span.Start:span.End], s.node.Text); i >= 0 && part.End > part.Start {
		return diagnostics.Span{Start: span.Start + i + part.Start, End: span.Start + i + part.End}
	}
	if part.End == part.Start {
		return span
	}
	return s.file.tree.Part(s.node, s.node.Text[part.Start:part.End])
}

// sound reports whether nothing is wrong with the text of the value, at any depth.
func (s site) sound() bool {
	return s.node == nil || s.node.Intact() && !s.file.flawed(s.node.Span) && (s.key == nil || !s.file.flawed(s.key.Span))
}

// A mergedDevice is the origin of the device, whose keys may come from several files.
type mergedDevice struct {
	keys    map[string]site
	catalog site
}

func (m *mergedDevice) get(key string) site {
	if s, ok := m.keys[key]; ok {
		return s
	}
	return m.catalog.get("device").get(key)
}

// locate follows a place of the resolver's as far as the text goes. Short forms leave out steps, so one that is not there is skipped.
func locate(place resolve.Place) (site, diagnostics.Span) {
	var s site
	path := place.Path
	switch origin := place.Origin.(type) {
	case *site:
		s = *origin
	case *mergedDevice:
		s, path = origin.get(path[0].(string)), path[1:]
	}
	whole := len(place.Path) > 0
	for _, step := range path {
		whole = false
		if key, ok := step.(string); ok && s.node.Get(key) != nil {
			s, whole = s.get(key), true
		} else if i, ok := step.(int); ok && s.node != nil && 0 <= i && i < len(s.node.Items) {
			s, whole = s.item(i), true
		}
	}
	if place.Key || !whole {
		return s, s.headSpan()
	}
	return s, s.span()
}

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
