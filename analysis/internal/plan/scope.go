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
	if value, isVar := s.vars[name]; isVar {
		if value == nil {
			return expr.Int{}, false
		}
		return *value, true
	}
	elementType, isType := typeNamed(name)
	return expr.Type(string(elementType)), isType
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
			if value, ok := r.evaluateAny(entry); ok {
				known = &value
			}
			root.scope.vars[r.variableName(entry.name())] = known
			r.note(variableName, variableID(root, entry.key.Text), entry.name(), true)
		}
	})
	root.scope.partial = !vars.sound() || vars.absent() && r.contain(func() { r.expectKeys(root) })
	r.contain(func() { r.checkRequirements(root) })
	return root
}

// checkRequirements reports each condition under require that the vars do not meet, at the vars that it names.
// The vars then count as broken, since all that follows from them would be wrong.
func (r *reader) checkRequirements(root site) {
	unmet := false
	for condition := range r.items(root.get("require")) {
		if value, ok := r.evaluate(condition); !ok || value.IsTrue() {
			continue
		}
		unmet = true
		at, values := condition, []string(nil)
		for _, pair := range pairsOf(root.node.Get("vars")) {
			name := pair.Key.Text
			if slices.ContainsFunc(r.expression(condition).Names(), func(use *expr.Expr) bool { return use.Name() == name }) {
				if values == nil { // The first var is the likeliest to have been edited.
					at = root.get("vars").entry(pair)
				}
				values = append(values, fmt.Sprint(name, " is ", root.scope.vars[name]))
			}
		}
		d := unmetRequirement.At(at.span(), "%s does not hold", condition.node.Text)
		if values != nil {
			d.Message += ": " + strings.Join(values, " and ")
			d = d.WithRelated(diagnostics.Related{Path: root.file.path, Span: condition.span(), Message: "required here"})
		}
		r.add(at, d)
	}
	if unmet {
		for name := range root.scope.vars {
			root.scope.vars[name] = nil
		}
	}
}

// applies reports whether a block, a node or a state is a part of the program: it has no when, or that holds.
func (r *reader) applies(s site) bool {
	condition := s.get("when")
	if condition.absent() {
		return true
	}
	value, _ := r.evaluate(condition)
	return value.IsTrue()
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
