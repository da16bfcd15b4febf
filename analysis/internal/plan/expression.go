package plan

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// maxExpansion is the most YAML values that the repeats of a manifest may make. A long scalar counts as several.
const maxExpansion = 2_000_000

// A scope is the names that expressions can use: the vars of one file, and the index of one copy of a block.
type scope struct {
	vars    map[string]*expr.Int // Nil for one that is broken.
	partial bool                 // Some may be lost to an error.

	repeat *syntax.Node // The name of the index; nil outside a repeated block.
	index  uint64
}

func (s *scope) isIndex(name string) bool { return s.repeat != nil && s.repeat.Text == name }

func (s *scope) lookup(name string) (expr.Int, bool) {
	if s.isIndex(name) {
		return expr.Unsigned(s.index), true
	}
	if value := s.vars[name]; value != nil {
		return *value, true
	}
	return expr.Int{}, false
}

func (s *scope) names() []string {
	names := slices.Sorted(maps.Keys(s.vars))
	if s.repeat != nil {
		names = append(names, s.repeat.Text)
	}
	return names
}

// variableID tells a name from the same one in another file or block.
func variableID(s site, name string) string {
	if s.scope.isIndex(name) {
		return fmt.Sprint(name, " ", s.file.path, " ", s.scope.repeat.Span.Start)
	}
	return name + " " + s.file.path
}

// readVars returns the root of a file, in the scope of its vars.
func (r *reader) readVars(f *file) site {
	root := f.root()
	root.scope = &scope{vars: map[string]*expr.Int{}}
	vars := root.get("vars")
	r.contain(func() {
		for entry := range r.entries(vars) {
			var known *expr.Int
			if value, ok := r.evaluate(entry); ok {
				known = &value
			}
			root.scope.vars[r.variableName(entry.name())] = known
			r.note(variableName, variableID(root, entry.key.Text), entry.name(), true)
		}
	})
	root.scope.partial = !vars.sound() || vars.absent() && r.contain(func() { r.expectKeys(root) })
	return root
}

func (r *reader) variableName(s site) string {
	name := r.text(s)
	if s.is(syntax.Scalar) && !expr.IsName(name) {
		r.fail(expressionSyntax, s, "%.80q cannot be a name: use letters, digits and _, and no digit first", name)
	}
	return name
}

// copies yields a mapping once for each index of its repeat, or just once if it has none.
func (r *reader) copies(s site) iter.Seq[site] {
	return func(yield func(site) bool) {
		repeat := s.get("repeat")
		if repeat.absent() {
			// A misspelled repeat would leave its index unknown everywhere.
			if r.contain(func() { r.expectKeys(s) }) {
				s.scope = &scope{vars: s.scope.vars, partial: true}
			}
			yield(s)
			return
		}
		before, index := r.faults, repeat.get("as")
		count := r.unsigned(repeat.get("count"))
		if r.variableName(index); r.faults > before {
			return
		}
		size := weigh(s.node)
		if most := uint64((maxExpansion - r.expansion) / size); count > most {
			r.fail(tooLarge, repeat.get("count"), "%d copies are too many; there is room for %d", count, most)
			return
		}
		r.expansion += int(count) * size
		for i := uint64(0); i < count && r.ctx.Err() == nil; i++ {
			copied := s
			copied.scope = &scope{s.scope.vars, s.scope.partial, index.node, i}
			if i == 0 {
				r.note(variableName, variableID(copied, index.node.Text), index, true)
			}
			if !yield(copied) {
				return
			}
		}
	}
}

func weigh(node *syntax.Node) int {
	const bytesPerValue = 64
	size := 1 + len(node.Text)/bytesPerValue
	for _, item := range node.Items {
		size += weigh(item)
	}
	for _, pair := range node.Pairs {
		size += weigh(pair.Key) + weigh(pair.Value)
	}
	return size
}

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
		if s.file.tree.Root.Get("vars").Get(name) != nil {
			d = d.WithHint("a var can use only those before it")
		} else if len(r.findings) < maxFixed {
			if meant, ok := spelling.Nearest(name, append(s.scope.names(), others...)); ok && s.file.tree.Text[span.Start:span.End] == name {
				d = d.WithHint("did you mean %s?", meant).WithFix("Change to "+meant, diagnostics.Edit{Span: span, Text: meant})
			}
		}
		r.add(s, d)
	}
	return r.faults == before
}

// value returns the value of one part of an expression, in the site's scope.
func (r *reader) value(s site, e *expression, part *expr.Expr) (expr.Int, bool) {
	if !r.checkNames(s, e, nil) {
		return expr.Int{}, false
	}
	value, err := part.Eval(s.scope.lookup)
	if err != nil {
		r.add(s, outOfRange.At(e.span(s, err.Span), "%s", err.Message))
	}
	return value, err == nil
}

func (r *reader) evaluate(s site) (expr.Int, bool) {
	e := r.expression(s)
	if e == nil {
		return expr.Int{}, false
	}
	value, ok := r.value(s, e, e.Expr)
	if ok {
		e.seen.record(value.String(), s.scope)
	}
	return value, ok
}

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
