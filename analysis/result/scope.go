package result

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// plainScope returns the facts of the scope as text that is safe to show.
func (a Answer) plainScope() []string {
	facts := make([]string, len(a.Scope))
	for i, fact := range a.Scope {
		facts[i] = human.Plain(fact)
	}
	return facts
}

// scopeLine says on one line what the answer's figures are of, if it has any.
func (a Answer) scopeLine() string {
	if a.Table == nil && a.Data == nil {
		return ""
	}
	return human.Join(a.plainScope()...)
}

// Failed reports whether the answer has an error, or a verdict against it, as a plan that does not fit has.
func (a Answer) Failed() bool { return a.Error != nil || strings.HasPrefix(a.Headline, "✗") }

// wideHeadline returns the headline for a place that has room.
func (a Answer) wideHeadline() string { return cmp.Or(a.WideHeadline, a.Headline) }
