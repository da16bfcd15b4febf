package spec

import (
	"slices"

	"veloq-lsp/diagnostics"
)

// Narrow keeps the named queries, and the traces that they ask. The mistakes of the others go with them.
func (s *spec) Narrow(names []string) (all []string) {
	var kept, dropped []diagnostics.Span
	asked := map[*traceDecl]bool{}
	s.queries = slices.DeleteFunc(s.queries, func(q *queryDecl) bool {
		if all = append(all, q.name); !slices.Contains(names, q.name) {
			dropped = append(dropped, q.Span())
			return true
		}
		kept, asked[q.trace], asked[q.baseline] = append(kept, q.Span()), true, true
		for _, r := range q.readings { // An alias may take a key from another query.
			for _, k := range r.keys {
				kept = append(kept, k.Span())
			}
		}
		return false
	})
	s.traces = slices.DeleteFunc(s.traces, func(t *traceDecl) bool {
		if !asked[t] {
			dropped = append(dropped, t.Span())
		}
		return !asked[t]
	})
	s.diagnostics = slices.DeleteFunc(s.diagnostics, func(d diagnostics.Diagnostic) bool {
		holds := func(span diagnostics.Span) bool { return span.Contains(d.Span.Start) }
		return slices.ContainsFunc(dropped, holds) && !slices.ContainsFunc(kept, holds)
	})
	return all
}
