package plan

import (
	"strings"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// A template is an id with expressions in it: texts[0] $(holes[0]) texts[1] and so on.
type template struct {
	texts []string
	holes []*expression
	seen  outcomes
}

func (r *reader) template(s site) *template {
	if t, ok := r.templates[s.node]; ok {
		return t
	}
	t, text := &template{}, s.node.Text
	r.templates[s.node] = nil
	for from := 0; ; {
		i := strings.Index(text[from:], "$(")
		if i < 0 {
			t.texts = append(t.texts, text[from:])
			r.templates[s.node] = t
			return t
		}
		start := from + i + len("$(")
		end := closingParenthesis(text, start)
		if end < 0 {
			r.add(site{file: s.file}, expressionSyntax.At(s.within(diagnostics.Span{Start: from + i, End: len(text)}), "$( is not closed"))
			return nil
		}
		hole := r.parse(s, start, end)
		if hole.Expr == nil {
			return nil
		}
		t.texts, t.holes, from = append(t.texts, text[from:from+i]), append(t.holes, hole), end+1
	}
}

// closingParenthesis returns the offset of the parenthesis that closes one just before start, or -1.
func closingParenthesis(text string, start int) int {
	depth := 1
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// expand returns a scalar with each $(expression) replaced by its value.
func (r *reader) expand(s site) (string, bool) {
	if !r.expect(s.is(syntax.Scalar)) {
		return "", false
	}
	if !strings.Contains(s.node.Text, "$(") {
		return s.node.Text, true
	}
	t := r.template(s)
	if !r.expect(t != nil) {
		return "", false
	}
	var id strings.Builder
	for i, hole := range t.holes {
		value, ok := r.value(s, hole, hole.Expr)
		if !ok {
			return "", false
		}
		if _, ok := value.Uint64(); !ok {
			r.add(s, outOfRange.At(hole.span(s, hole.Span), "the value is %s, and cannot be negative", value))
			return "", false
		}
		id.WriteString(t.texts[i] + value.String())
	}
	id.WriteString(t.texts[len(t.holes)])
	t.seen.record(id.String(), s.scope)
	return id.String(), true
}
