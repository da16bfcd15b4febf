package spec

import (
	"path/filepath"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

// followUps returns the fixes that add the queries which lead on from a query's answer:
// those that its verb proposes, or else one that drills into each of its first rows.
func (s *spec) followUps(q *queryDecl) (fixes []diagnostics.Fix) {
	r, a, err := s.answered(q.name)
	if err != nil {
		return nil
	}
	offer := func(fix diagnostics.Fix, ok bool) {
		if ok && len(fix.Edits) > 0 {
			fixes = append(fixes, fix)
		}
	}
	for _, starter := range a.FollowUps {
		offer(s.addQuery(r.target(), starter, "Add a query"))
	}
	for row := 0; row < maxOffers && len(a.FollowUps) == 0; row++ {
		offer(s.Drill(q.name, row))
	}
	return fixes
}

// withFixes returns some findings of a trace, each with the fixes that add its queries to the end of the spec.
func (s *spec) withFixes(findings []document.Finding, from source.Source, trace *traceDecl) []document.Finding {
	if len(s.queries) == 0 {
		return findings
	}
	findings = slices.Clone(findings)
	to := queryTarget{source: from, trace: trace, below: s.queries[len(s.queries)-1]}
	for i := range findings {
		findings[i].Spec = document.File{Path: s.path, Text: s.tree.Text}
		for _, query := range findings[i].Queries {
			if fix, ok := s.addQuery(to, query, "Add a query to "+human.Plain(filepath.Base(s.path))); ok && len(fix.Edits) > 0 {
				findings[i].Fixes = append(findings[i].Fixes, fix)
			}
		}
	}
	return findings
}
