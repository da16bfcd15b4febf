package query

import (
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

// The keys that every table takes.
const (
	keyPer      = "per"
	keyBaseline = "baseline"
	keyLimit    = "limit"

	keyAllowIncomplete = "allow-incomplete"
)

const perStep = "step"

var tableFields = []schema.Field{
	{
		Name: keyPer, Doc: "Divides the sums and counts of each rank by its number of whole steps in scope.",
		Choices: []schema.Choice{{Value: perStep, Doc: "Figures for an average step."}},
	},
	{Name: keyBaseline, Doc: "A second trace to compare with. Rows gain `status`, `baseline`, `delta` and `change_pct`."},
	{Name: clause.Where, Kind: schema.List, Doc: "Conditions that rows must meet, each `COLUMN OP LITERAL`: `self > 1ms`."},
	{
		Name: clause.Expect, Kind: schema.List,
		Doc: "Budgets, each `TERM OP LITERAL`: `sum(self) < 40ms`. TERM is `rows`; a column, for every row; " +
			"`sum`, `min`, `max`, `avg`, `median` or `p95` of a column; or `change(TERM)`, `delta(TERM)` against the baseline.",
	},
	{
		Name: keyAllowIncomplete, Kind: schema.Boolean,
		Doc: "Lets budgets pass though a trace lost data, the ranks differ, or work of the baseline no longer matches a filter on names.",
	},
	{
		Name: clause.Sort, Kind: schema.List,
		Doc: "The order of the rows, each item `COLUMN`, `COLUMN:asc` or `COLUMN:desc`. Without a direction, quantities descend and the rest ascends.",
	},
	{Name: keyLimit, Kind: schema.Integer, Doc: "The most rows to show. Totals and budgets cover all of them."},
}

func (e *engine) Fields(verb source.Verb) []schema.Field {
	fields := slices.Clone(verb.Fields)
	if verb.NoTable {
		return fields
	}
	for _, field := range tableFields {
		if field.Name == keyLimit && verb.Limit > 0 {
			field.Default = strconv.FormatInt(verb.Limit, 10)
		}
		if _, own := schema.Find(verb.Fields, field.Name); !own && !slices.Contains(verb.Omits, field.Name) {
			fields = append(fields, field)
		}
	}
	return fields
}

// withDefaults returns a copy of args in which the keys that are not given have their defaults.
func (e *engine) withDefaults(verb source.Verb, args schema.Args) schema.Args {
	full := schema.Args{}
	for key, value := range args {
		if value != nil {
			full[key] = value
		}
	}
	for _, field := range e.Fields(verb) {
		if field.Default == "" || args.Has(field.Name) || args.Has(field.Excludes) {
			continue
		}
		full[field.Name], _ = field.Parse(field.Default)
	}
	return full
}

// Terms lists the words other than columns that the left side of a key's clauses can have.
func Terms(key string, args schema.Args) []schema.Choice {
	return clause.Terms(key, args.Has(keyBaseline))
}
