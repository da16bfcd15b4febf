package analysis

import (
	"context"

	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// maxRepairs bounds the texts tried for one document, since each costs an evaluation.
const maxRepairs = 500

// Repair applies the fixes that need no one to look at them, until none is left. It returns the resulting snapshot
// and the titles of the fixes, and changes no file: [Snapshot.Bytes] gives the file to write.
//
// Such a fix is the first of an error, removes that error, and is not marked as unsafe.
func (w *Workspace) Repair(ctx context.Context, s *Snapshot) (repaired *Snapshot, titles []string, err error) {
	seen := map[string]bool{s.Text(): true}
	batchSize := maxRepairs
	for len(seen) <= maxRepairs {
		// Many fixes are tried with one evaluation. While that fails the batches shrink, down to single fixes.
		if batch := independent(s, batchSize); len(batch) > 1 {
			next, err := w.tryFixes(ctx, s, batch, seen)
			if err != nil {
				return nil, nil, err
			}
			if batchSize = len(batch) / 2; next != nil && removesOnly(s, next, batch) {
				for _, d := range batch {
					titles = append(titles, d.Fixes[0].Title)
				}
				s, batchSize = next, 2*len(batch)
			} else if next != nil {
				delete(seen, next.Text()) // Single fixes may still arrive there.
			}
			continue
		}
		next, title, err := w.repairOne(ctx, s, seen)
		if err != nil {
			return nil, nil, err
		}
		if next == nil {
			break
		}
		s, titles, batchSize = next, append(titles, title), 2
	}
	return s, titles, nil
}

func isFixable(d diagnostics.Diagnostic) bool {
	return d.Severity == diagnostics.Error && len(d.Fixes) > 0 && !d.Fixes[0].Unsafe
}

// independent returns the first few fixable errors, as long as they have one code and each fix only replaces text of its own.
// Fixes that add text are never among them, because two may add the same key.
func independent(s *Snapshot, most int) (batch []diagnostics.Diagnostic) {
	end := -1
	for _, d := range s.Diagnostics() {
		if !isFixable(d) {
			continue
		}
		edits := d.Fixes[0].Edits
		if len(batch) == most || len(batch) > 0 && d.Code != batch[0].Code || len(edits) != 1 {
			break
		}
		span := edits[0].Span
		if span.Start <= end || span.Start == span.End {
			break
		}
		batch, end = append(batch, d), span.End
	}
	return batch
}

// removesOnly reports whether the errors of the batch are gone from next, and no other has come.
func removesOnly(before, next *Snapshot, batch []diagnostics.Diagnostic) bool {
	allowed := countErrors(before.Diagnostics())
	for key, n := range countErrors(batch) {
		allowed[key] -= n
	}
	for key, n := range countErrors(next.Diagnostics()) {
		if n > allowed[key] {
			return false
		}
	}
	return true
}

// repairOne returns nil if no fix is left. It tries no text twice, which ends cycles of fixes.
func (w *Workspace) repairOne(ctx context.Context, s *Snapshot, seen map[string]bool) (*Snapshot, string, error) {
	before := countErrors(s.Diagnostics())
	for _, d := range s.Diagnostics() {
		if !isFixable(d) || len(seen) > maxRepairs {
			continue
		}
		next, err := w.tryFixes(ctx, s, []diagnostics.Diagnostic{d}, seen)
		if err != nil {
			return nil, "", err
		}
		if next != nil && countErrors(next.Diagnostics())[keyOf(d)] < before[keyOf(d)] {
			return next, d.Fixes[0].Title, nil
		}
	}
	return nil, "", nil
}

// tryFixes evaluates the text after the first fix of each diagnostic. It returns nil for a text that was tried before, or is no document.
func (w *Workspace) tryFixes(ctx context.Context, s *Snapshot, found []diagnostics.Diagnostic, seen map[string]bool) (*Snapshot, error) {
	var edits []diagnostics.Edit
	for _, d := range found {
		edits = append(edits, d.Fixes[0].Edits...)
	}
	data, err := s.rev.content.Edited(edits)
	if err != nil {
		return nil, err
	}
	content := textfile.Decode(data)
	kind := match(w.kinds, s.Path(), []byte(content.Text))
	if seen[content.Text] || kind == nil {
		return nil, nil
	}
	seen[content.Text] = true
	return w.evaluate(ctx, parse(kind, s.Path(), content, nil))
}

// An errorKey is what an error says, wherever it stands.
type errorKey struct{ code, message string }

func keyOf(d diagnostics.Diagnostic) errorKey { return errorKey{d.Code, d.Message} }

func countErrors(found []diagnostics.Diagnostic) map[errorKey]int {
	counts := map[errorKey]int{}
	for _, d := range found {
		if d.Severity == diagnostics.Error {
			counts[keyOf(d)]++
		}
	}
	return counts
}
