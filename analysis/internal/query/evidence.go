package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A budget passes only on evidence. This file finds the reasons for which a figure may be too low to be trusted.

// maxVanished is the share of the baseline's figure, in percent, that may have left a filter on names unremarked.
const maxVanished = 1

// lostData says what data the traces of a query have lost, or returns "".
func (r *run) lostData(p *plan) string {
	for _, problem := range r.outcome.Problems {
		if problem.LostData {
			return problem.Message
		}
	}
	if lost := lostOf(r.trace, &p.side); lost != "" {
		return lost
	}
	if lost := lostOf(r.baseline, p.baseline); lost != "" {
		return "in the baseline, " + lost
	}
	return p.differentRanks()
}

func lostOf(opened *openedTrace, s *side) string {
	if opened == nil {
		return ""
	}
	for _, one := range s.eachRun() {
		if one.LostData != "" {
			return one.LostData
		}
	}
	for _, warning := range opened.trace.Warnings() {
		if warning.LostData {
			return warning.Message
		}
	}
	return ""
}

// A namedRun is a run of either trace, with the words that name it in a message.
type namedRun struct {
	side
	words string
}

func (p *plan) namedRuns() (runs []namedRun) {
	for i, s := range []*side{&p.side, p.baseline} {
		whole := []string{"the trace", "the baseline"}[i]
		switch {
		case s == nil:
		case s.runs == nil:
			runs = append(runs, namedRun{*s, whole})
		default:
			for _, one := range s.runs {
				runs = append(runs, namedRun{one.side, whole + "'s run " + one.name})
			}
		}
	}
	return runs
}

// differentRanks says how the ranks of two runs differ, or returns "". The number of a run's only rank does not matter.
func (p *plan) differentRanks() string {
	runs := p.namedRuns()
	missing := func(own, others []string) string {
		lacking := slices.DeleteFunc(slices.Clone(others), func(rank string) bool { return slices.Contains(own, rank) })
		if len(lacking) == 0 || len(own) == 1 && len(others) == 1 {
			return ""
		}
		return human.List(lacking)
	}
	lacks := func(a, b namedRun) string {
		if ranks := missing(a.Ranks, b.Ranks); ranks != "" {
			return fmt.Sprintf("%s lacks %s, which %s has", a.words, ranks, b.words)
		}
		if ranks := missing(a.DeviceRanks, b.DeviceRanks); ranks != "" {
			return fmt.Sprintf("%s lacks the device work of %s, which %s has", a.words, ranks, b.words)
		}
		return ""
	}
	for _, other := range runs[1:] {
		if difference := cmp.Or(lacks(runs[0], other), lacks(other, runs[0])); difference != "" {
			return difference
		}
	}
	return ""
}

// vanishedRows says which work of the baseline may have been renamed out of the query's filters, or returns "".
func (r *run) vanishedRows(ctx context.Context, p *plan, b *budget, unfiltered relation.SQL) (string, error) {
	figure := b.figure
	if !figure.Additive {
		figure = newHeadlineMetric(p).column
	}
	if p.baseline == nil || b.countsRows() || !figure.Additive {
		return "", nil
	}
	key := choiceOf{figure.Name, p.choose(b)}
	if known, ok := p.vanished[key]; ok {
		return known, nil
	}
	var cause string
	for _, find := range []func() ([]vanishing, error){
		func() ([]vanishing, error) { return p.vanishedNames(ctx, figure) },
		func() ([]vanishing, error) { return r.removedRows(ctx, p, figure, unfiltered) },
	} {
		found, err := find()
		if err != nil {
			return "", err
		}
		if len(found) == 0 {
			continue
		}
		worst := pick(found, key.choice, p.baselineRuns(), func(a, b vanishing) int { return cmp.Compare(b.percent, a.percent) })
		if worst.percent > maxVanished {
			cause = fmt.Sprintf("%s of the baseline's %s has names that the trace lacks, such as %s, so work may have been renamed out of the filter",
				human.Percent(worst.percent), p.columns.Short(figure), human.Name(worst.largest, nameWidth))
			break
		}
	}
	p.vanished[key] = cause
	return cause, nil
}

// A choiceOf is a column, and the runs that are chosen for a budget on it.
type choiceOf struct {
	column string
	choice choice
}

// A vanishing is the part of a baseline's figure that the trace has no name for, in one pair.
type vanishing struct {
	percent float64
	largest string
}

// vanishedNames compares what the verb's own filters on names select in each pair. It returns nil if the query has no such filter.
func (p *plan) vanishedNames(ctx context.Context, figure clause.Column) (found []vanishing, err error) {
	if p.side.Names == nil {
		return nil, nil
	}
	var names [2][]map[string]relation.NamedAmount // Of each run of the trace, and of its baseline.
	for i, s := range []*side{&p.side, p.baseline} {
		for _, one := range s.eachRun() {
			selected, err := one.Names(ctx, figure.Column)
			if err != nil {
				return nil, err
			}
			names[i] = append(names[i], selected)
		}
	}
	for _, now := range names[0] {
		for _, was := range names[1] {
			found = append(found, vanishedOf(now, was))
		}
	}
	return found, nil
}

