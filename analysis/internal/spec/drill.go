package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// verbOf returns a source's verb, or nil.
func (s *spec) verbOf(from source.Source, name string) *verb {
	if verbs := s.verbs.of(from).named(name); len(verbs) > 0 {
		return verbs[0]
	}
	return nil
}

// closerQuery returns the query that looks closer at a row, and the reading of the query that gave the row.
func (s *spec) closerQuery(name string, row int) (*reading, source.Starter, bool) {
	r, a, err := s.answered(name)
	if err != nil || a.Drill == nil || a.Answer.Table == nil || row < 0 || row >= len(a.Answer.Table.Rows) {
		return nil, source.Starter{}, false
	}
	closer, ok := a.Drill(row)
	return r, closer, ok && s.verbOf(r.verb.source, closer.Verb) != nil
}

// CanDrill implements document.Explorer.
func (s *spec) CanDrill(name string, row int) bool {
	_, _, ok := s.closerQuery(name, row)
	return ok
}

// Drill adds a query about one row below the query that gave the row.
func (s *spec) Drill(name string, row int) (diagnostics.Fix, bool) {
	r, closer, ok := s.closerQuery(name, row)
	if !ok {
		return diagnostics.Fix{}, false
	}
	return s.addQuery(r.target(), closer, fmt.Sprintf("Drill into row %d", row+1))
}

// Drilled implements document.Explorer.
func (s *spec) Drilled(name string, row int) (diagnostics.Span, bool) {
	if r, closer, ok := s.closerQuery(name, row); ok {
		if twin := s.twinOf(r.target(), closer); twin != nil {
			return twin.Key.Span, true
		}
	}
	return diagnostics.Span{}, false
}

// AddTimeline implements document.Explorer.
func (s *spec) AddTimeline(name string, row int) (diagnostics.Fix, bool) {
	r, a, err := s.answered(name)
	if err != nil {
		return diagnostics.Fix{}, false
	}
	timeline, _, ok := rowTimeline(r, a.Answer, row)
	if !ok {
		return diagnostics.Fix{}, false
	}
	timeline.Name = name + "-" + timeline.Name
	return s.addQuery(r.target(), timeline, fmt.Sprintf("Show row %d on a timeline", row+1))
}

// A queryTarget says which trace a new query asks, and below which query it goes.
type queryTarget struct {
	source source.Source
	trace  *traceDecl
	below  *queryDecl
}

// target returns the place of a query that leads on from this one.
func (r *reading) target() queryTarget { return queryTarget{r.verb.source, r.query.trace, r.query} }

// addQuery adds a query, unless the spec asks that already.
func (s *spec) addQuery(to queryTarget, added source.Starter, title string) (diagnostics.Fix, bool) {
	if s.twinOf(to, added) != nil {
		return diagnostics.Fix{}, false
	}
	q, queries := to.below, s.top[queriesField.Name].Value
	entry := syntax.Entry{
		Key:   unusedName(queries, cmp.Or(added.Name, q.name+"-row")),
		Value: s.newQuery(s.verbOf(to.source, added.Verb), to.trace.name, added.Args),
	}
	if added.Comment != "" {
		title += ": " + human.Cut(human.Plain(added.Comment), 80)
	}
	return diagnostics.Fix{Title: title, Edits: s.tree.InsertAfter(queries, q.Pair, entry)}, true
}

// twinOf returns a query of the spec that asks the same as another would of a target's trace, or nil.
func (s *spec) twinOf(of queryTarget, asked source.Starter) *queryDecl {
	v := s.verbOf(of.source, asked.Verb)
	for _, q := range s.queries {
		for _, r := range q.readings {
			differs := func(field schema.Field) bool {
				return !reflect.DeepEqual(effective(field, r.args), effective(field, asked.Args))
			}
			if r.verb == v && q.trace == of.trace && q.fault == nil && !slices.ContainsFunc(v.fields, differs) {
				return q
			}
		}
	}
	return nil
}

// effective returns a key's value, or nil if giving it changes nothing.
func effective(field schema.Field, args schema.Args) any {
	if value := args[field.Name]; value != false && !isDefault(field, value) {
		return value
	}
	return nil
}
