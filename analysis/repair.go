package analysis

import (
	"context"

	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// maxRepairs bounds the fixes tried on one document, since each costs an evaluation.
const maxRepairs = 500

// Repair applies the fixes that need no one to look at them, until none is left. It returns the resulting snapshot
// and the titles of the fixes, and changes no file: [Snapshot.Bytes] gives the file to write.
//
// Such a fix is the first of an error, removes that error, and is not marked as unsafe.
// They are applied one at a time, because two may add the same key.
func (w *Workspace) Repair(ctx context.Context, s *Snapshot) (repaired *Snapshot, titles []string, err error) {
	seen := map[string]bool{s.Text(): true}
	for len(seen) <= maxRepairs {
		next, title, err := w.repairOne(ctx, s, seen)
		if err != nil {
			return nil, nil, err
		}
		if next == nil {
			break
		}
		s, titles = next, append(titles, title)
	}
	return s, titles, nil
}

// repairOne returns nil if no fix is left. It tries no text twice, which ends cycles of fixes.
func (w *Workspace) repairOne(ctx context.Context, s *Snapshot, seen map[string]bool) (*Snapshot, string, error) {
	for _, d := range s.Diagnostics() {
		if d.Severity != diagnostics.Error || len(d.Fixes) == 0 || d.Fixes[0].Unsafe || len(seen) > maxRepairs {
			continue
		}
		data, err := s.rev.content.Edited(d.Fixes[0].Edits)
		if err != nil {
			return nil, "", err
		}
		content := textfile.Decode(data)
		kind := match(w.kinds, s.Path(), []byte(content.Text))
		if seen[content.Text] || kind == nil {
			continue
		}
		seen[content.Text] = true
		next, err := w.evaluate(ctx, parse(kind, s.Path(), content, nil))
		if err != nil {
			return nil, "", err
		}
		if next.count(d) < s.count(d) {
			return next, d.Fixes[0].Title, nil
		}
	}
	return nil, "", nil
}

// count returns how many diagnostics say what d says.
func (s *Snapshot) count(d diagnostics.Diagnostic) (n int) {
	for _, other := range s.Diagnostics() {
		if other.Code == d.Code && other.Message == d.Message {
			n++
		}
	}
	return n
}
