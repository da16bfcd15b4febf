package query

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A plan is a verb's relation with the clauses bound to its columns.
type plan struct {
	side     side
	baseline *side
	columns  clause.Columns
	limit    int64
	textLeft int64 // The bytes of text that further rows may have.

	filters []clause.Filter
	budgets []*budget
	sortBy  []relation.SQL
	whole   bool // The late columns are needed before the limit.

	vanished map[choiceOf]string // What vanishedRows has found so far.
}

// newPlan returns the plan, and the problems of the clauses that do not suit the columns.
func newPlan(now side, baseline *side, clauses []clause.Clause, limit, textLeft int64) (*plan, []source.Problem) {
	p := &plan{side: now, baseline: baseline, columns: now.columns, limit: limit, textLeft: textLeft, vanished: map[choiceOf]string{}}
	p.whole = baseline != nil || now.runs != nil || slices.ContainsFunc(p.columns, func(c clause.Column) bool { return c.Late && c.Additive })
	if baseline != nil {
		p.columns = comparedColumns(now, *baseline)
	}
	var problems []source.Problem
	for _, c := range clauses {
		if problem, failed := errors.AsType[source.Problem](p.bind(c)); failed {
			problems = append(problems, problem)
		}
		found, _ := p.columns.Find(clause.Unquote(c.Term.Name.Text))
		p.whole = p.whole || found.Late
	}
	for _, b := range p.budgets {
		if problem, ok := b.nestedSum(p.columns); ok {
			problems = append(problems, problem)
		}
	}
	return p, problems
}

func (p *plan) bind(c clause.Clause) error {
	if err := p.columns.CheckSecondCondition(c); err != nil {
		return err
	}
	switch c.Key {
	case clause.Where:
		f, err := p.columns.Filter(c)
		p.filters = append(p.filters, f)
		return err
	case clause.Sort:
		key, err := p.columns.SortKey(c)
		p.sortBy = append(p.sortBy, key)
		return err
	}
	b, err := p.budget(c)
	if err == nil {
		p.budgets = append(p.budgets, b)
	}
	return err
}

// needsSQL is false for rows that were computed in Go and only have to be cut at the limit.
func (p *plan) needsSQL() bool {
	s := p.side
	return !s.Select.Empty() || !s.Order.Empty() || !s.Judged.Empty() || s.Finish != nil || s.divided || s.runs != nil ||
		p.baseline != nil || len(p.filters)+len(p.budgets)+len(p.sortBy) > 0
}

// unfiltered returns the rows after per and baseline: those that the answer shows, and those of every pair of runs, which budgets judge.
func (p *plan) unfiltered(ctx context.Context, loaded *tables) (shown, pairs selection, err error) {
	now, err := loaded.selection(ctx, p.side, p.whole, p.baseline != nil)
	if err != nil || p.baseline == nil {
		return p.side.shown(now), now, err
	}
	was, err := loaded.selection(ctx, *p.baseline, true, true)
	if err != nil {
		return shown, pairs, err
	}
	shownBaseline := p.baseline.shown(was)
	if p.side.runs != nil && !p.side.averaged {
		shownBaseline = withEachOf(shownBaseline, baselineRunNumber, runNumber, len(p.side.runs))
	}
	shown = compare(p.side, *p.baseline, p.side.shown(now), shownBaseline, p.columns)
	if !p.severalRuns() {
		return shown, shown, nil
	}
	now, was = withEachOf(now, runNumber, baselineRunNumber, p.baselineRuns()), withEachOf(was, baselineRunNumber, runNumber, len(p.side.eachRun()))
	return shown, compare(p.side, *p.baseline, now, was, p.columns), nil
}

func (p *plan) newTable() *result.Table {
	table := &result.Table{Rows: [][]any{}, Totals: map[string]any{}, Main: p.side.Main, Chart: p.side.Chart}
	for _, c := range p.columns {
		table.Columns = append(table.Columns, c.Column.Column)
	}
	return table
}
