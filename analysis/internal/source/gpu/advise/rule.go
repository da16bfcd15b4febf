package advise

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// A Rule detects one finding.
type Rule struct {
	Code diagnostics.Code // Its name is "advice." and the rule's.
	// Unit says what the measure counts.
	Unit string
	// UpperBound says that the replay removes the time altogether, so that a real remedy gains less.
	UpperBound bool
	// NoReplay marks a finding that only qualifies the others, and has no gain of its own.
	NoReplay bool

	threshold float64 // The finding is present from this measure on.
	// hostOnly marks a rule that a trace without kernels can answer.
	hostOnly bool
	// byGain marks a rule whose measure is the gain itself, as a percentage.
	byGain bool
	// find measures the pattern on one rank. It is nil for the rule that compares ranks.
	find func(*rank) (pattern, error)
}

// A pattern is what a rule measured on one rank, whether or not that reaches its threshold.
type pattern struct {
	needs   Need // If it is set, the rule cannot be answered.
	measure float64
	remedy  dependency.Change
	// describe words the finding. It is called only for a pattern that is present, and may take longer than measuring.
	describe func(*Finding) error
}

// The units of measures.
const (
	ofSteps      = "% of the step"
	ofKernelTime = "% of kernel time"
)

// Rules lists every rule.
var Rules = []*Rule{
	inputBound, warmUp, allocatorChurn, launchBound, hostSection, hostSync, pageableCopy,
	fp32NoTensorCores, misalignedGEMM, unfusedAttention, unfusedOptimizer, elementwiseChain, layoutConversion,
	exposedComm, straggler, profilerOverhead,
}

// Codes lists the codes of the findings.
var Codes explain.Catalog

const codePrefix = "advice."

// code declares a finding's code. Its page has the cause and the remedy, and then an example in Python.
func code(name, summary, page, example string) diagnostics.Code {
	return Codes.Add(diagnostics.Info, codePrefix+name, summary, page+"\n\n```python"+example+"```")
}

// Name returns the finding's name, such as input-bound.
func (r *Rule) Name() string { return strings.TrimPrefix(r.Code.Name, codePrefix) }

// ComparesRanks reports whether the rule looks at all ranks together, rather than at each by itself.
func (r *Rule) ComparesRanks() bool { return r.find == nil }

// FindRule returns the rule with a name, or nil.
func FindRule(name string) *Rule {
	if at := slices.IndexFunc(Rules, func(r *Rule) bool { return r.Name() == name }); at >= 0 {
		return Rules[at]
	}
	return nil
}

// share returns a part as a percentage of the whole, which may be 0.
func share(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}

// shortName returns an event's name as a sentence can hold it.
func shortName(name string) string { return human.Name(name, 72) }
