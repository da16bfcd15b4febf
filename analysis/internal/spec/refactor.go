package spec

import (
	"fmt"
	"reflect"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// Refactorings turns a pasted command into a query. On a query it drills into the top rows, shows them on a timeline,
// pins the result, and writes the command that gives the same answer.
func (s *spec) Refactorings(at diagnostics.Span) []diagnostics.Fix {
	var fixes []diagnostics.Fix
	offer := func(fix diagnostics.Fix, ok bool) {
		if ok && len(fix.Edits) > 0 {
			fixes = append(fixes, fix)
		}
	}
	if c, ok := s.commandAt(at.Start); ok {
		offer(s.commandToQuery(c))
	}
	if q := s.queryAt(at.Start); q != nil && q.fault == nil {
		fixes = append(fixes, s.followUps(q)...)
		// A client without a panel has no other way to a row's timeline. The rows of a sum have no time of their own.
		if a, _ := s.known.answer(q.name); a.Answer.Table != nil {
			for row := range maxOffers {
				if a.Answer.Table.Moments[row].Timed {
					offer(s.AddTimeline(q.name, row))
				}
			}
		}
		offer(s.pin(q))
		offer(s.queryToCommand(q))
	}
	return fixes
}

// newQuery returns the keys of a query that asks exactly args of a trace in this spec:
// it leaves out what the defaults say already, and turns off the other defaults.
func (s *spec) newQuery(v *verb, trace string, args schema.Args) syntax.Entries {
	entries := syntax.Entries{{Key: keyVerb, Value: v.Name}}
	implied := s.defaultTrace(keyTrace)
	if _, named := s.defaults[keyTrace]; !named && len(s.traces) == 1 {
		implied = s.traces[0]
	}
	if trace != "" && (implied == nil || implied.name != trace) {
		entries = append(entries, syntax.Entry{Key: keyTrace, Value: trace})
	}
	isOn := func(field schema.Field) bool { return args.Has(field.Name) && args[field.Name] != false }
	for _, field := range v.fields[2:] {
		var inherited any
		if k, ok := s.defaults[field.Name]; ok && !excluded(field, v.fields, isOn) {
			inherited, _ = field.Decode(k.Value)
		}
		switch value := args[field.Name]; {
		case reflect.DeepEqual(value, inherited), inherited == nil && isDefault(field, value):
		case value == nil:
			entries = append(entries, syntax.Entry{Key: field.Name, Value: off})
		default:
			entries = append(entries, syntax.Entry{Key: field.Name, Value: inStyleOf(nil, value)})
		}
	}
	return entries
}

func isDefault(field schema.Field, value any) bool {
	byDefault, err := field.Parse(field.Default)
	return field.Default != "" && err == nil && reflect.DeepEqual(value, byDefault)
}

// unusedName returns name, with a number if mapping has that key already.
func unusedName(mapping *syntax.Node, name string) string {
	unused := name
	for i := 2; mapping.Get(unused) != nil; i++ {
		unused = fmt.Sprintf("%s-%d", name, i)
	}
	return unused
}

// pin adds a budget that the query's present answer meets.
func (s *spec) pin(q *queryDecl) (diagnostics.Fix, bool) {
	a, _ := s.known.answer(q.name)
	r := q.readingFor(s.known.trace(q.trace))
	if r == nil || a.Pin == "" || slices.Contains(r.args.List(keyExpect), a.Pin) {
		return diagnostics.Fix{}, false
	}
	items := append(slices.Clone(r.args.List(keyExpect)), a.Pin)
	edits := s.tree.Set(q.Value, keyExpect, syntax.Block(items))
	if q.Value.Get(keyExpect) != nil {
		edits = s.editQuery(r, []source.KeyEdit{source.Set(keyExpect, items)})
	}
	return diagnostics.Fix{Title: "Pin this result: expect " + human.Plain(a.Pin), Edits: edits}, true
}
