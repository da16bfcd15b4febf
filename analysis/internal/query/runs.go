package query

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Under per, baseline or expect a figure is that of one run. So the verb is asked of each run of a trace by itself,
// the answer shows the mean of their rows, and budgets judge them run by run.

// A sideRun is the relation of one run.
type sideRun struct {
	side
	name string
}

// comparesRuns reports whether the query's figures are those of one run, and not sums over all.
func (r *run) comparesRuns() bool {
	return !r.Verb.NoTable && slices.ContainsFunc([]string{keyPer, keyBaseline, clause.Expect}, r.args.Has)
}

// planSide plans the verb on one of the two traces. If that has several runs, bound becomes the first one's.
func (r *run) planSide(ctx context.Context, bound *source.BoundQuery, opened *openedTrace, report func(source.Problem)) (side, error) {
	divided := r.args.Text(keyPer) == perStep
	if r.peeked != nil {
		return newSide(*r.peeked, divided), nil
	}
	runs, declared, err := r.runsOf(ctx, opened)
	if err != nil {
		return side{}, err
	}
	if len(runs) == 0 {
		rel, err := bound.Plan(ctx)
		r.reportWarnings(rel, report)
		return newSide(rel, divided), err
	}

	var planned []sideRun
	warned := map[string]bool{} // Runs repeat each other, and one warning of each kind is enough.
	for i, one := range runs {
		own := r.Verb.Bind(r.verbArgs(), one.Trace)
		if at := slices.IndexFunc(own.Problems, isError); at >= 0 {
			return side{}, ofRun(one.Name, own.Problems[at])
		}
		rel, err := own.Plan(ctx)
		if problem, ok := errors.AsType[source.Problem](err); ok {
			return side{}, ofRun(one.Name, problem)
		} else if err != nil {
			return side{}, err
		}
		r.reportWarnings(rel, func(warning source.Problem) {
			if !warned[warning.Code] {
				warned[warning.Code] = true
				report(ofRun(one.Name, warning))
			}
		})
		if planned = append(planned, sideRun{newSide(rel, divided), one.Name}); i == 0 {
			*bound = own
		}
	}
	// Single events are listed unless they must be matched with a baseline's. Rows by run are each set against the baseline's mean.
	first := planned[0]
	listed := first.Identity.Empty() || first.Listed && r.baseline == nil || first.ByRun && bound != &r.boundBaseline
	return joinRuns(planned, declared, !listed), nil
}

// runsOf returns the runs that the query is to be asked of, or none if it is asked of the whole trace.
func (r *run) runsOf(ctx context.Context, opened *openedTrace) (runs []source.Run, declared bool, err error) {
	if opened == nil || !r.comparesRuns() {
		return nil, false, nil
	}
	if repeated, ok := opened.trace.(source.Repeated); ok {
		return repeated.Runs(ctx, r.args)
	}
	if opened.ref.Runs && len(opened.files) > 1 {
		return nil, false, source.NewProblem(notComparable, "", "a %s trace cannot be judged run by run", opened.from.Name()).
			WithHint("name one run with `path`")
	}
	return nil, false, nil
}

func (r *run) reportWarnings(rel relation.Relation, report func(source.Problem)) {
	codes := r.Source.Codes()
	for _, note := range rel.Warnings {
		problem := source.Problem{Note: note, Severity: diagnostics.Warning}
		if i := slices.IndexFunc(codes, func(c diagnostics.Code) bool { return c.Name == note.Code }); i >= 0 && codes[i].Severity != diagnostics.Error {
			problem.Severity = codes[i].Severity
		}
		report(problem)
	}
}

func ofRun(name string, problem source.Problem) source.Problem {
	problem.Message = "in the run " + name + ", " + problem.Message
	return problem
}

// joinRuns returns the side of some runs. It has the first one's columns, and says of them what that one's relation says.
func joinRuns(runs []sideRun, declared, averaged bool) side {
	joined := runs[0].side
	if len(runs) == 1 {
		return joined
	}
	joined.runs, joined.declared, joined.averaged, joined.Divisor = runs, declared, averaged, divisor
	joined.columns = slices.Clone(joined.columns)
	for i, c := range joined.columns {
		for _, one := range runs {
			own, _ := one.columns.Named(c.Name)
			joined.columns[i].Float = joined.columns[i].Float || own.Float || averaged && clause.IsQuantity(c.Type)
		}
	}
	return joined
}

