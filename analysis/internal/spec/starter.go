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

const comparisonTail = `
# To fail CI on a regression, give a comparing query a budget: "expect: change(max(total)) < 5%".
`

// A StarterTrace is a trace that a new spec is about.
type StarterTrace struct {
	query.Trace
	Paths []string // Relative to the spec.
	Runs  bool     // Each match of the paths is one run.
	Steps string   // A glob on the events that stand in for steps; may be empty.
}

// A Starter is a new spec.
type Starter struct {
	Trace    StarterTrace
	Baseline *StarterTrace // Nil unless it is a comparison.
	Comment  string        // About its traces; may be empty.
	// MaxQueries, if it is not 0, keeps only the first so many queries.
	MaxQueries int
}

// Text returns the commented spec, with the questions that suit its traces.
func (s Starter) Text() string {
	var out strings.Builder
	out.WriteString(starterHead + "veloq: 1\n\n" + comment(s.Comment, 0) + "traces:\n")
	queries, tail := s.Trace.Starters(), starterTail
	if s.Baseline == nil {
		out.WriteString(s.Trace.entry("main"))
	} else {
		out.WriteString(s.Trace.entry("after") + s.Baseline.entry("before") + "\ndefaults:\n  trace: after\n")
		queries, tail = query.Comparisons(s.Trace.Trace, s.Baseline.Trace, "before"), comparisonTail
	}
	if s.MaxQueries > 0 {
		queries = queries[:min(len(queries), s.MaxQueries)]
	}
	out.WriteString("\nqueries:")
	for _, starter := range queries {
		out.WriteString("\n" + comment(starter.Comment, 2))
		out.WriteString(syntax.FormatEntries(syntax.Entries{{Key: starter.Name, Value: starterKeys(s.Trace.Source(), starter)}}, 2))
	}
	return out.String() + tail
}

// About says in a line each which traces the spec is about, and what they hold.
func (s Starter) About() []string {
	if s.Baseline == nil {
		return []string{s.Trace.about()}
	}
	lines := []string{"after: " + s.Trace.about(), "before: " + s.Baseline.about()}
	if s.Comment != "" {
		lines = append(lines, s.Comment)
	}
	return lines
}

func (t StarterTrace) about() string {
	return human.Plain(human.Join(human.List(t.Paths), t.Headline()))
}

// entry writes the trace as an entry of traces.
func (t StarterTrace) entry(name string) string {
	var value any = syntax.Block(t.Paths)
	if len(t.Paths) == 1 {
		value = t.Paths[0]
	}
	long := syntax.Entries{{Key: keyPath, Value: value}}
	if t.Runs {
		long[0].Key, value = keyRuns, long
	}
	if t.Steps != "" {
		long = append(long, syntax.Entry{Key: keySteps, Value: t.Steps})
		value = long
	}
	return comment(t.Headline(), 2) + syntax.FormatEntries(syntax.Entries{{Key: name, Value: value}}, 2)
}

// comment returns a line of comment, or nothing for an empty text.
func comment(text string, indent int) string {
	if text == "" {
		return ""
	}
	return strings.Repeat(" ", indent) + "# " + human.Plain(text) + "\n"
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
