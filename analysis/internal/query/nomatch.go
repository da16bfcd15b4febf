package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// maxCandidates bounds the values of a trace among which the nearest is sought.
const maxCandidates = 5000

// blameWhere returns the warning for an answer that where has emptied. It reports false if there were no rows to begin with.
func (r *run) blameWhere(ctx context.Context, p *plan, from selection) (source.Problem, bool, error) {
	if len(p.filters) == 0 {
		return source.Problem{}, false, nil
	}
	var s summary
	var tests []store.SQL
	var left, least, most []*any // For each filter: the rows that it leaves, and the range of those that it is given.
	all := s.add(store.Q("count(*)"))
	for _, f := range p.filters {
		given := store.And(tests...)
		tests = append(tests, f.test)
		left = append(left, s.add(countOf(store.Q("*"), store.And(tests...))))
		least, most = append(least, s.add(aggregateOf("min", f.value, given).sql)), append(most, s.add(aggregateOf("max", f.value, given).sql))
	}
	if err := s.run(ctx, r.store, from.rows); err != nil || *all == int64(0) {
		return source.Problem{}, false, err
	}
	i := max(0, slices.IndexFunc(left, func(rows *any) bool { return *rows == int64(0) }))
	f := p.filters[i]
	problem := f.problem(noMatch, "no row meets %q", f.item)
	if f.value.kind != result.Text && *least[i] != nil {
		problem = problem.WithHint("the values run from %s to %s", show(f.value.kind, *least[i], false), show(f.value.kind, *most[i], false))
	}

	// The rows that all the other filters leave show whether a fix would work.
	others, err := r.store.Query(ctx, store.Q("SELECT DISTINCT ?::VARCHAR FROM (?) WHERE ? ORDER BY 1 LIMIT ?",
		f.value.sql, from.rows, store.And(slices.Delete(tests, i, i+1)...), maxCandidates))
	if err != nil || len(others) == 0 {
		return problem, true, err
	}
	var values []string
	for _, row := range others {
		if text, ok := row[0].(string); ok && !strings.ContainsAny(text, `,"`) { // It has to stay one item of a list.
			values = append(values, text)
		}
	}
	if near, ok := schema.Nearest(f.literal.text, values); ok && f.op == "==" && f.value.kind == result.Text {
		problem = problem.WithHint("did you mean %q?", near).WithFix("Use "+human.Cut(near, 60), f.rewrite(f.literalWord(), near))
	}
	return problem.WithFix("Remove the condition", source.KeyEdit{Key: keyWhere, Item: f.item}), true, nil
}

// blameFilter returns the warning for an answer that one of the verb's own filters has emptied.
// It finds that filter by asking again without each in turn, and offers only fixes that it has seen to give rows.
func (r *run) blameFilter(ctx context.Context) (source.Problem, bool) {
	given := slices.DeleteFunc(slices.Clone(r.Verb.Filters), func(key string) bool { return !r.Args.Has(key) || r.Args[key] == false })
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
		return problem.WithFix("Remove "+key, removal...), true
	}
	// Several are wrong. The one that leaves nothing even without those before it is certainly among them.
	for n := 2; n <= len(given); n++ {
		if removal := r.removal(given[:n]...); r.hasRows(ctx, removal...) {
			return warn(given[n-1]).WithHint("without it, the other filters match nothing either").
				WithFix("Remove "+strings.Join(given[:n], " and "), removal...), true
		}
	}
	if len(given) == 0 {
		return source.Problem{}, false
	}
	return source.NewProblem(noMatch, "", "nothing matches, with or without the filters"), true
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
		problems := checkVerb(r.Verb, args, r.trace.opened())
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

// hasRows reports whether the verb would give rows after the edits.
func (r *run) hasRows(ctx context.Context, edits ...source.KeyEdit) bool {
	args := r.edited(edits)
	if slices.ContainsFunc(checkVerb(r.Verb, args, r.trace.opened()), isError) {
		return false
	}
	relation, err := r.Verb.Plan(ctx, args, r.trace.opened())
	if err != nil || relation.Select.Empty() {
		return err == nil && len(relation.Rows) > 0
	}
	rows, err := r.store.Query(ctx, store.Q("SELECT 1 FROM (?) LIMIT 1", relation.Select))
	return err == nil && len(rows) > 0
}

// candidates returns a few values of the trace that a filter may have meant, the likeliest first.
func (r *run) candidates(key string) []any {
	const few = 3
	if r.trace == nil {
		return nil
	}
	values := schema.Values(r.trace.trace.Values(key, r.edited([]source.KeyEdit{source.Remove(key)})))
	values = values[:min(len(values), maxCandidates)]
	var found []any
	switch given := r.Args[key].(type) {
	case int64:
		var numbers []int64
		for _, text := range values {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				numbers = append(numbers, n)
			}
		}
		distance := func(n int64) uint64 { return uint64(max(n, given)) - uint64(min(n, given)) }
		slices.SortStableFunc(numbers, func(a, b int64) int { return cmp.Compare(distance(a), distance(b)) })
		for _, n := range numbers {
			found = append(found, n)
		}
	case string:
		for _, text := range nearestTexts(given, values) {
			found = append(found, text)
		}
	case []string:
		for _, text := range append(nearestTexts(strings.Join(given, ","), values), values...) {
			found = append(found, []string{text})
		}
	}
	return found[:min(len(found), few)]
}

// nearestTexts returns what a name or a glob that matches none of the values may have meant.
func nearestTexts(given string, values []string) []string {
	stem := strings.Trim(given, "*")
	var names, globs []string
	near, ok := schema.Nearest(stem, values)
	if ok {
		names = append(names, near)
	}
	// A kernel's name is too long to type, so a part of it is meant: gemm for *gemm*, or *gemn* for the same.
	var words []string
	seen := map[string]bool{}
	for _, value := range values {
		for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !seen[word] && len(words) < maxCandidates {
				seen[word], words = true, append(words, word)
			}
		}
	}
	if stem != "" && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, stem) }) {
		globs = append(globs, "*"+stem+"*")
	} else if word, ok := schema.Nearest(stem, words); ok {
		globs = append(globs, "*"+word+"*")
	}
	if stem != given && ok && len(near) <= len(stem)+2 { // A whole name with a slip, between stars.
		return []string{strings.Replace(given, stem, near, 1), near}
	}
	if stem != given || len(near) > 3*len(stem) {
		return append(globs, names...)
	}
	return append(names, globs...)
}
