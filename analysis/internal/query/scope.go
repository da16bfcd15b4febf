package query

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/schema"
)

// longestScopeValue cuts a long list of ids or a long statement of SQL.
const longestScopeValue = 160

// arrangingKeys change how the rows are shown or judged, and not what their figures are of.
var arrangingKeys = []string{"group-by", clause.Sort, clause.Expect, keyLimit}

// scope says what an answer's figures are of, for a reader who does not see the query.
func (r *run) scope() (facts []string) {
	if r.trace == nil {
		return nil
	}
	facts = append(facts, "trace "+r.trace.ref.path())
	if r.baseline != nil {
		facts = append(facts, "baseline "+r.baseline.ref.path())
	}
	if r.Args.Has(keyPer) {
		facts = append(facts, "per "+r.Args.Text(keyPer))
	}
	if glob := r.trace.ref.Steps; glob != "" {
		facts = append(facts, "steps: "+glob)
	}
	for _, field := range r.Fields(r.Verb) {
		if !r.Args.Has(field.Name) || field.Name == keyPer || field.Name == keyBaseline || slices.Contains(arrangingKeys, field.Name) {
			continue
		}
		value := fmt.Sprint(r.Args[field.Name])
		if field.Kind == schema.List {
			value = strings.Join(r.Args.List(field.Name), ", ")
		}
		if field.Kind == schema.Boolean && r.Args.Bool(field.Name) {
			facts = append(facts, field.Name)
		} else {
			facts = append(facts, field.Name+": "+human.Cut(strings.Join(strings.Fields(value), " "), longestScopeValue))
		}
	}
	return facts
}
