package plan

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/syntax"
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
