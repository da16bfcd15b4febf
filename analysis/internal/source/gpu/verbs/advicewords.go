package verbs

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file words what advise found, and what it could not look for.

var (
	codeUnanswered = Codes.Add(diagnostics.Error, "gpu.finding-unanswered", "The trace cannot show a finding that the query names.",
		"The message says what the rule needs, and how to capture that. `advise` lists such rules beside its rows. "+
			"It is an error in `what-if`. In a clause of `advise` it is a warning, and no budget passes with it.")
	codeHostRulesOnly = Codes.Add(diagnostics.Info, "gpu.advice-without-device-work", "The trace has no kernels, so `advise` applies only the rules for the host.",
		"Those are `input-bound`, `warm-up` and `straggler`. For the others, capture on a GPU with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`. "+
			"`critical-path` and `what-if` work on a trace of the host alone.")
)

// ruleNeeds words each thing that a rule may need.
func ruleNeeds() map[advise.Need]need {
	return map[advise.Need]need{
		advise.NeedsKernels:     {codeNoDeviceWork, "a run on a GPU", tables.DeviceOption},
		advise.NeedsOperators:   needs[trace.Operators],
		advise.NeedsShapes:      needs[trace.Shapes],
		advise.NeedsLaterSteps:  {codeNoSteps, "two or more steps", tables.MoreStepsOption},
		advise.NeedsRanks:       {codeNoCollectives, "the collectives of the other ranks", "a trace on every rank, in one folder"},
		advise.NeedsCapability:  {codeUnanswered, "the device's compute capability", tables.HardwareOption},
		advise.NeedsMemoryKinds: {codeUnanswered, "to know which copies are pageable", tables.MemoryKindsOption},
	}
}

// An unansweredRule is a rule that the trace cannot answer, as the envelope lists it.
type unansweredRule struct {
	Finding string `json:"finding"`
	Code    string `json:"code"`
	Needs   string `json:"needs"`
	Capture string `json:"capture"`
}

func (q *boundQuery) listUnanswered(groups []advise.Unanswered) []unansweredRule {
	rules := []unansweredRule{}
	for _, group := range groups {
		n := ruleNeeds()[group.Need]
		for _, rule := range group.Rules {
			rules = append(rules, unansweredRule{rule.Name(), n.code.Name, n.what, q.trace.HowToCapture(n.option)})
		}
	}
	return rules
}

// warnOfUnanswered says that a trace has no kernels, and that it cannot answer a rule which one of the query's clauses names.
// A budget must not pass because the finding that it guards against could not be looked for.
func (q *boundQuery) warnOfUnanswered(groups []advise.Unanswered) (notes []result.Note) {
	clauses := strings.Join(slices.Concat(q.args.List("where"), q.args.List("expect")), " ")
	for _, group := range groups {
		n := ruleNeeds()[group.Need]
		if group.Need == advise.NeedsKernels {
			notes = append(notes, source.NewProblem(codeHostRulesOnly, "", "%s could not be applied, since the trace has no kernels: capture with %s",
				human.Plural(len(group.Rules), "rule"), q.trace.HowToCapture(n.option)).Note)
		}
		for _, rule := range group.Rules {
			if strings.Contains(clauses, rule.Name()) {
				notes = append(notes, source.NewProblem(codeUnanswered, "", "%s needs %s, so the trace cannot show it: capture with %s",
					rule.Name(), n.what, q.trace.HowToCapture(n.option)).AsLostData().Note)
			}
		}
	}
	return notes
}

// noFindings returns the headline of advice without rows.
func noFindings(advice advise.Advice, incomplete bool) string {
	switch {
	case incomplete:
		return human.Join(incompleteTrace, "no findings")
	case slices.ContainsFunc(advice.Unanswered, func(u advise.Unanswered) bool { return u.Need == advise.NeedsKernels }):
		return "no findings on the host"
	}
	return "no findings"
}

// findingParagraphs says of each row what was seen, what the remedy would gain, and what the remedy is.
func findingParagraphs(_ *boundQuery, table *result.Table) (paragraphs []string) {
	for row := range table.Rows {
		if table.Cell(row, "status") != "removed" {
			sentences := []string{text(table.Cell(row, "seen")), text(table.Cell(row, "prediction")), "Remedy: " + text(table.Cell(row, "remedy"))}
			paragraphs = append(paragraphs, text(table.Cell(row, "finding"))+": "+strings.Join(slices.DeleteFunc(sentences, isEmpty), " "))
		}
	}
	return paragraphs
}

// adviceRemarks says how to read the gains, and which rules could not be answered.
func (q *boundQuery) adviceRemarks(advice advise.Advice) (remarks []string) {
	if advice.Steps == 0 && len(advice.Rows) > 0 {
		remarks = append(remarks, "The trace has no steps, so these are shares of all that it recorded, any start-up included. "+
			"Name the event that stands in for a step with the key steps.")
	}
	if len(advice.Rows) > 1 {
		remarks = append(remarks, "Gains overlap, so they do not add up: what-if replays several findings together.")
	}
	for _, group := range advice.Unanswered {
		names := make([]string, len(group.Rules))
		for i, rule := range group.Rules {
			names[i] = rule.Name()
		}
		n := ruleNeeds()[group.Need]
		remarks = append(remarks, fmt.Sprintf("Not checked: %s. That needs %s: capture with %s.", strings.Join(names, ", "), n.what, q.trace.HowToCapture(n.option)))
	}
	return remarks
}

// seenSentences says what was seen, and with several ranks on which.
func seenSentences(advice advise.Advice, found advise.Row) string {
	switch {
	case advice.Ranks == 1 || found.Rule.ComparesRanks():
		return found.Seen
	case len(found.Ranks) == 1:
		return fmt.Sprintf("Only rank %s shows it. %s", found.Rank, found.Seen)
	}
	return fmt.Sprintf("%d of %d ranks show it, rank %s the most. %s%s", len(found.Ranks), advice.Ranks, found.Rank, findingSpread(advice, found), found.Seen)
}

// predictionSentences words a finding's gain, with what it assumes and what may make it wrong.
func predictionSentences(advice advise.Advice, found advise.Row, incomplete bool) string {
	if !found.Predicted {
		return ""
	}
	bound, time := "about", human.Duration(found.TotalGain/int64(len(found.Ranks)))
	if found.Rule.UpperBound {
		bound = "at most"
	}
	if found.Steps > 0 {
		time = human.Duration(found.TotalGain/found.Steps) + " a step"
	}
	gain := fmt.Sprintf("%s %s (%s), %s.", bound, human.Percent(found.GainShare()), time, found.Assumption)
	if found.TotalGain == 0 {
		gain = "nothing, even " + found.Assumption + "."
	}
	if found.OffPath() {
		return "It is present, but not on the critical path: the predicted gain is " + gain
	}
	sentences := "The predicted gain is " + gain
	if incomplete {
		sentences += " The trace is incomplete, so that is not reliable."
	}
	switch {
	case found.BehindStraggler():
		sentences += fmt.Sprintf(" These ranks wait for rank %s, so they gain nothing until that is faster.", found.Straggler)
	case len(found.Ranks) < advice.Ranks && !found.Straggler.Present():
		sentences += " The job gains that only if the other ranks wait for these."
	}
	return sentences
}
