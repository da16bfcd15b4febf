package query

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
)

// A stage is a point in VeloQ's handling of a command at which it can fail.
type stage int

const (
	beforeOpening stage = iota - 2 // Ahead of a trace that cannot be read.
	beforeLimit                    // Ahead of the keys that every table takes.
	asReported                     // The keys that every table takes, and then the verb's own in the verb's order.
	last
)

// errorStages makes a command with several mistakes report the same one as VeloQ, since an envelope holds one error.
// A key is a code without its source's name, after a verb's name if it holds for that verb alone.
var errorStages = map[string]stage{
	"command.invalid-interval":          beforeOpening,
	"collectives query.limit-too-small": beforeOpening,

	"query.unknown-type":         beforeLimit,
	"query.empty-type-selection": beforeLimit,
	"command.invalid-duration":   beforeLimit,
	"query.missing-time-bound":   beforeLimit,
	"query.invalid-from":         beforeLimit,
	"query.invalid-to":           beforeLimit,
	"query.empty-time-window":    beforeLimit,

	"query.name-filter-conflict": last,
	"query.invalid-name-glob":    last,
	"query.invalid-name-regex":   last,
}

func stageOf(verb source.Verb, problem source.Problem) stage {
	_, code, _ := strings.Cut(problem.Code, ".")
	return cmp.Or(errorStages[verb.Name+" "+code], errorStages[code], asReported)
}

// inReportingOrder joins the problems of the keys that every table takes with those of a verb's own keys.
func inReportingOrder(verb source.Verb, shared, own []source.Problem) []source.Problem {
	problems := slices.Concat(shared, own)
	slices.SortStableFunc(problems, func(a, b source.Problem) int { return cmp.Compare(stageOf(verb, a), stageOf(verb, b)) })
	return problems
}
