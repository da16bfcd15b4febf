package plan

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// An expression is one that stands in a scalar, from offset on.
type expression struct {
	*expr.Expr // Nil if it cannot be read.
	offset     int
	seen       outcomes
}

// outcomes are the first and the last value of something that is worked out for each copy of a block.
type outcomes struct {
	first, last           string
	firstScope, lastScope *scope
}

func (o *outcomes) record(value string, s *scope) {
	if o.firstScope == nil {
		o.first, o.firstScope = value, s
	}
	o.last, o.lastScope = value, s
}

func (e *expression) span(s site, part diagnostics.Span) diagnostics.Span {
	return s.within(diagnostics.Span{Start: e.offset + part.Start, End: e.offset + part.End})
}

// parse reads a part of a scalar. A fault is reported once, however often its block is repeated.
func (r *reader) parse(s site, start, end int) *expression {
	e := &expression{offset: start}
	var err *expr.Error
	if e.Expr, err = expr.Parse(s.node.Text[start:end]); err != nil {
		code := expressionSyntax
		if err.Fault == expr.Range {
			code = outOfRange
		}
		r.add(site{file: s.file}, code.At(e.span(s, err.Span), "%s", err.Message))
		return e
	}
	for _, name := range e.Names() {
		r.mentions = append(r.mentions, mention{variableName, variableID(s, name.Name()), s.file, e.span(s, name.Span), false})
	}
	return e
}

// expression returns the expression that is all of a scalar, or nil.
func (r *reader) expression(s site) *expression {
	if !r.expect(s.is(syntax.Scalar)) {
		return nil
	}
	e := r.expressions[s.node]
	if e == nil {
		e = r.parse(s, 0, len(s.node.Text))
		r.expressions[s.node] = e
	}
	if !r.expect(e.Expr != nil) {
		return nil
	}
	return e
}

// checkNames reports each name of an expression that is neither in the site's scope nor among others.
func (r *reader) checkNames(s site, e *expression, others []string) (ok bool) {
	before := r.faults
	for _, use := range e.Names() {
		name := use.Name()
		if _, known := s.scope.lookup(name); known || slices.Contains(others, name) {
			continue
		}
		if _, broken := s.scope.vars[name]; !r.expect(!broken && !s.scope.partial) {
			continue
		}
		span := e.span(s, use.Span)
		d := unknownName.At(span, "unknown name %s", name)
		switch {
		case s.file.tree.Root.Get("vars").Get(name) != nil:
			d = d.WithHint("a var can use only those before it")
		case textOf(s.key) == kvTypeVar:
			d = d.WithHint("a KV cache is kept as %s", strings.Join(kvTypes, ", "))
		case len(r.findings) < maxFixed:
			if meant, ok := spelling.Nearest(name, append(s.scope.names(), others...)); ok && s.file.tree.Text[span.Start:span.End] == name {
				d = d.WithHint("did you mean %s?", meant).WithFix("Change to "+meant, diagnostics.Edit{Span: span, Text: meant})
			}
		}
		r.add(s, d)
	}
	return r.faults == before
}

// value returns the number that one part of an expression comes to, in the site's scope.
func (r *reader) value(s site, e *expression, part *expr.Expr) (expr.Int, bool) {
	value, ok := r.anyValue(s, e, part)
	return value, ok && r.isNumber(s, value)
}

// isNumber reports whether a value is a number, and fails if it is an element type.
func (r *reader) isNumber(s site, value expr.Int) bool {
	if value.TypeName() != "" {
		r.fail(outOfRange, s, "%s is an element type, and not a number", value)
	}
	return value.TypeName() == ""
}

func (r *reader) anyValue(s site, e *expression, part *expr.Expr) (expr.Int, bool) {
	if !r.checkNames(s, e, nil) {
		return expr.Int{}, false
	}
	value, err := part.Eval(s.scope.lookup)
	if err != nil {
		r.add(s, outOfRange.At(e.span(s, err.Span), "%s", err.Message))
	}
	return value, err == nil
}

// evaluate returns the number that a scalar comes to.
func (r *reader) evaluate(s site) (expr.Int, bool) {
	value, ok := r.evaluateAny(s)
	if ok && !r.isNumber(s, value) {
		return expr.Int{}, false
	}
	return value, ok
}

// evaluateAny returns the number or the element type that a scalar comes to.
func (r *reader) evaluateAny(s site) (expr.Int, bool) {
	if value, ok := r.overrides[s.node]; ok {
		return value, true
	}
	e := r.expression(s)
	if e == nil {
		return expr.Int{}, false
	}
	value, ok := r.anyValue(s, e, e.Expr)
	if ok {
		e.seen.record(value.String(), s.scope)
	}
	return value, ok
}
