package verbs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

const adviseName = "advise"

type adviceRow struct {
	rowName
	advise.Row
	gain       any // In nanoseconds, for one rank. Nil without a prediction.
	seen       string
	prediction string
	evidence   source.Starter
	incomplete bool
}

// predicted returns a cell that a finding has only if its remedy was replayed.
func (r adviceRow) predicted(cell any) any {
	if !r.Predicted {
		return nil
	}
	return cell
}

// exampleTime returns the cell for one end of the finding's example.
func (r adviceRow) exampleTime(time int64) any {
	if r.Example.Length() == 0 {
		return nil
	}
	return time + r.File.Base()
}

var adviceFields = relation.Fields[adviceRow]{
	keyField[adviceRow](),
	relation.Of(relation.Col("finding", result.Text, "The finding's name. `veloq-lsp explain advice.NAME` has its page.").OneOf(findingNames()...),
		func(r adviceRow) any { return r.Rule.Name() }),
	relation.Of(relation.Col("gain_ns", result.Duration, "What a replay predicts that the remedy would gain, as the mean of the ranks that show the finding. "+
		"Gains overlap, so they do not add up: `what-if` replays several together."),
		func(r adviceRow) any { return r.gain }),
	relation.Of(relation.Col("gain_pct", result.Percent, "The predicted gain as a share of the steps."),
		func(r adviceRow) any { return r.predicted(r.GainShare()) }),
	relation.Of(relation.Col("measure", result.Number, "The figure that the rule has a threshold on.").Floating().Detailed(),
		func(r adviceRow) any { return r.Measure }),
	relation.Of(relation.Col("measure_unit", result.Text, "What the measure counts.").Detailed(),
		func(r adviceRow) any { return r.Rule.Unit }),
	relation.Of(relation.Col("location", result.Text, "Where most of it is: the operator, and with stacks the user's own function."),
		func(r adviceRow) any {
			return orNil(strings.Join(slices.DeleteFunc([]string{r.Operator, r.Function}, isEmpty), " in "))
		}),
	relation.Of(relation.Col("seen", result.Text, "What was seen.").Detailed(),
		func(r adviceRow) any { return r.seen }),
	relation.Of(relation.Col("prediction", result.Text, "The predicted gain in words, with what it assumes.").Detailed(),
		func(r adviceRow) any { return orNil(r.prediction) }),
	relation.Of(relation.Col("remedy", result.Text, "What to try.").Detailed(),
		func(r adviceRow) any { return r.Remedy }),
	relation.Of(relation.Col("evidence", result.JSON, "A query that shows it: a verb and its keys.").Detailed(),
		func(r adviceRow) any { return evidenceCell(r.evidence) }),
	relation.Of(relation.Col("code", result.Text, "The finding's code.").Detailed(),
		func(r adviceRow) any { return r.Rule.Code.Name }),
	relation.Of(relation.Col("critical", result.Boolean, "Whether it is on the critical path: the predicted gain is 2% or more.").Detailed(),
		func(r adviceRow) any { return r.predicted(!r.OffPath()) }),
	relation.Of(relation.Col("upper_bound", result.Boolean, "Whether the replay removed the time altogether, so that a real remedy gains less.").Detailed(),
		func(r adviceRow) any { return r.predicted(r.Rule.UpperBound) }),
	relation.Of(relation.Col("op", result.Text, "The operator of `location`.").Detailed(),
		func(r adviceRow) any { return orNil(r.Operator) }),
	relation.Of(relation.Col("user_frame", result.Text, "The function of `location`.").Detailed(),
		func(r adviceRow) any { return orNil(r.Function) }),
	relation.Of(relation.Col("rank_count", result.Number, "The number of ranks that show it.").Detailed(),
		func(r adviceRow) any { return int64(len(r.Ranks)) }),
	relation.Of(relation.Col("rank", result.ID, "The rank that would gain the most. The location and the example are from it.").Detailed(),
		func(r adviceRow) any { return r.Rank.Cell() }),
	relation.Of(relation.Col("waits_for_rank", result.ID, "Present if only ranks that wait for this straggler show it. Their gain would go to more waiting.").Detailed(),
		func(r adviceRow) any {
			if !r.BehindStraggler() {
				return nil
			}
			return r.Straggler.Cell()
		}),
	relation.Of(relation.Col("row_id", result.Text, "The event that is its largest example, if one is.").Detailed(),
		func(r adviceRow) any {
			if r.Example.Length() == 0 || r.Example.Event == dependency.None {
				return nil
			}
			return r.File.RowID(int64(r.Example.Event), r.Example.Type)
		}),
	relation.Of(relation.Col("start_ns", result.Timestamp, "When its largest example began.").Detailed(),
		func(r adviceRow) any { return r.exampleTime(r.Example.Start) }),
	relation.Of(relation.Col("end_ns", result.Timestamp, "When that ended.").Detailed(),
		func(r adviceRow) any { return r.exampleTime(r.Example.End) }),
	relation.Of(incompleteColumn, func(r adviceRow) any { return orNil(r.incomplete) }),
	identityField[adviceRow](),
	relation.Of(stepsColumn, func(r adviceRow) any { return r.Steps }),
}

