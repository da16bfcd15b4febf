package result

import "veloq-lsp/analysis/internal/human"

// plainScope returns the facts of the scope as text that is safe to show.
func (a Answer) plainScope() []string {
	facts := make([]string, len(a.Scope))
	for i, fact := range a.Scope {
		facts[i] = human.Plain(fact)
	}
	return facts
}

// scopeLine says on one line what the answer's figures are of.
func (a Answer) scopeLine() string { return human.Join(a.plainScope()...) }