// eachRun returns the side's runs, or the side itself as its only one.
func (s side) eachRun() []sideRun {
	if s.runs == nil {
		return []sideRun{{side: s}}
	}
	return s.runs
}

// withoutSteps names the side, or else its first run, that has no steps in scope. It returns "" if each has some.
func (s side) withoutSteps(whole string) string {
	for _, one := range s.eachRun() {
		if one.Steps == 0 && one.name != "" {
			return "the run " + one.name
		} else if one.Steps == 0 {
			return whole
		}
	}
	return ""
}

// stackRuns returns the rows of all the runs of a side, each with the number of its run.
func (t *tables) stackRuns(ctx context.Context, s side) (selection, error) {
	var parts []relation.SQL
	for i, one := range s.runs {
		own, err := t.selection(ctx, one.side, true, !s.Identity.Empty())
		if err != nil {
			return selection{}, err
		}
		parts = append(parts, relation.Q("(SELECT * REPLACE (? AS ?), row_number() OVER (ORDER BY ?) AS ? FROM (?))", i, runNumber, own.order, placeInRun, own.rows))
	}
	stacked := selection{rows: relation.Join(" UNION ALL BY NAME ", parts...), order: relation.Join(", ", placeInRun, runNumber)}
	if s.ByRun {
		stacked.order = relation.Join(", ", runNumber, placeInRun)
	}
	return stacked, nil
}

// shown returns the rows that an answer shows of a side, given those of all its runs.
func (s side) shown(stacked selection) selection {
	if !s.averaged {
		return stacked
	}
	means := []relation.SQL{
		identity, repeat, relation.Q("bool_and(?) AS ?", judged, judged), relation.Q("max(?) AS ?", divisor, divisor),
		relation.Q(`min(?) AS "#first-run", arg_min(?, ?) AS "#shown"`, runNumber, placeInRun, runNumber),
	}
	for _, c := range s.columns {
		mean := relation.Q("arg_min(?, ?)", c.SQL(), runNumber)
		switch {
		case c.Additive && !s.ByStep && !s.Listed: // A run that lacks the row has none of its work.
			mean = relation.Q("fsum(?::DOUBLE) / ?", c.SQL(), len(s.runs))
		case clause.IsQuantity(c.Type):
			mean = relation.Q("favg(?::DOUBLE)", c.SQL())
		}
		means = append(means, relation.Q("? AS ?", mean, c.SQL()))
	}
	rows := relation.Q("SELECT *, 0 AS ?, 0 AS ? FROM (SELECT ? FROM (?) GROUP BY ?, ?)",
		runNumber, baselineRunNumber, relation.Join(", ", means...), stacked.rows, identity, repeat)
	return selection{rows: rows, order: relation.Join(", ", s.largestFirst(), relation.Q(`"#first-run", "#shown"`))}
}

// largestFirst returns the order by the column in which the rows of every run descend, so that their means do too.
// It is empty if there is none.
func (s side) largestFirst() relation.SQL {
	candidates := slices.DeleteFunc(slices.Clone(s.columns), func(c clause.Column) bool { return c.Name != s.Main && c.SumOf != s.Main })
	for _, c := range candidates {
		if !slices.ContainsFunc(s.runs, func(one sideRun) bool { return !one.Descends(c.Name) }) {
			return relation.Q("? DESC", c.SQL())
		}
	}
	return relation.SQL{}
}

// withEachOf repeats the rows of one trace's runs for each run of the other trace, so that every pair can be compared.
// Own is the column for the number of a row's run, and other that for the other trace's.
func withEachOf(stacked selection, own, other relation.SQL, otherRuns int) selection {
	stacked.rows = relation.Q(`SELECT runs.* EXCLUDE (?, ?), runs.? AS ?, others.range AS ? FROM (?) runs, range(?) others`,
		runNumber, baselineRunNumber, runNumber, own, other, stacked.rows, otherRuns)
	return stacked
}

// averageTotals makes the totals those of one run, where the table lists the rows of several.
func (p *plan) averageTotals(table *result.Table) {
	if p.side.runs == nil || p.side.averaged {
		return
	}
	for name, total := range table.Totals {
		table.Totals[name] = human.Float(total) / float64(len(p.side.runs))
	}
}