func vanishedOf(now, was map[string]relation.NamedAmount) vanishing {
	var gone float64
	var largest relation.NamedAmount
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if _, kept := now[key]; !kept {
			if gone += was[key].Percent; was[key].Percent > largest.Percent {
				largest = was[key]
			}
		}
	}
	return vanishing{gone, largest.Name}
}

// removedRows finds the removed rows of each pair that are judged though their successors may not be: because where leaves
// out added rows, or because a verb that cannot list its names has a filter on them. It returns nil if neither can be.
func (r *run) removedRows(ctx context.Context, p *plan, figure clause.Column, unfiltered relation.SQL) (found []vanishing, err error) {
	byName := p.side.Names == nil && slices.ContainsFunc(r.givenFilters(), func(key string) bool { return key == "name" || key == "name-regex" })
	if !byName && len(p.filters) == 0 {
		return nil, nil
	}
	old, _ := p.columns.Named(clause.BaselineObject + "." + figure.Name)
	kept := relation.Q("coalesce(?, false)", p.where())
	removed := relation.And(judged, kept, relation.Q("NOT ?", inTrace))
	var s summary
	all := s.add(aggregateOf("sum", old.Value(), relation.And(judged, kept)).SQL)
	gone := s.add(aggregateOf("sum", old.Value(), removed).SQL)
	hidden := s.add(aggregateOf("sum", figure.Value(), relation.And(judged, relation.Q("NOT ? AND NOT ?", kept, inBaseline))).SQL)
	largest := s.add(relation.Q("arg_max(?, CASE WHEN ? THEN ? END)", p.rowLabel(selection{}), removed, old.SQL()))
	return found, p.summarizePairs(ctx, r.store, &s, unfiltered, func(pair) {
		var v vanishing
		if whole := human.Float(*all); whole > 0 && (byName || 100*human.Float(*hidden)/whole > maxVanished) {
			v = vanishing{100 * human.Float(*gone) / whole, cmp.Or(text(*largest), "a removed row")}
		}
		found = append(found, v)
	})
}

// fewerSteps says that a budget on totals is met only because of the numbers of steps, or returns "".
func (p *plan) fewerSteps(b *budget) string {
	j := b.judgement
	bound, isQuantity := b.bound()
	if p.baseline == nil || p.side.divided || p.side.ByStep || p.side.Exact || !b.Signed || !b.figure.Additive || !isQuantity || !b.Orders() ||
		p.side.Listed && !b.calls("sum") || j.missed > 0 {
		return ""
	}
	steps, baselineSteps := p.side.eachRun()[j.run].Steps, p.baseline.eachRun()[j.baselineRun].Steps
	if steps == 0 || baselineSteps == 0 || steps == baselineSteps {
		return ""
	}
	factor := float64(baselineSteps) / float64(steps)
	var value float64
	switch {
	case b.Kind == result.Percent:
		value = (100+human.Float(j.value))*factor - 100
	case j.now != nil:
		value = human.Float(j.now)*factor - human.Float(j.was)
	default:
		return ""
	}
	if value == bound || value < bound == b.isUpperBound() {
		return ""
	}
	return fmt.Sprintf("the trace has %s and its baseline %d, and with equal numbers it would be %s: add `per: step`",
		human.Plural(steps, "step"), baselineSteps, show(b.Kind, value, true))
}

// warnOfDifferentScopes reports runs whose totals differ only because their steps or their ranks do.
func (r *run) warnOfDifferentScopes(p *plan) {
	runs := p.namedRuns()
	first := runs[0]
	at := slices.IndexFunc(runs, func(other namedRun) bool { return other.Steps != first.Steps })
	if at > 0 && !first.divided && first.hasSums() {
		other := runs[at]
		if other.words == "the baseline" {
			other.words = "its baseline"
		}
		problem := source.NewProblem(stepsDiffer, keyBaseline, "%s has %s and %s %d, so their totals differ for that alone",
			first.words, human.Plural(first.Steps, "step"), other.words, other.Steps)
		if first.Steps > 0 && other.Steps > 0 {
			problem = problem.WithHint("add per: step").WithFix("Compare per step", source.Set(keyPer, perStep))
		}
		r.report(problem)
	}
	// A budget says it in its own words.
	if difference := p.differentRanks(); difference != "" && !r.args.Has(clause.Expect) {
		r.report(source.NewProblem(ranksDiffer, keyBaseline, "%s, so their totals differ for that alone", difference).
			WithHint("add the missing files, or choose a rank that all have"))
	}
}

func text(cell any) string {
	s, _ := cell.(string)
	return s
}
