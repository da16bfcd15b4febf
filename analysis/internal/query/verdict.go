package query

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// The codes of budgets that are not simply met or missed.
var (
	expectIncomplete = catalog.Add(diagnostics.Error, "spec.expect-incomplete",
		"A budget's figure rests on incomplete data, so it proves nothing.",
		"The message has the cause: a file is cut short or was not read, the profiler dropped kernels, the two traces have different ranks, "+
			"or work of the baseline no longer matches a filter on names. Any of these makes a slow run look fast. Record the trace again, or widen "+
			"the filter. If the loss is intended, as when two kernels were fused into one, add `allow-incomplete: true` to the query.")
	expectInconclusive = catalog.Add(diagnostics.Warning, "spec.expect-inconclusive",
		"The median run misses a budget, but the best run meets it.",
		"The runs differ by more than the budget's margin, so the miss may be noise. Record more runs, use a quieter machine, "+
			"or budget a count. `check` passes with this warning, and `check --strict` fails.")
	ranksDiffer = catalog.Add(diagnostics.Warning, "spec.ranks-differ",
		"The runs that a query compares have different ranks.",
		"Sums over their ranks differ for that reason alone. Most often a rank's file is missing. Add it, or choose one rank with `rank`.")
)

const (
	maxBudgetRows = 3  // The rows that a missed budget names.
	nameWidth     = 60 // Of a row's name in a message.
)

// giveVerdicts judges the budgets. It adds the verdict on each to the answer, and reports those that are not met.
func (r *run) giveVerdicts(ctx context.Context, p *plan, pairs selection) error {
	if err := p.judge(ctx, r.store, p.budgets, p.filtered(pairs)); err != nil {
		return err
	}
	lost := r.lostData(p)
	for _, b := range p.budgets {
		verdict, problem, err := r.verdictOn(ctx, p, b, pairs, lost)
		if err != nil {
			return err
		}
		if verdict.Outcome != result.BudgetMet {
			verdict.Reason = problem.Message
			problem.Message += describeRows(verdict.Rows, b, p.baseline != nil)
			r.report(problem)
		}
		r.outcome.Answer.Budgets = append(r.outcome.Answer.Budgets, verdict)
	}
	return nil
}

// verdictOn returns a budget's verdict, and the problem of one that is not met. Lost says what data the traces have lost.
func (r *run) verdictOn(ctx context.Context, p *plan, b *budget, pairs selection, lost string) (verdict result.Budget, problem source.Problem, err error) {
	j := b.judgement
	verdict = result.Budget{Item: b.Item, Outcome: result.BudgetUnproven}
	if problem, empty := p.noRows(b); empty {
		return verdict, problem, nil
	}
	if j.value != nil {
		verdict.Measured = show(b.Kind, j.value, b.Signed)
	}
	if spread, ok := j.spread(); ok && clause.IsQuantity(b.Kind) {
		verdict.Spread = "±" + show(b.Kind, spread, false)
	}
	if j.now != nil || j.was != nil {
		kind := b.figure.Type
		if b.JudgesRows() {
			kind = result.Number
		}
		verdict.Trace, verdict.Baseline = show(kind, j.now, false), show(kind, j.was, false)
	}

	if !r.args.Bool(keyAllowIncomplete) {
		if lost == "" {
			if lost, err = r.vanishedRows(ctx, p, b, pairs.rows); err != nil {
				return verdict, problem, err
			}
		}
		if lost == "" {
			lost = p.fewerSteps(b)
		}
		if lost != "" {
			return verdict, b.Problem(expectIncomplete, "%s = %s proves nothing: %s", b.TermText(), verdict.Measured, lost).
				WithHint("if that is intended, add `allow-incomplete: true`").
				WithFix("Allow incomplete data", source.Set(keyAllowIncomplete, true)), nil
		}
	}
	if j.missed == 0 {
		verdict.Outcome = result.BudgetMet
		return verdict, problem, nil
	}

	if err := r.findWorstRows(ctx, p, b, pairs, &verdict); err != nil {
		return verdict, problem, err
	}
	message := p.describeMiss(b, verdict)
	if bound, _ := b.bound(); j.bestMeet && b.Signed && b.isUpperBound() && bound > 0 {
		verdict.Outcome = result.BudgetInconclusive
		return verdict, b.Problem(expectInconclusive, "%s, but the best run meets the budget, so this may be noise", message).
			WithHint("record more runs, or use a quieter machine"), nil
	}
	verdict.Outcome = result.BudgetMissed
	return verdict, b.Problem(expectFailed, "%s", message), nil
}

// noRows returns the problem of a budget that has nothing to judge in some pair.
func (p *plan) noRows(b *budget) (source.Problem, bool) {
	at := slices.IndexFunc(b.judgement.all, func(r reading) bool { return r.known == 0 || r.present == 0 && !b.countsRows() })
	if at < 0 || p.side.NoRows != "" && !strings.HasPrefix(b.Op, ">") {
		return source.Problem{}, false
	}
	empty := b.judgement.all[at]
	problem := b.Problem(expectNoRows, "there are no rows to judge %q on", b.Item).WithHint("mend the filters, or write rows == 0 if none is the goal")
	if empty.known > 0 {
		problem.Message += ": only the baseline has any, so the work may have been renamed or not recorded"
	}
	if p.side.runs != nil {
		problem = ofRun(p.side.runs[empty.run].name, problem)
	}
	return problem, true
}

