package analysis

import (
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/textfile"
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
	latest := textfile.Difference(old.Text(), next.content.Text)
	edits := []diagnostics.Edit{latest, earliest(latest, old.Text(), next.content.Text)}
	// After a bug the remaining parts are merely evaluated anew.
	_ = bug.Catch("comparing two texts", func() error {
		for _, part := range old.parts {
			if basis := before.Basis(part.Key); basis == "" || basis != after.Basis(part.Key) {
				continue
			}
			for _, edit := range edits {
				m := mover{edit: edit, path: next.path}
				if moved := m.part(part); !m.lost {
					kept[part.Key] = moved
					break
				}
			}
		}
		return nil
	})
	return kept
}

// earliest slides an insertion or a deletion back as far as it has the same effect. Where a new line
// starts like the one that it is put before, only this reading of the edit spares that line.
func earliest(edit diagnostics.Edit, before, after string) diagnostics.Edit {
	span, length := edit.Span, len(edit.Text)
	for span.Start > 0 && before[span.End-1] == after[span.Start+length-1] {
		span.Start, span.End = span.Start-1, span.End-1
	}
	return diagnostics.Edit{Span: span, Text: after[span.Start : span.Start+length]}
}

// A mover copies values to their places after an edit.
type mover struct {
	edit diagnostics.Edit
	path string
	lost bool // The edit touched one of the spans, so it has no certain place.
}

func (m *mover) span(s diagnostics.Span) diagnostics.Span {
	// Text beside a span leaves it whole; but an empty span could belong on either side of it.
	switch whole := s.Start < s.End; {
	case s.End < m.edit.Span.Start, whole && s.End == m.edit.Span.Start:
	case s.Start > m.edit.Span.End, whole && s.Start == m.edit.Span.End:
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
