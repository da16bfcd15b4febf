package spec

import (
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

// Hover shows a query's table on its name, what a trace holds on its name, and the meaning of a key or value.
func (s *spec) Hover(offset int) *result.Hover {
	if t, node := s.traceAt(offset); s.known.trace(t) != nil {
		return &result.Hover{Span: node.Span, Markdown: describeTrace(s.known.trace(t))}
	}
	node, path, isKey := s.tree.Find(offset)
	at := s.scopeAt(path)
	if at.query != nil && node == at.query.Key {
		a, _ := s.known.answer(at.query.name)
		if text := describeAnswer(a.Answer); text != "" {
			return &result.Hover{Span: node.Span, Markdown: text}
		}
		return nil
	}
	if hover := schema.Hover(s.tree, offset, at.root); hover != nil || node == nil || isKey {
		return hover
	}

	if hover := s.hoverValue(at, node, offset); hover != nil {
		return hover
	}
	if field, ok := at.root.At(path); ok && field.Doc != "" {
		return &result.Hover{Span: node.Span, Markdown: field.Doc}
	}
	return nil
}

// hoverValue explains a column in a clause, or a value that the trace knows.
func (s *spec) hoverValue(at scope, node *syntax.Node, offset int) *result.Hover {
	value, span := node.Text, node.Span
	if takesColumns(at.key) {
		span = s.wordAt(offset)
		value = strings.TrimSuffix(s.text(span), "_ns")
	}
	for _, choice := range s.values(at) {
		if choice.Value == value && choice.Doc != "" {
			return &result.Hover{Span: span, Markdown: human.Code(value) + ": " + human.Markdown(choice.Doc)}
		}
	}
	return nil
}
