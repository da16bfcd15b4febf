package verbs

import (
	"fmt"
	"slices"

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
	codeUnanswered = Codes.Add(diagnostics.Error, "gpu.finding-unanswered", "The trace cannot show the finding that `what-if` is asked to replay.",
		"The message says what the rule needs, and how to capture that. `advise` lists such rules beside its rows.")
	codeHostRulesOnly = Codes.Add(diagnostics.Info, "gpu.advice-without-device-work", "The trace has no kernels, so `advise` applies only the rules for the host.",
		"Those are `input-bound`, `warm-up` and `straggler`. For the others, capture on a GPU with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`. "+
			"`critical-path` and `what-if` work on a trace of the host alone.")
)

// ruleNeeds words each thing that a rule may need.
func ruleNeeds() map[advise.Need]need {
	return map[advise.Need]need{
		advise.NeedsKernels:     {codeNoDeviceWork, "kernels", tables.DeviceOption},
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

func (q *boundQuery) warnOfNoKernels(groups []advise.Unanswered) []result.Note {
	at := slices.IndexFunc(groups, func(u advise.Unanswered) bool { return u.Need == advise.NeedsKernels })
	if at < 0 {
		return nil
	}
	return []result.Note{source.NewProblem(codeHostRulesOnly, "", "%s could not be applied, since the trace has no kernels: capture with %s",
		human.Plural(len(groups[at].Rules), "rule"), q.trace.HowToCapture(tables.DeviceOption)).Note}
}

// seenSentences says what was seen, and with several ranks on which.
func seenSentences(advice advise.Advice, found advise.Row) string {
	switch {
	case advice.Ranks == 1 || found.Rule.ComparesRanks():
		return found.Seen
	case len(found.Ranks) == 1:
		return fmt.Sprintf("Only rank %s shows it. %s", found.Rank, found.Seen)
	}
	return fmt.Sprintf("%d of %d ranks show it, rank %s the most. %s", len(found.Ranks), advice.Ranks, found.Rank, found.Seen)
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
	if found.OffPath() {
		return "It is present, but not on the critical path: the predicted gain is " + gain
	}
	sentences := "The predicted gain is " + gain
	if incomplete {
		sentences += " The trace is incomplete, so that is not reliable."
	}
	late := slices.IndexFunc(advice.Rows, func(r advise.Row) bool { return r.Rule.ComparesRanks() })
	switch {
	case found.Rule.ComparesRanks():
	case late >= 0 && !slices.Contains(found.Ranks, advice.Rows[late].Rank):
		sentences += fmt.Sprintf(" These ranks wait for rank %s, so they gain nothing until that is faster.", advice.Rows[late].Rank)
	case len(found.Ranks) < advice.Ranks:
		sentences += " The job gains that only if these ranks are the ones that the others wait for."
	}
	return sentences
}
