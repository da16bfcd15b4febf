package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/spelling"
)

// blameWhere returns the warning for an answer that where has emptied. It reports false if there were no rows to begin with.
func (r *run) blameWhere(ctx context.Context, p *plan, from selection) (source.Problem, bool, error) {
	if len(p.filters) == 0 {
		return source.Problem{}, false, nil
	}
	var s summary
	var tests []relation.SQL
	var left, least, most []*any // For each filter: the rows that it leaves, and the range of those that it is given.
	all := s.add(relation.Q("count(*)"))
	for _, f := range p.filters {
		given := relation.And(tests...)
		tests = append(tests, f.Test)
		left = append(left, s.add(countRows(relation.And(tests...))))
		least, most = append(least, s.add(aggregateOf("min", f.Value, given).SQL)), append(most, s.add(aggregateOf("max", f.Value, given).SQL))
	}
	if err := s.run(ctx, r.store, from.rows); err != nil || *all == int64(0) {
		return source.Problem{}, false, err
	}
	i := max(0, slices.IndexFunc(left, func(rows *any) bool { return *rows == int64(0) }))
	f := p.filters[i]
	problem := f.Problem(noMatch, "no row meets %q", f.Item)
	if f.Value.Kind != result.Text && *least[i] != nil {
		problem = problem.WithHint("the values run from %s to %s", show(f.Value.Kind, *least[i], false), show(f.Value.Kind, *most[i], false))
	}

	// The rows that all the other filters leave show whether a fix would work.
	others, err := r.store.Query(ctx, relation.Q("SELECT DISTINCT ?::VARCHAR FROM (?) WHERE ? ORDER BY 1 LIMIT ?",
		f.Value.SQL, from.rows, relation.And(slices.Delete(tests, i, i+1)...), maxCandidates))
	if err != nil || len(others) == 0 {
		return problem, true, err
	}
	var values []string
	for _, row := range others {
		if text, ok := row[0].(string); ok && !strings.ContainsAny(text, `,"`) { // It has to stay one item of a list.
			values = append(values, text)
		}
	}
	if near, ok := spelling.Nearest(f.Literal.Text, values); ok && f.Op == "==" && f.Value.Kind == result.Text {
		problem = problem.WithHint("did you mean %q?", near).WithFix("Use "+human.Cut(near, 60), f.Rewrite(f.LiteralWord(), near))
	}
	return problem.WithFix("Remove the condition", source.KeyEdit{Key: clause.Where, Item: f.Item}), true, nil
}

// blameFilter returns the warning for an answer that one of the verb's own filters has emptied.
// It finds that filter by asking again without each in turn, and offers only fixes that it has seen to give rows.
func (r *run) blameFilter(ctx context.Context) (source.Problem, bool) {
	given := r.givenFilters()
	warn := func(key string) source.Problem {
		value := fmt.Sprint(r.Args[key])
		if items := r.Args.List(key); items != nil {
			value = strings.Join(items, ", ")
		}
		return source.NewProblem(noMatch, key, "nothing matches %s: %s", key, human.Cut(value, 80))
	}
	for _, key := range given {
		removal := r.removal(key)
		if !r.hasRows(ctx, removal...) {
			continue
		}
		problem := warn(key)
		for _, candidate := range r.candidates(key) {
			if edit := source.Set(key, candidate); r.hasRows(ctx, edit) {
				shown := human.Cut(fmt.Sprint(candidate), 60)
				if items, ok := candidate.([]string); ok {
					shown = items[0]
				}
				problem = problem.WithHint("the nearest that matches is %q", shown).WithFix("Use "+shown, edit)
				break
			}
		}
		if r.bound.Unrecorded != nil {
			problem.Hint = cmp.Or(r.bound.Unrecorded(key), problem.Hint)
		}
		return problem.WithFix(removalTitle(removal), removal...), true
	}
	// Several are wrong. The one that leaves nothing even without those before it is certainly among them.
	for n := 2; n <= len(given); n++ {
		if removal := r.removal(given[:n]...); r.hasRows(ctx, removal...) {
			return warn(given[n-1]).WithHint("without it, the other filters match nothing either").
				WithFix(removalTitle(removal), removal...), true
		}
	}
	if len(given) == 0 {
		return source.Problem{}, false
	}
	return source.NewProblem(noMatch, "", "nothing matches, with or without the filters"), true
}

func (r *run) givenFilters() []string {
	return slices.DeleteFunc(slices.Clone(r.Verb.Filters), func(key string) bool { return !r.Args.Has(key) || r.Args[key] == false })
}

// stepsFilteredAway reports whether the query has no steps in scope only because a filter matches nothing.
func (r *run) stepsFilteredAway(ctx context.Context) bool {
	given := r.givenFilters()
	if len(given) == 0 || r.hasRows(ctx) {
		return false
	}
	rel, ok := r.trial(ctx, r.removal(given...))
	return ok && rel.Steps > 0
}

func removalTitle(edits []source.KeyEdit) string {
	var keys []string
	for _, edit := range edits {
		if edit.Value == nil && !slices.Contains(keys, edit.Key) {
			keys = append(keys, edit.Key)
		}
	}
	return "Remove " + strings.Join(keys, " and ")
}

func (r *run) edited(edits []source.KeyEdit) schema.Args {
	args := maps.Clone(r.Args)
	for _, edit := range edits {
		args[edit.Key] = edit.Value
	}
	return r.withDefaults(r.Verb, args)
}

// removal returns the edits that take filters away, with those that the query then needs in order to run:
// a stream goes with its device, and a query without its rank asks all of them.
func (r *run) removal(keys ...string) []source.KeyEdit {
	var edits []source.KeyEdit
	for _, key := range keys {
		edits = append(edits, source.Remove(key))
	}
	unsuited := func(edit source.KeyEdit) bool {
		return edit.Item != "" || edit.Value != nil && slices.Contains(r.Verb.Filters, edit.Key)
	}
	for range r.Verb.Filters {
		args := r.edited(edits)
		problems := r.Verb.Bind(args, r.trace.sourceTrace()).Problems
		i := slices.IndexFunc(problems, isError)
		if i < 0 {
			break
		}
		problem := problems[i]
		j := slices.IndexFunc(problem.Fixes, func(fix source.Fix) bool { return !slices.ContainsFunc(fix.Edits, unsuited) })
		switch {
		case j >= 0:
			edits = append(edits, problem.Fixes[j].Edits...)
		case args.Has(problem.Key) && slices.Contains(r.Verb.Filters, problem.Key):
			edits = append(edits, source.Remove(problem.Key))
		default:
			return edits
		}
	}
	return edits
}

// trial returns the verb's relation after the edits, if the query can be run with them.
func (r *run) trial(ctx context.Context, edits []source.KeyEdit) (relation.Relation, bool) {
	bound := r.Verb.Bind(r.edited(edits), r.trace.sourceTrace())
	if slices.ContainsFunc(bound.Problems, isError) {
		return relation.Relation{}, false
	}
	rel, err := bound.Plan(ctx)
	return rel, err == nil
}

// hasRows reports whether the verb would give rows after the edits.
func (r *run) hasRows(ctx context.Context, edits ...source.KeyEdit) bool {
	rel, ok := r.trial(ctx, edits)
	if !ok || rel.Select.Empty() {
		return ok && len(rel.Rows) > 0
	}
	rows, err := r.store.Query(ctx, relation.Q("SELECT 1 FROM (?) LIMIT 1", rel.Select))
	return err == nil && len(rows) > 0
}
