package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var (
	codeNoChange = Codes.Add(diagnostics.Error, "gpu.change-missing", "`what-if` is not told what to change.",
		"Give `scale` with filters that select events, as in `type: kernel` and `scale: 0.5`. Or give `findings`, to replay the remedies that `advise` proposes.")
	codeBadScale = Codes.Add(diagnostics.Error, "gpu.invalid-scale", "`scale` is no factor.",
		"It multiplies the time of the selected events: `0.5` makes them twice as fast, `0` removes them and `2` makes them twice as slow. It is at most 1000.")
	codeUnknownFinding = Codes.Add(diagnostics.Error, "gpu.unknown-finding", "`findings` has a word that is no finding with a remedy to replay.",
		"The message lists them. They are the values of the column `finding` of `advise`.")
	codeNothingChanged = Codes.Add(diagnostics.Warning, "gpu.nothing-to-change", "`what-if` found nothing to change, so it predicts nothing.",
		"The named findings have no trace in these steps, or none of the selected calls waits for the device, or the selected events ran on threads that "+
			"neither have a step nor launch work. The model knows such threads, as it knows DataLoader workers, only by the time that the step waits for them: "+
			"select that wait instead.")
)

const (
	whatIfName = "what-if"
	// largestScale keeps replayed times far from the limits of 64 bits.
	largestScale = 1000
)

type whatIfRow struct {
	rowName
	analyze.Prediction
	incomplete bool
}

var whatIfFields = relation.Fields[*whatIfRow]{
	keyField[*whatIfRow](),
	relation.Of(rankColumn, func(r *whatIfRow) any { return r.Rank.Cell() }),
	relation.Of(relation.Col("measured_ns", result.Duration, "The sum of the steps' windows, as they were recorded.").Summed(),
		func(r *whatIfRow) any { return r.Measured }),
	relation.Of(relation.Col("predicted_ns", result.Duration, "What a replay with the change predicts for them.").Summed(),
		func(r *whatIfRow) any { return r.Predicted }),
	relation.Of(relation.Col("gain_ns", result.Duration, "The predicted gain. It is negative for a change that slows the steps down.").Summed(),
		func(r *whatIfRow) any { return r.Measured - r.Predicted }),
	relation.Of(relation.Col("gain_pct", result.Percent, "The predicted gain as a share of the measured time."),
		func(r *whatIfRow) any { return percent(r.Measured-r.Predicted, r.Measured) }),
	relation.Of(relation.Col("step_count", result.Number, "The number of steps. A trace without steps is one window.").Detailed(),
		func(r *whatIfRow) any { return r.Steps }),
	relation.Of(relation.Col("comm_pct", result.Percent, "Communication's share of the measured critical path. The rank with the least sets the job's pace.").Detailed(),
		func(r *whatIfRow) any { return percent(r.Comm, r.Measured) }),
	relation.Of(incompleteColumn, func(r *whatIfRow) any { return orNil(r.incomplete) }),
	identityField[*whatIfRow](),
	relation.Of(stepsColumn, func(r *whatIfRow) any { return r.Steps }),
}

func findingChoices() (choices []schema.Choice) {
	for _, rule := range advise.Rules {
		if !rule.NoReplay {
			choices = append(choices, schema.Choice{Value: rule.Name(), Doc: rule.Code.Summary})
		}
	}
	return choices
}

func whatIfVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: whatIfName, Doc: "Predicts the steps' time after a change, by replaying them.", Limit: 100,
			Fields: append([]schema.Field{
				{Name: "scale", Doc: "Multiplies the time of the events that the filters select: `0.5` halves it, and `0` removes it. " +
					"For an operator or a function that is its time on the host. Select its kernels with `type: kernel` and `under`."},
				{Name: "findings", Kind: schema.List, Choices: findingChoices(), Doc: "Replays the remedies of these findings of `advise` together."},
				{Name: "whole-host", Kind: schema.Boolean, Doc: "Makes `scale` apply to all of the host's time, between events too, in place of what the filters select."},
				{Name: "unblock", Kind: schema.Boolean, Doc: "The calls that the filters select no longer wait for the device."},
			}, eventFields...),
		},
		shapes: [][]relation.Column{whatIfFields.Columns()},
		check:  checkWhatIf, plan: planWhatIf, headline: whatIfHeadline,
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			args := q.carried("step")
			maps.Copy(args, deviceArgs(table, row))
			return source.Starter{Name: "its-critical-path", Verb: "critical-path", Args: args}, true
		},
	}
}

