package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A reading is a query as one source's verb takes it.
type reading struct {
	query *queryDecl
	verb  *verb
	keys  keys        // With the defaults that apply.
	args  schema.Args // The values of those that are right, but for verb and trace.

	found       []finding // What the text alone shows.
	unknownKeys int
	// partial is set if args lack something that the user wrote. What they seem to lack may be in that text,
	// and what an answer to them shows is not what was asked.
	partial bool
}

func (s *spec) read(q *queryDecl, v *verb) *reading {
	own, wrong := s.readKeys(q.Value, v.fields)
	r := &reading{query: q, verb: v, keys: s.withDefaults(own, v.fields), args: schema.Args{}, unknownKeys: len(wrong)}
	r.partial = !q.Value.Intact() || s.unsound != nil || len(own) < len(q.Value.Pairs)
	for _, field := range v.fields {
		k, given := r.keys[field.Name]
		if !given {
			continue
		}
		value, err := field.Decode(k.Value)
		if field.Gained && k.inherited && (err != nil || !s.takes(v, field, value)) {
			delete(r.keys, field.Name)
			continue
		}
		if err != nil {
			found := s.checker.CheckPair(k.Pair, field)
			wrong = append(wrong, found...)
			if len(found) == 1 && len(found[0].Fixes) > 0 && field.Kind != schema.List {
				// As with a misspelled key, the checks go on with what was meant.
				value, err = field.Decode(syntax.ParseYAML(found[0].Fixes[0].Edits[0].Text).Root)
			}
		}
		switch {
		case err != nil:
			r.partial = true
		case field.Name != keyVerb && field.Name != keyTrace && (value != false || field.Default != ""):
			r.args[field.Name] = value
		}
	}
	problems := r.dropConflicts()
	problems = append(problems, s.engine.Check(v.source, v.Verb, r.args)...)
	for _, field := range v.fields {
		if field.Required && !r.args.Has(field.Name) && !slices.ContainsFunc(problems, func(p source.Problem) bool { return p.Key == field.Name }) {
			problems = append(problems, missingKey(v, field))
		}
	}
	r.found = append(findings(q, wrong...), s.problems(r, problems)...)
	return r
}

// takes reports whether a verb accepts a value for a key, as far as the text alone shows.
func (s *spec) takes(v *verb, field schema.Field, value any) bool {
	problems := s.engine.Check(v.source, v.Verb, schema.Args{field.Name: value})
	return !slices.ContainsFunc(problems, func(p source.Problem) bool { return p.Key == field.Name && p.Severity == diagnostics.Error })
}

// dropConflicts reports, and takes from args, each switch that stands beside a key that excludes it.
// Two values that exclude each other are the verb's to report, under a code of its own.
func (r *reading) dropConflicts() (problems []source.Problem) {
	for _, field := range r.verb.fields {
		if field.Kind == schema.Boolean && r.args.Has(field.Name) && r.args.Has(field.Excludes) {
			delete(r.args, field.Name)
			problems = append(problems, source.NewProblem(invalidValue, field.Name, "%s cannot stand beside %s", field.Name, field.Excludes).
				WithHint("keep one of the two").WithFix("Remove "+field.Name, source.Remove(field.Name)))
		}
	}
	return problems
}

func missingKey(v *verb, field schema.Field) source.Problem {
	p := source.NewProblem(invalidValue, field.Name, "%s needs the key %s", v.Name, field.Name).WithHint("%s", field.Doc)
	for _, choice := range field.Choices[:min(len(field.Choices), maxOffers)] {
		p = p.WithFix("Add "+field.Name+": "+choice.Value, source.Set(field.Name, choice.Value))
	}
	return p
}

// agreed returns the findings of a query's best reading that hold whichever reading is right:
// each of the others has the same finding, or does not take the key at all.
func agreed(readings []*reading) []finding {
	var shared []finding
next:
	for _, f := range readings[0].found {
		for _, other := range readings[1:] {
			i := slices.IndexFunc(other.found, func(g finding) bool { return placeOf(g.Diagnostic) == placeOf(f.Diagnostic) })
			if i < 0 && !other.rejects(f.Span) {
				continue next
			}
			if i >= 0 && len(f.Fixes) == 0 && len(other.found[i].Fixes) > 0 {
				f = other.found[i]
			}
		}
		shared = append(shared, f)
	}
	return shared
}

// rejects reports whether span lies in the value of a key that the query has and the verb lacks.
func (r *reading) rejects(span diagnostics.Span) bool {
	return slices.ContainsFunc(r.query.Value.Pairs, func(pair syntax.Pair) bool {
		_, known := schema.Find(r.verb.fields, pair.Key.Text)
		return !known && pair.Value.Span.Contains(span.Start)
	})
}

// problems places the engine's problems in the text. It leaves out those that may only follow from an earlier mistake.
func (s *spec) problems(r *reading, problems []source.Problem) []finding {
	var found []finding
	for _, p := range problems {
		if r.partial && r.mayFollow(p, s.unsound != nil) {
			continue
		}
		d := diagnosticOf(p, s.spanOf(r, p))
		if result.IsBudgetCode(p.Code) { // In a log of CI, the line alone does not tell which query it is.
			d.Message = r.query.name + ": " + d.Message
		}
		for _, fix := range p.Fixes {
			d = d.WithFix(fix.Title, s.editQuery(r, fix.Edits)...)
		}
		found = append(found, finding{Diagnostic: d, query: r.query, reading: r, problem: &p})
	}
	return found
}

// mayFollow reports whether a problem asks for a key whose value could not be read, or may be in text that was lost.
func (r *reading) mayFollow(p source.Problem, lostDefaults bool) bool {
	names := []string{p.Key}
	for _, fix := range p.Fixes {
		for _, edit := range fix.Edits {
			names = append(names, edit.Key)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := r.keys[name]
		return !r.args.Has(name) && (given || lostDefaults || !r.query.Value.Intact())
	})
}

// spanOf returns the smallest text that a problem is about.
func (s *spec) spanOf(r *reading, p source.Problem) diagnostics.Span {
	k, given := r.keys[p.Key]
	if !given {
		return r.query.Key.Span
	}
	if node, _ := findItem(k.Value, p.Item); node != nil {
		span := s.tree.Part(node, p.Item)
		return syntax.Narrow(s.tree.Text, span, p.Part)
	}
	if s.firstLine(k.Value.Span) != k.Value.Span {
		return k.Key.Span
	}
	return k.Value.Span
}

// findItem returns the scalar of a value that is item, or else that holds it, and its index in a sequence.
func findItem(value *syntax.Node, item string) (*syntax.Node, int) {
	scalars := value.Items
	if value.Kind == syntax.Scalar {
		scalars = []*syntax.Node{value}
	}
	i := slices.IndexFunc(scalars, func(n *syntax.Node) bool { return strings.TrimSpace(n.Text) == item })
	if i < 0 {
		i = slices.IndexFunc(scalars, func(n *syntax.Node) bool { return strings.Contains(n.Text, item) })
	}
	if i < 0 || item == "" {
		return nil, -1
	}
	return scalars[i], i
}
