package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// present adds a table to the outcome, with all that people see beside it.
func (r *run) present(p *plan, metric *headlineMetric, table *result.Table) {
	answer := &r.outcome.Answer
	table.AllClear = table.Matched == 0 && p.side.NoRows != "" && len(p.filters) == 0
	answer.Table, answer.Headline = table, r.headline(p, metric, table)
	r.outcome.Pin = metric.pin(table)
	for row := 0; r.Verb.Link != nil && row < len(table.Rows); row++ {
		if line, ok := r.Verb.Link(table, row); ok {
			if answer.Links == nil {
				answer.Links = map[int]result.SourceLine{}
			}
			answer.Links[row] = line
		}
	}
	r.findMoments(table)
	if r.bound.Remarks != nil {
		answer.Remarks = append(r.bound.Remarks(table), answer.Remarks...)
	}
	if r.bound.FollowUps != nil {
		r.outcome.FollowUps = r.bound.FollowUps(table)
	}
	if r.bound.Drill == nil {
		return
	}
	drill, compared := r.bound.Drill, p.baseline != nil
	r.outcome.Drill = func(row int) (starter source.Starter, ok bool) {
		// The trace has nothing to show of a row that only its baseline has.
		if row < 0 || row >= len(table.Rows) || compared && table.Cell(row, clause.StatusColumn) == statusRemoved {
			return starter, false
		}
		starter, ok = drill(table, row)
		starter.Comment = cmp.Or(starter.Comment, human.Name(p.rowName(table, row), human.HintWidth), p.rowIDs(table, row))
		return starter, ok
	}
}

// rowsWithMoments is as many rows as a report's table shows.
const rowsWithMoments = 2000

// findMoments says of the first rows what a timeline can show of them.
func (r *run) findMoments(table *result.Table) {
	for row := 0; r.Verb.Timeline != nil && row < min(len(table.Rows), rowsWithMoments); row++ {
		if moment, ok := r.Verb.Timeline.Moment(r.args, table, row); ok {
			if table.Moments == nil {
				table.Moments = map[int]result.Moment{}
			}
			table.Moments[row] = moment
		}
	}
}

// headline states the finding: the verdict of the budgets, the change against the baseline, and then the verb's own.
func (r *run) headline(p *plan, metric *headlineMetric, table *result.Table) string {
	finding := human.Plural(table.Matched, "row")
	switch {
	case table.AllClear:
		finding = p.side.NoRows
	case table.Matched == 0:
		finding = "no rows"
	case r.bound.Headline != nil:
		finding = r.bound.Headline(table)
	}
	if p.baseline != nil && table.Matched > 0 {
		// A verb speaks of its first row as the largest, and here that is the one which moved most.
		overall, largestChange := metric.changes(p, table, r.outcome.Answer.Budgets)
		finding = human.Join(overall, cmp.Or(largestChange, finding))
	} else if metric.spread != "" {
		finding = human.Join(human.Plural(len(p.side.runs), "run")+" "+metric.spread, finding)
	}
	switch {
	case len(p.budgets) == 0:
		return finding
	case slices.ContainsFunc(r.outcome.Problems, func(p source.Problem) bool { return p.Code == expectIncomplete.Name }):
		return result.BudgetUnproven.Mark() + " " + human.Join("incomplete", finding)
	case r.failed():
		return result.BudgetMissed.Mark() + " " + finding
	case slices.ContainsFunc(r.outcome.Answer.Budgets, func(b result.Budget) bool { return b.Outcome == result.BudgetInconclusive }):
		return result.BudgetInconclusive.Mark() + " " + finding
	}
	return result.BudgetMet.Mark() + " " + finding
}

// rowName returns the texts that tell people which row is meant. It may be empty.
func (p *plan) rowName(table *result.Table, row int) string {
	var names []string
	for _, c := range p.columns.Labels() {
		if name, ok := table.Cell(row, c.Name).(string); ok {
			if _, plain := clause.ParseLiteral(name).Value(result.Number); plain { // A step or a rank: alone it would say nothing.
				name = p.columns.Short(c) + " " + name
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// rowIDs names a row that has no texts, as in "rank 2, device 0".
func (p *plan) rowIDs(table *result.Table, row int) string {
	var ids []string
	for _, c := range p.columns.Labels() {
		if id, ok := table.Cell(row, c.Name).(int64); ok {
			ids = append(ids, fmt.Sprint(c.Name, " ", id))
		}
	}
	return strings.Join(ids, ", ")
}

// fail ends a run without an answer.
func (r *run) fail(problem source.Problem) {
	r.outcome = Outcome{Problems: append(r.outcome.Problems, problem), Columns: r.outcome.Columns}
}

// conclude returns the outcome, with what every answer has.
func (r *run) conclude() Outcome {
	answer := &r.outcome.Answer
	answer.Source, answer.Verb, answer.Scope = r.Source.Name(), r.Verb.Name, r.scope()
	if brief := human.Brief(answer.Headline); brief != answer.Headline {
		answer.Headline, answer.WideHeadline = brief, human.Whole(answer.Headline)
	}
	if r.trace != nil {
		answer.TracePath, answer.TraceSpan = r.trace.ref.path(), r.trace.trace.Span()
	}
	r.outcome.takeNotes()
	return r.outcome
}

// takeNotes copies the problems into the answer, for those who get nothing else.
func (o *Outcome) takeNotes() {
	o.Answer.Warnings, o.Answer.Error = nil, nil
	for _, problem := range o.Problems {
		if !isError(problem) {
			o.Answer.Warnings = append(o.Answer.Warnings, problem.Note)
		} else if o.Answer.Error == nil {
			o.Answer.Error = &problem.Note
		}
	}
}