func checkWhatIf(q *boundQuery) {
	// Rows are by rank, so the query need not say which ranks it means.
	given := q.args
	q.args = maps.Clone(given)
	q.args["all-ranks"] = true
	q.checkEvents(nil)
	q.args = given

	if q.checkGraph(); q.filter.Types != 0 && q.filter.Types.Within(trace.DeviceTypes) {
		q.require(trace.DeviceWork, "type", q.args.List("type")[0])
	}
	for _, word := range q.args.List("findings") {
		if rule := advise.FindRule(word); rule == nil || rule.NoReplay {
			q.report(unknownWord(codeUnknownFinding, "findings", word, "a finding with a remedy to replay", findingChoices()))
		}
	}

	selects := slices.ContainsFunc([]string{"name", "name-regex", "under", "only", "duration"}, q.args.Has)
	switch written := q.args.Text("scale"); {
	case q.args.Has("scale"):
		if _, ok := parseScale(written); !ok {
			q.report(badScale(written))
		}
	case q.args.Bool("whole-host"), !q.args.Bool("unblock") && (selects || len(q.args.List("findings")) == 0):
		q.report(source.NewProblem(codeNoChange, "", "what-if needs `scale`, to say how the time of the selected events changes").
			WithHint("write `scale: 0.5` to halve it, or name `findings` of advise without filters").
			WithFix("Halve their time", source.Set("scale", "0.5")).WithFix("Remove their time", source.Set("scale", "0")))
	}
}

func parseScale(written string) (float64, bool) {
	factor, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	return factor, err == nil && factor >= 0 && factor <= largestScale
}

func badScale(written string) source.Problem {
	problem := source.NewProblem(codeBadScale, "scale", "`scale` %q is not a number from 0 to %d", written, largestScale).
		WithHint("write 0.5 for half the time, or 0 for none")
	if number, cut := strings.CutSuffix(written, "%"); cut {
		if percentage, ok := parseScale(number); ok {
			mended := fmt.Sprint(percentage / 100)
			problem = problem.WithFix("Use "+mended, source.Set("scale", mended))
		}
	}
	return problem
}

func (q *boundQuery) experiment(ctx context.Context) (experiment analyze.Experiment, err error) {
	experiment.Unblock, experiment.WholeHost = q.args.Bool("unblock"), q.args.Bool("whole-host")
	if factor, ok := parseScale(q.args.Text("scale")); ok {
		experiment.Scale = &factor
	}
	var rules []*advise.Rule
	for _, name := range q.args.List("findings") {
		rules = append(rules, advise.FindRule(name))
	}
	if len(rules) > 0 {
		experiment.Also, err = advise.Remedies(ctx, q.trace, q.filter, rules)
	}
	return experiment, err
}

func planWhatIf(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	experiment, err := q.experiment(ctx)
	if err != nil {
		return relation.Relation{}, err
	}
	predictions, err := analyze.WhatIf(ctx, q.trace, q.filter, experiment)
	if unanswered, ok := errors.AsType[advise.UnansweredError](err); ok {
		n := ruleNeeds()[unanswered.Need]
		err = source.NewProblem(n.code, "findings", "%s needs %s: capture with %s", unanswered.Rule.Name(), n.what, q.trace.HowToCapture(n.option)).At(unanswered.Rule.Name())
	}
	if err != nil {
		return relation.Relation{}, q.graphProblem(err)
	}

	rows, all := q.whatIfRows(predictions)
	warnings := q.warnOfPath(len(rows), all.Stall, all.Measured)
	if !all.Changed {
		// A gain of 0 would look like an answer. If the filters select nothing, the engine says which of them is at fault.
		rows, warnings = nil, warnOfNoChange(experiment, all)
	}
	incomplete, err := q.lacksData(ctx, warnings)
	for _, row := range rows {
		row.incomplete = incomplete
	}
	rel := answer(q, whatIfFields, rows, "predicted_ns")
	rel.Divisor, rel.Warnings = relation.Ident(stepsColumn.Name), warnings
	rel.Remarks = q.whatIfRemarks(experiment, len(rows), all)
	if !all.Changed && len(warnings) > 0 {
		rel.NoRows = "nothing to change"
	}
	return rel, err
}

