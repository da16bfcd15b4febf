package analysis

import (
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/bug"
)

// keepParts returns the parts of a snapshot that still hold for the next revision, moved to their new places.
func keepParts(old *Snapshot, next *revision) map[string]result.Part {
	kept := map[string]result.Part{}
	if old.Text() == next.content.Text {
		for _, part := range old.parts {
			kept[part.Key] = part
		}
		return kept
	}
	before, wasKeeper := old.rev.doc.(document.Keeper)
	after, isKeeper := next.doc.(document.Keeper)
	if !wasKeeper || !isKeeper {
		return nil
	}
	edit := diagnostics.Difference(old.Text(), next.content.Text)
	// After a bug the remaining parts are merely evaluated anew.
	_ = bug.Catch("comparing two texts", func() error {
		for _, part := range old.parts {
			if basis := before.Basis(part.Key); basis == "" || basis != after.Basis(part.Key) {
				continue
			}
			m := mover{edit: edit, path: next.path}
			if moved := m.part(part); !m.lost {
				kept[part.Key] = moved
			}
		}
		return nil
	})
	return kept
}

// A mover copies values to their places after an edit.
type mover struct {
	edit diagnostics.Edit
	path string
	lost bool // The edit touched one of the spans, so it has no certain place.
}

func (m *mover) span(s diagnostics.Span) diagnostics.Span {
	switch {
	case s.End < m.edit.Span.Start:
	case s.Start > m.edit.Span.End:
		by := len(m.edit.Text) - (m.edit.Span.End - m.edit.Span.Start)
		s.Start, s.End = s.Start+by, s.End+by
	default:
		m.lost = true
	}
	return s
}

func (m *mover) part(p result.Part) result.Part {
	p.Diagnostics = changed(p.Diagnostics, m.diagnostic)
	p.Answers = changed(p.Answers, func(a *result.Answer) { a.Span = m.span(a.Span) })
	p.Hints = changed(p.Hints, func(h *result.Hint) { h.Offset = m.span(diagnostics.Span{Start: h.Offset, End: h.Offset}).Start })
	return p
}

func (m *mover) diagnostic(d *diagnostics.Diagnostic) {
	d.Span = m.span(d.Span)
	d.Related = changed(d.Related, func(r *diagnostics.Related) {
		if r.Path == "" || r.Path == m.path {
			r.Span = m.span(r.Span)
		}
	})
	d.Fixes = changed(d.Fixes, func(f *diagnostics.Fix) {
		f.Edits = changed(f.Edits, func(e *diagnostics.Edit) { e.Span = m.span(e.Span) })
	})
}

// changed returns a copy of items with each one changed.
func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}
