package plan

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// Inside brackets or braces, YAML cuts align(x, 16) in two at the comma. That is one mistake, whatever the pieces look like.

// findCuts notes the expressions under a node that commas have cut.
func (f *file) findCuts(node *syntax.Node) {
	children := node.Items
	for _, pair := range node.Pairs {
		children = append(slices.Clip(children), pair.Key, pair.Value)
	}
	for _, child := range children {
		if child.Kind != syntax.Scalar {
			f.findCuts(child)
		} else if node.Flow && !child.Quoted && strings.Count(child.Text, "(") > strings.Count(child.Text, ")") && !f.isCut(child.Span) {
			if end := expressionEnd(f.tree.Text, child.Span.Start); end > child.Span.End && len(f.cuts) < maxFixed {
				f.cuts = append(f.cuts, diagnostics.Span{Start: child.Span.Start, End: end})
			}
		}
	}
}

// expressionEnd returns where a plain scalar would end if commas in parentheses were a part of it, or 0 if those never close.
func expressionEnd(text string, start int) int {
	depth := 0
	for i := start; i < min(len(text), start+expr.MaxLength); i++ {
		c, rest := text[i], text[i:]
		ends := strings.IndexByte(`[]{}"'`, c) >= 0 || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, " #")
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && (ends || c == ','):
			return start + len(strings.TrimSpace(text[start:i]))
		case ends:
			return 0
		}
	}
	return 0
}

// isCut reports whether a span starts in an expression that is cut.
func (f *file) isCut(span diagnostics.Span) bool {
	return slices.ContainsFunc(f.cuts, func(cut diagnostics.Span) bool { return cut.Contains(span.Start) })
}

func (f *file) cutDiagnostic(cut diagnostics.Span) diagnostics.Diagnostic {
	whole := strings.Join(strings.Fields(f.tree.Text[cut.Start:cut.End]), " ")
	return expressionSyntax.At(cut, "inside brackets or braces, an expression with a comma needs quotes").
		WithFix("Add quotes", diagnostics.Edit{Span: cut, Text: strconv.Quote(whole)})
}
