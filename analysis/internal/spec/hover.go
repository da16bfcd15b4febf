package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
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

	// A value that the trace knows, or a column.
	word := s.wordAt(offset)
	for _, choice := range s.values(at) {
		span := s.tree.Part(node, choice.Value)
		if takesColumns(at.key) {
			span = word
		}
		names := choice.Value == s.text(span) || takesColumns(at.key) && strings.TrimSuffix(choice.Value, "_ns") == s.text(span)
		if choice.Doc != "" && span.Contains(offset) && (choice.Value == node.Text || names && (takesColumns(at.key) || slices.Contains(schema.SplitList(node.Text), choice.Value))) {
			return &result.Hover{Span: span, Markdown: human.Code(choice.Value) + ": " + human.Markdown(choice.Doc)}
		}
	}
	if field, ok := at.root.At(path); ok && field.Doc != "" {
		return &result.Hover{Span: node.Span, Markdown: field.Doc}
	}
	return nil
}
