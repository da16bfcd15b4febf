package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A finding is a diagnostic of one query. Its span may lie in text that other queries use too.
type finding struct {
	diagnostics.Diagnostic
	query *queryDecl
	// For a diagnostic that the engine raised:
	reading *reading
	problem *source.Problem
}

func findings(q *queryDecl, found ...diagnostics.Diagnostic) []finding {
	list := make([]finding, len(found))
	for i, d := range found {
		list[i] = finding{Diagnostic: d, query: q}
	}
	return list
}

// isOfForm reports whether the mistake is in how the query is written, which the engine does not see.
func (f finding) isOfForm() bool { return f.problem == nil || f.Code == invalidValue.Name }

// A place tells mistakes apart, however they are worded.
type place struct {
	span diagnostics.Span
	code string
}

func placeOf(d diagnostics.Diagnostic) place { return place{d.Span, d.Code} }

func diagnosticOf(p source.Problem, span diagnostics.Span) diagnostics.Diagnostic {
	message := p.Message
	if len(p.Chain) > 0 && !strings.Contains(message, p.Chain[0]) {
		message += ": " + p.Chain[0]
	}
	return diagnostics.Diagnostic{Span: span, Severity: p.Severity, Code: p.Code, Message: message, Hint: p.Hint}
}

func noteOf(d *diagnostics.Diagnostic) *result.Note {
	return &result.Note{Code: d.Code, Message: d.Message, Hint: d.Hint}
}

// merge returns the findings that the spec has not reported yet, and makes one diagnostic of those that several queries share.
func (s *spec) merge(found []finding) []diagnostics.Diagnostic {
	type identity struct {
		place
		message string
	}
	var order []identity
	groups := map[identity][]finding{}
	for _, f := range found {
		id := identity{placeOf(f.Diagnostic), f.Message}
		group := groups[id]
		if s.reported[id.place] || len(group) > 0 && group[len(group)-1].query == f.query {
			continue
		}
		if groups[id] = append(group, f); group == nil {
			order = append(order, id)
		}
	}
	merged := make([]diagnostics.Diagnostic, len(order))
	for i, id := range order {
		merged[i] = s.mergeGroup(groups[id])
	}
	return merged
}

// mergeGroup returns one diagnostic for the same finding of one or more queries. Each of its fixes mends them all:
// in the shared text if no other query depends on that, and otherwise in each query.
func (s *spec) mergeGroup(group []finding) diagnostics.Diagnostic {
	first := group[0]
	d := first.Diagnostic
	if len(group) == 1 && first.query.Span().Contains(d.Span.Start) {
		return d
	}
	for _, f := range group {
		d.Related = append(d.Related, diagnostics.Related{Span: f.query.Key.Span, Message: "in the query " + f.query.name})
	}
	if first.problem == nil {
		return d
	}
	d.Fixes = nil
	for _, fix := range first.problem.Fixes {
		edits := s.editShared(first.reading, fix.Edits, len(group))
		if edits == nil {
			edits = editEach(group, fix.Title)
		}
		if _, err := diagnostics.Apply(s.tree.Text, edits); err == nil {
			d = d.WithFix(fix.Title, edits...)
		}
	}
	return d
}

// editEach joins the edits of each finding's fix with the given title. It returns nil unless all have one.
func editEach(group []finding, title string) []diagnostics.Edit {
	var edits []diagnostics.Edit
	for _, f := range group {
		i := slices.IndexFunc(f.Fixes, func(fix diagnostics.Fix) bool { return fix.Title == title })
		if i < 0 {
			return nil
		}
		for _, edit := range f.Fixes[i].Edits {
			if !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	return edits
}

// isShared reports whether a finding may be another query's too.
func (s *spec) isShared(f finding) bool {
	if !f.query.Span().Contains(f.Span.Start) {
		return true
	}
	for _, r := range f.query.readings {
		for _, k := range r.keys {
			if s.users[k.Key] > 1 && k.Span().Contains(f.Span.Start) {
				return true
			}
		}
	}
	return false
}