// whatIfRows makes a row of each rank, with all its cycles. It also returns the sum of all rows.
func (q *boundQuery) whatIfRows(predictions []analyze.Prediction) (rows []*whatIfRow, all analyze.Prediction) {
	byKey := map[string]*whatIfRow{}
	for _, p := range predictions {
		key := whatIfName + "|rank:" + p.Rank.String() + fileKey(p.File.FirstCycle)
		if byKey[key] == nil {
			byKey[key] = &whatIfRow{rowName: rowName{key, fmt.Sprint(len(rows))}, Prediction: analyze.Prediction{Rank: p.Rank}}
			if p.Rank.Present() && q.trace.MultiRank() && !q.filter.Rank.Present() {
				byKey[key].identity = "rank:" + p.Rank.String()
			}
			rows = append(rows, byKey[key])
		}
		byKey[key].Add(p)
		all.Add(p)
	}
	return rows, all
}

// whatIfRemarks says what a prediction of this kind leaves out.
func (q *boundQuery) whatIfRemarks(experiment analyze.Experiment, rows int, all analyze.Prediction) (remarks []string) {
	if rows == 0 {
		return nil
	}
	if experiment.Scale != nil && all.SelectedEvents > 0 && all.SelectedWork == 0 && q.trace.Has(trace.DeviceWork) {
		remarks = append(remarks, "Only time on the host was scaled. To change the kernels that those events launch, select them with type: kernel and under.")
	}
	if all.Comm > 0 || q.trace.MultiRank() {
		remarks = append(remarks, "A replay keeps each rank's waits for the others as they were, so the job's gain is that of the rank that waits least.")
	}
	return remarks
}

func warnOfNoChange(experiment analyze.Experiment, all analyze.Prediction) []result.Note {
	because := func(reason string) source.Problem {
		return source.NewProblem(codeNothingChanged, "", "there is nothing to change: %s", reason)
	}
	switch {
	case experiment.Unblock && all.SelectedEvents > 0:
		return []result.Note{because("none of the selected events is a call that waits for the device").Note}
	case all.OutsideEvents > 0: // Changing them may well gain something, so no budget may pass on this.
		return []result.Note{because("the selected events ran on threads that neither have a step nor launch work").AsLostData().Note}
	case all.SelectedEvents > 0:
		return []result.Note{because("the selected events took no time").Note}
	case experiment.Also != nil && all.Measured > 0:
		return []result.Note{because("these steps show no trace of the named findings").Note}
	}
	return nil
}

// whatIfHeadline speaks of the rank that waits least for the others. A replay leaves those waits as they are,
// so only that rank's gain is likely to be the job's.
func whatIfHeadline(q *boundQuery, table *result.Table) string {
	figure := func(row int, column string) float64 { return human.Float(table.Cell(row, column)) }
	pacing := 0
	for row := range table.Rows {
		if cmp.Or(cmp.Compare(figure(row, "comm_pct"), figure(pacing, "comm_pct")), cmp.Compare(figure(pacing, "predicted_ns"), figure(row, "predicted_ns"))) < 0 {
			pacing = row
		}
	}
	steps, unit := 1.0, ""
	if figure(pacing, "step_count") > 0 {
		if unit = "/step"; !q.perStep() {
			steps = figure(pacing, "step_count")
		}
	}
	measured, predicted := human.Duration(figure(pacing, "measured_ns")/steps), human.Duration(figure(pacing, "predicted_ns")/steps)
	if number, suffix, _ := strings.Cut(measured, " "); strings.HasSuffix(predicted, " "+suffix) {
		measured = number
	}
	verdict := "gain " + human.Percent(figure(pacing, "gain_pct"))
	if gain := figure(pacing, "gain_pct"); gain < 0 {
		verdict = "loss " + human.Percent(-gain)
	}
	var rank string
	if len(table.Rows) > 1 && table.Cell(pacing, "rank") != nil {
		rank = "rank " + label(table.Cell(pacing, "rank"))
	}
	return human.Join(incompleteMark(table), measured+" → "+predicted+unit, verdict, rank)
}
