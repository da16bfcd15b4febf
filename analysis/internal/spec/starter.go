package spec

import (
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
)

const starterHead = `# Questions about a trace. An editor with veloq-lsp shows each answer on its query's line;
# "veloq-lsp run FILE" prints them all, and "veloq-lsp check FILE" fails on a missed budget.
`

const starterTail = `
# To compare two runs, add a second trace, and "defaults: {trace: main, baseline: NAME}".
# To hold a result in CI, give its query a budget: "expect: rows > 0".
`

// Starter returns a commented spec with the questions that suit a trace. Its path is relative to the spec.
func Starter(path string, trace query.Trace) string {
	var out strings.Builder
	out.WriteString(starterHead + "veloq: 1\n\ntraces:\n")
	out.WriteString("  # " + human.Plain(trace.Headline()) + "\n")
	out.WriteString(syntax.FormatEntries(syntax.Entries{{Key: "main", Value: path}}, 2))
	out.WriteString("\nqueries:")
	for _, starter := range trace.Starters() {
		out.WriteString("\n")
		if starter.Comment != "" {
			out.WriteString("  # " + human.Plain(starter.Comment) + "\n")
		}
		out.WriteString(syntax.FormatEntries(syntax.Entries{{Key: starter.Name, Value: starterKeys(trace.Source(), starter)}}, 2))
	}
	return out.String() + starterTail
}

// starterKeys puts the verb's own keys first, in the order in which it declares them.
func starterKeys(from source.Source, starter source.Starter) syntax.Entries {
	var fields []schema.Field
	for _, v := range from.Verbs() {
		if v.Name == starter.Verb {
			fields = v.Fields
		}
	}
	position := func(name string) int {
		if i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == name }); i >= 0 {
			return i
		}
		return len(fields)
	}
	names := slices.Sorted(maps.Keys(starter.Args))
	slices.SortStableFunc(names, func(a, b string) int { return position(a) - position(b) })

	entries := syntax.Entries{{Key: keyVerb, Value: starter.Verb}}
	for _, name := range names {
		if starter.Args.Has(name) {
			entries = append(entries, syntax.Entry{Key: name, Value: inStyleOf(nil, starter.Args[name])})
		}
	}
	return entries
}