func findingNames() (names []string) {
	for _, rule := range advise.Rules {
		names = append(names, rule.Name())
	}
	return names
}

func isEmpty(text string) bool { return text == "" }

func adviseVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: adviseName, Doc: "Says what to fix, in order of the gain that a replay of the steps predicts.",
			Fields: windowScopeFields, Link: linkFrame("user_frame"),
		},
		shapes: [][]relation.Column{adviceFields.Columns()},
		check:  (*boundQuery).checkGraph, plan: planAdvice, headline: adviceHeadline,
		drill: drillEvidence, remarks: findingParagraphs, followUps: adviceFollowUps,
	}
}

func planAdvice(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	advice, err := advise.Advise(ctx, q.trace, q.filter)
	if err != nil {
		return relation.Relation{}, q.graphProblem(err)
	}
	if advice.Ranks == 0 && (!q.perStep() || q.trace.Has(trace.Steps)) { // The engine words a want of steps to divide by.
		return relation.Relation{}, q.noWindow()
	}
	warnings := q.warnOfPath(advice.Ranks, advice.Stall, advice.Length)
	incomplete, err := q.lacksData(ctx, warnings)

	rel := answer(q, adviceFields, q.adviceRows(advice, incomplete), "gain_pct")
	rel.Divisor, rel.Warnings = relation.Ident(stepsColumn.Name), slices.Concat(warnings, q.warnOfUnanswered(advice.Unanswered))
	rel.NoRows, rel.Remarks = noFindings(advice, incomplete), q.adviceRemarks(advice)
	rel.Auxiliary = struct {
		auxiliary
		Unanswered []unansweredRule `json:"unanswered"`
	}{q.auxiliary(), q.listUnanswered(advice.Unanswered)}
	rel.Chart = result.Chart{Kind: result.Stacked, Labels: []string{"finding"}, Values: []string{"gain_pct"}}
	return rel, err
}

func (q *boundQuery) adviceRows(advice advise.Advice, incomplete bool) []adviceRow {
	rows := make([]adviceRow, len(advice.Rows))
	for i, found := range advice.Rows {
		name := found.Rule.Name()
		rows[i] = adviceRow{
			rowName: rowName{adviseName + "|finding:" + name, name}, Row: found,
			seen: seenSentences(advice, found), prediction: predictionSentences(advice, found, incomplete), evidence: q.evidence(found), incomplete: incomplete,
		}
		switch {
		case !found.Predicted:
		case q.perStep() && found.Steps > 0:
			rows[i].gain = float64(found.TotalGain) / float64(found.Steps)
		default:
			rows[i].gain = found.TotalGain / int64(len(found.Ranks))
		}
	}
	return rows
}

// worthFixing reports whether a row's remedy would gain the job something now.
func worthFixing(table *result.Table, row int) bool {
	return table.Cell(row, "critical") != false && table.Cell(row, "waits_for_rank") == nil && table.Cell(row, "status") != "removed"
}

func adviceHeadline(_ *boundQuery, table *result.Table) string {
	top := 0
	for top < len(table.Rows) && !worthFixing(table, top) {
		top++
	}
	count := table.Matched
	for row := range table.Rows {
		if table.Cell(row, "status") == "removed" { // Only the baseline shows it.
			count--
		}
	}
	if count == 0 {
		return "no findings"
	}
	if top == len(table.Rows) {
		return human.Join(incompleteMark(table), human.Plural(count, "finding")+" off the critical path")
	}
	var gain, more string
	switch share := human.Percent(human.Float(table.Cell(top, "gain_pct"))); {
	case incompleteMark(table) != "" || table.Cell(top, "gain_pct") == nil:
	case table.Cell(top, "upper_bound") == true:
		gain = "gain up to " + share
	default:
		gain = "gain about " + share
	}
	if count > 1 {
		more = fmt.Sprint(count-1, " more")
	}
	headline := human.Join(incompleteMark(table), text(table.Cell(top, "finding")), gain)
	if whole := human.Join(headline, more); len([]rune(whole)) <= human.HintWidth {
		return whole
	}
	return headline
}

// canAdvise reports whether advise would answer without an error.
func canAdvise(t *trace.Trace) bool {
	q := &boundQuery{trace: t}
	if q.checkGraph(); len(q.problems) > 0 {
		return false
	}
	// Ranks are alike, so the first file speaks for all. Its graph is kept for the question itself, if it fits.
	scopes, err := dependency.Scopes(t, t.Files[0], trace.Filter{})
	return err == nil && len(scopes) > 0
}
