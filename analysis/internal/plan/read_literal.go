package plan

import (
	"regexp"
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

// literal reads an attribute's value as the kind wanted. One that is plainly of another kind keeps its own, for the resolver to report.
func (r *reader) literal(s site, want resolve.ValueKind) (literal resolve.Literal) {
	if r.part(s, func() {
		kind := writtenKind(s, want)
		if s.is(syntax.Mapping) && s.get("numerator").absent() {
			name, data := r.variant(s, "")
			s, kind = data, resolve.ValueKind(name)
		}
		literal.Value = r.valueOfKind(s, kind)
	}) {
		return resolve.Literal{}
	}
	return literal
}

func writtenKind(s site, want resolve.ValueKind) resolve.ValueKind {
	text := s.node.Text
	isNumber := !s.node.Quoted && decimal.MatchString(text)
	switch {
	case s.is(syntax.Sequence):
		return resolve.IntegersKind
	case s.is(syntax.Mapping):
		return resolve.RationalKind
	case want == resolve.TextKind:
		return want
	case isTruth(s, want):
		return resolve.BoolKind
	case s.node.Quoted && isProse(s):
		return resolve.TextKind
	case isNumber && strings.ContainsAny(text, ".eE"):
		return resolve.RationalKind
	case isNumber && (want == resolve.BoolKind || want == resolve.UnsignedKind && text[0] == '-'), want == resolve.IntegersKind:
		return resolve.IntegerKind
	}
	return want
}

// isTruth reports whether a scalar is true or false in any letter case or, where a truth is wanted, a word such as yes that no var is called.
func isTruth(s site, want resolve.ValueKind) bool {
	_, err := flag("", "").Decode(s.node)
	_, isName := s.scope.lookup(s.node.Text)
	return err == nil && !isName && (want == resolve.BoolKind || strings.EqualFold(s.node.Text, "true") || strings.EqualFold(s.node.Text, "false"))
}

// isProse reports whether a scalar is words, and neither a number nor a name that is known.
func isProse(s site) bool {
	_, isVar := s.scope.vars[s.node.Text]
	return words.MatchString(s.node.Text) && !isVar && !s.scope.isIndex(s.node.Text) && !s.scope.partial
}

var words = regexp.MustCompile(`^(\pL[\pL\d_ ]*)?$`)

func (r *reader) valueOfKind(s site, kind resolve.ValueKind) any {
	switch kind {
	case resolve.BoolKind:
		if isTruth(s, kind) {
			return r.flag(s)
		}
		value, _ := r.evaluate(s)
		return value.IsTrue()
	case resolve.IntegerKind:
		return r.signed(s)
	case resolve.UnsignedKind:
		return r.unsigned(s)
	case resolve.RationalKind:
		return r.rational(s)
	case resolve.TextKind:
		return r.text(s)
	case resolve.IntegersKind:
		return each(r, s, r.signed)
	}
	r.faults++
	return nil
}
