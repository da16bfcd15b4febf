package query

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A run is one attempt at a query.
type run struct {
	*engine
	Query
	trace, baseline *openedTrace       // Either may be nil.
	peeked          *relation.Relation // If set, it stands in for the verb's plan.

	args                 schema.Args       // With defaults.
	bound, boundBaseline source.BoundQuery // The keys as the verb has read them for each trace.
	outcome              Outcome
}

func (r *run) report(problems ...source.Problem) {
	r.outcome.Problems = append(r.outcome.Problems, problems...)
}

func (r *run) failed() bool { return slices.ContainsFunc(r.outcome.Problems, isError) }

// execute fills the outcome. What the user can mend is among its problems, or is the error.
func (r *run) execute(ctx context.Context) error {
	r.args = r.fullArgs()
	clauses, plannable := r.bind()
	if !plannable {
		return nil
	}
	now, err := r.planSide(ctx, &r.bound, r.trace, func(warning source.Problem) { r.report(warning) })
	if err != nil {
		return err
	}
	r.outcome.Answer.Auxiliary, r.outcome.Answer.Remarks = now.Auxiliary, now.Remarks
	if r.Verb.NoTable {
		r.outcome.Answer.Data = now.Data
		if r.bound.Headline != nil {
			r.outcome.Answer.Headline = r.bound.Headline(&result.Table{})
		}
		return nil
	}

	switch {
	case !now.divided || now.withoutSteps("the query") == "":
	case !now.hasSums() && now.Divisor.Empty():
		r.report(source.NewProblem(noSteps, keyPer, "%s has no columns that are known to be sums, so it has none to divide by steps", r.Verb.Name).
			WithFix("Remove per", source.Remove(keyPer)))
	case !r.stepsFilteredAway(ctx):
		r.report(r.noSteps(now.withoutSteps("the query"), r.trace))
	}
	was, err := r.baselineSide(ctx, now)
	if err != nil {
		return err
	}
	p, problems := newPlan(now, was, clauses, r.rowLimit(), r.limits.text)
	r.outcome.Columns = p.columns.Choices()
	r.warnOfDifferentScopes(p)
	if r.report(problems...); r.failed() {
		return nil
	}
	return r.tabulate(ctx, p)
}

// bind reads the keys for each trace. It reports what is wrong with the keys, and whether the verb's own are sound.
// A broken clause does not stop the planning, so that the other clauses are checked too.
func (r *run) bind() (clauses []clause.Clause, plannable bool) {
	r.bound = r.Verb.Bind(r.verbArgs(), r.trace.sourceTrace())
	own := slices.Clip(r.bound.Problems)
	if r.baseline != nil && !slices.ContainsFunc(own, isError) {
		if r.baseline.from.Name() != r.Source.Name() {
			own = append(own, source.NewProblem(notComparable, keyBaseline, "a %s trace cannot be compared with a %s trace",
				r.Source.Name(), r.baseline.from.Name()).WithFix("Remove baseline", source.Remove(keyBaseline)))
		} else {
			r.boundBaseline = r.Verb.Bind(r.args, r.baseline.trace)
			for _, problem := range r.boundBaseline.Problems {
				if isError(problem) {
					own = append(own, ofBaseline(problem))
				}
			}
		}
	}
	clauses, shared := checkTableKeys(r.Source, r.Verb, r.args)
	r.report(inReportingOrder(r.Verb, shared, own)...)
	missing := func(field schema.Field) bool { return field.Required && !r.args.Has(field.Name) }
	return clauses, !slices.ContainsFunc(own, isError) && !slices.ContainsFunc(r.Verb.Fields, missing)
}

func ofBaseline(problem source.Problem) source.Problem {
	problem.Message = "in the baseline, " + problem.Message
	if problem.Key == "" {
		problem.Key = keyBaseline
	}
	return problem
}

// baselineSide returns the side to compare with, or nil if the query has no baseline.
func (r *run) baselineSide(ctx context.Context, now side) (*side, error) {
	if r.baseline == nil {
		return nil, nil
	}
	if now.Identity.Empty() {
		r.report(source.NewProblem(notComparable, keyBaseline, "the rows of %s cannot be matched with another trace's", r.Verb.Name).
			WithHint("compare with a verb that groups its rows").WithFix("Remove baseline", source.Remove(keyBaseline)))
		return &now, nil // Its columns still serve to check the clauses.
	}
	was, err := r.planSide(ctx, &r.boundBaseline, r.baseline, func(warning source.Problem) { r.report(ofBaseline(warning)) })
	if problem, ok := errors.AsType[source.Problem](err); ok {
		return nil, ofBaseline(problem)
	} else if err != nil {
		return nil, err
	}
	if without := was.withoutSteps("the baseline"); now.divided && now.Steps > 0 && without != "" {
		r.report(r.noSteps(without, nil))
	}
	return &was, nil
}

// tabulate computes the table of a sound plan, and judges it.
func (r *run) tabulate(ctx context.Context, p *plan) (err error) {
	loaded := &tables{store: r.store}
	defer loaded.drop()
	metric := newHeadlineMetric(p)
	var from, pairs selection
	var table *result.Table
	if !p.needsSQL() {
		table, err = p.cut(metric)
	} else if from, pairs, err = p.unfiltered(ctx, loaded); err == nil {
		if err = r.checkGlobLiterals(ctx, p, from); err != nil || r.failed() {
			return err
		}
		table, err = p.fetch(ctx, r.store, from, metric)
	}
	if err == nil && p.severalRuns() {
		err = metric.judgeRuns(ctx, r.store, p, p.filtered(pairs))
	}
	if err == nil {
		err = r.giveVerdicts(ctx, p, pairs)
	}
	if err != nil {
		return err
	}

	if shown := int64(len(table.Rows)); shown < table.Matched && (!r.args.Has(keyLimit) || shown < r.args.Int(keyLimit)) {
		problem := source.NewProblem(rowLimit.Of(r.Source), keyLimit, "only the first %s of %s rows are returned", human.Count(shown), human.Count(table.Matched))
		if shown < r.maxRows() {
			problem = problem.WithHint("more would hold over %s of text", human.Bytes(r.limits.text))
		}
		r.report(problem.WithFix("Set a limit", source.Set(keyLimit, shown)))
	}
	if table.Matched == 0 && p.side.NoRows == "" && r.peeked == nil && !slices.ContainsFunc(p.budgets, func(b *budget) bool { return b.JudgesRows() }) {
		problem, blamed, err := r.blameWhere(ctx, p, from)
		if err != nil {
			return err
		}
		if !blamed {
			problem, blamed = r.blameFilter(ctx)
		}
		if blamed {
			r.report(problem)
		}
	}
	r.present(p, metric, table)
	return nil
}