var missedBy = map[string]string{
	"<": "is not below", "<=": "is above", ">": "is not above", ">=": "is below", "==": "is not", "!=": "must not be",
}

// describeMiss says by how much a budget is missed.
func (p *plan) describeMiss(b *budget, verdict result.Budget) string {
	j, measured := b.judgement, verdict.Measured
	if bound, ok := b.bound(); ok && bound != human.Float(j.value) && show(b.Kind, bound, b.Signed) == measured {
		measured = showExactly(b.Kind, j.value) // Rounded, it would seem to meet the budget.
	}
	miss := missedBy[b.Op] + " " + b.Literal.Written
	message := fmt.Sprintf("%s = %s %s", b.TermText(), measured, miss)
	switch {
	case b.Op == "!=":
		message = b.TermText() + " " + miss
	case b.Signed && math.IsInf(human.Float(j.value), 0):
		message = fmt.Sprintf("the baseline has none of this work, so %s %s", b.TermText(), miss)
	}

	var details []string
	if b.eachRow && len(verdict.Rows) > 0 {
		message += " for " + verdict.Rows[0].Name
	}
	if verdict.Baseline != "" {
		details = append(details, verdict.Trace+" against "+verdict.Baseline+" in the baseline")
	}
	if b.eachRow && j.known > 1 {
		details = append(details, fmt.Sprintf("missed in %s of %s", human.Count(j.missed), human.Plural(j.known, "row")))
	}
	if details = append(details, p.describeRuns(b, verdict.Spread)...); len(details) > 0 {
		message += " (" + strings.Join(details, "; ") + ")"
	}
	return message
}

// describeRuns says which runs a budget's figure is that of.
func (p *plan) describeRuns(b *budget, spread string) (details []string) {
	for i, s := range []*side{&p.side, p.baseline} {
		if s == nil || s.runs == nil {
			continue
		}
		runs := human.Plural(len(s.runs), []string{"run", "baseline run"}[i])
		if b.judgesMedian(s) {
			details = append(details, "the median of "+runs)
		} else {
			details = append(details, "the worst case of "+runs)
		}
	}
	if spread != "" {
		details = append(details, "spread "+spread)
	}
	return details
}

// findWorstRows adds to the verdict the rows that did most to miss a budget: those that miss it themselves, or else those that
// moved most in the wrong direction, or else the largest. For a budget on each row it also adds the worst one's two figures.
func (r *run) findWorstRows(ctx context.Context, p *plan, b *budget, pairs selection, verdict *result.Budget) error {
	figure := b.figure
	if !clause.IsQuantity(figure.Type) {
		figure = newHeadlineMetric(p).column
	}
	shown, now, was, among := relation.Q("NULL"), relation.Q("NULL"), relation.Q("NULL"), judged
	if figure.Name != "" {
		shown = figure.SQL()
	}
	if delta, compared := p.columns.Named(clause.DeltaObject + "." + figure.Name); compared {
		shown, now, was = delta.SQL(), figure.SQL(), relation.Ident(clause.BaselineObject+"."+figure.Name)
	}
	order := relation.Q("(?)::DOUBLE ? NULLS LAST", shown, b.worstFirst())
	switch {
	case b.eachRow:
		among, order = b.missedRows(), relation.Q("? ?, abs((?)::DOUBLE) DESC NULLS LAST", b.SQL, b.worstFirst(), shown)
	case p.baseline != nil && b.JudgesRows():
		among, order = relation.And(judged, relation.Q("NOT (? AND ?)", inTrace, inBaseline)), relation.Q("abs((?)::DOUBLE) DESC NULLS LAST", shown)
	case p.baseline != nil:
		among = relation.And(judged, relation.Q("? != 0", shown))
	}
	statement := relation.Q("SELECT ?, ?, ?, ? FROM (?) WHERE ? ORDER BY ?, ? LIMIT ?",
		p.rowLabel(pairs), shown, now, was, b.judgement.rows, among, order, pairs.order, maxBudgetRows)
	first := true
	return r.store.Each(ctx, statement, func(row []any) error {
		if first && b.eachRow && b.Signed {
			verdict.Trace, verdict.Baseline = show(figure.Type, row[2], false), show(figure.Type, row[3], false)
		}
		if first = false; row[0] != nil {
			named := result.BudgetRow{Name: human.Name(text(row[0]), nameWidth)}
			if row[1] != nil {
				named.Figure = show(figure.Type, row[1], p.baseline != nil)
			}
			verdict.Rows = append(verdict.Rows, named)
		}
		return nil
	})
}

// describeRows returns the end of a message that lists a missed budget's rows. It is empty if there are none to add.
func describeRows(rows []result.BudgetRow, b *budget, compared bool) string {
	var lead string
	switch {
	case b.eachRow: // The message has named the first.
		lead, rows = "also missed by", rows[min(len(rows), 1):]
	case compared:
		lead = "moved most:"
	case b.isUpperBound():
		lead = "largest:"
	default:
		lead = "smallest:"
	}
	if len(rows) == 0 {
		return ""
	}
	parts := make([]string, len(rows))
	for i, row := range rows {
		if parts[i] = row.Name; row.Figure != "" {
			parts[i] += " (" + row.Figure + ")"
		}
	}
	return "; " + lead + " " + strings.Join(parts, ", ")
}
