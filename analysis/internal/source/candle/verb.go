package candle

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/spelling"
)

// The keys of the verbs.
const (
	keyName      = "name"
	keyUnder     = "under"
	keyKind      = "kind"
	keyLabel     = "label"
	keyCategory  = "category"
	keyStats     = "stats"
	keyParameter = "key"
	keyFamily    = "family"
	keyState     = "state"
	keyGroupBy   = "group-by"
	keySection   = "section"
)

// defaultLimit is the number of rows of a verb that can have very many.
const defaultLimit = 100

// newVerb completes a verb with its plan, and with a check of its fields' choices.
func newVerb(verb source.Verb, funcs source.Funcs, plan func(*trace, schema.Args) (relation.Relation, error)) source.Verb {
	funcs.Check = func(args schema.Args, _ source.Trace) []source.Problem { return checkChoices(verb.Fields, args) }
	funcs.Plan = func(_ context.Context, args schema.Args, from source.Trace) (relation.Relation, error) {
		rel, err := plan(from.(*trace), args)
		rel.Steps = 1 // A capture is one update or one inference call.
		return rel, err
	}
	verb.Bind = funcs.Bind
	return verb
}

func checkChoices(fields []schema.Field, args schema.Args) []source.Problem {
	var problems []source.Problem
	for _, field := range fields {
		given, valid := args.List(field.Name), schema.Values(field.Choices)
		if field.Kind == schema.Text && args.Has(field.Name) {
			given = []string{args.Text(field.Name)}
		}
		for _, value := range given {
			if len(valid) == 0 || slices.Contains(valid, value) {
				continue
			}
			problem := source.NewProblem(invalidChoice, field.Name, "%q is not a choice of `%s`", value, field.Name).
				At(value).WithHint("Use one of %s.", strings.Join(valid, ", "))
			if nearest, ok := spelling.Nearest(value, valid); ok {
				problem = problem.WithFix("Use "+nearest, source.Replace(field.Name, value, nearest))
			}
			problems = append(problems, problem)
		}
	}
	return problems
}

func choices(values []string) []schema.Choice {
	list := make([]schema.Choice, len(values))
	for i, value := range values {
		list[i].Value = value
	}
	return list
}

// matches reports whether a glob is absent, or matches one of the names.
func matches(args schema.Args, key string, names ...string) bool {
	return !args.Has(key) || slices.ContainsFunc(names, func(name string) bool { return source.MatchGlob(args.Text(key), name) })
}

// listed reports whether a list is absent, or holds the value.
func listed[S ~string](args schema.Args, key string, value S) bool {
	return len(args.List(key)) == 0 || slices.Contains(args.List(key), string(value))
}
