package lowering

import (
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A trace is the records of one or more files.
type trace struct {
	records   []*record
	names     fileNames
	files     map[*record]string // The label of each record's file.
	fileCount int
	warnings  []source.Problem
}

func (t *trace) Span() *result.TraceSpan    { return nil }
func (t *trace) Warnings() []source.Problem { return t.warnings }
func (t *trace) Close()                     {}

func (t *trace) Headline() string {
	facts := []string{human.Plural(len(t.records), "operator")}
	for _, most := range byCount(tallyBy(t.records, (*record).tosaOp)) {
		if len(facts) < 3 {
			facts = append(facts, human.Count(most.count)+" "+human.Plain(most.value))
		}
	}
	return human.Join(facts...)
}

func (t *trace) Values(key string, args schema.Args) (choices []schema.Choice) {
	if key == idsKey {
		for _, r := range t.records {
			if known(r.id.at) {
				choices = append(choices, schema.Choice{Value: strconv.FormatInt(r.id.v, 10), Doc: human.Join(r.tosaOp(), t.names.line(r))})
			}
		}
		return choices
	}
	a, ok := findAxis(key)
	if !ok {
		return nil
	}
	for _, most := range byCount(tallyBy(t.filter(args, key), func(r *record) string { return a.of(t, r) })) {
		choices = append(choices, schema.Choice{Value: most.value, Doc: human.Plural(most.count, "operator")})
	}
	return choices
}

func (t *trace) Starters() []source.Starter {
	starters := []source.Starter{
		{Name: "operators", Comment: "Which TOSA operators did the model become?", Verb: "stats", Args: schema.Args{groupKey: []string{"tosa-op"}}},
		{Name: "lines", Comment: "Which lines of the model give the most operators?", Verb: "stats", Args: schema.Args{groupKey: []string{"line"}}},
	}
	for _, overhead := range []struct{ name, op string }{{"rescales", "RESCALE"}, {"transposes", "TRANSPOSE"}} {
		if slices.ContainsFunc(t.records, func(r *record) bool { return r.tosaOp() == overhead.op }) {
			starters = append(starters, source.Starter{
				Name: overhead.name, Comment: "Where do the " + overhead.op + " operators come from?", Verb: "stats",
				Args: schema.Args{"tosa-op": overhead.op, groupKey: []string{"line", "pass"}},
			})
		}
	}
	return starters
}
