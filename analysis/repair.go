package analysis

import (
	"context"
	"regexp"
	"strings"

	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// maxRepairs bounds the fixes tried on one document, since each costs an evaluation.
const maxRepairs = 500

// Repair applies the fixes that need no one to look at them, until none is left. It returns the resulting snapshot
// and the titles of the fixes, and changes no file: [Snapshot.Bytes] gives the file to write.
//
// Such a fix is the first of an error, removes that error, and leaves every budget as strict as it was.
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
		if d.Severity != diagnostics.Error || len(d.Fixes) == 0 || strings.HasPrefix(d.Code, "spec.expect-") || len(seen) > maxRepairs {
			continue
		}
		data, err := s.rev.content.Edited(d.Fixes[0].Edits)
		if err != nil {
			return nil, "", err
		}
		content := textfile.Decode(data)
		kind := match(w.kinds, s.Path(), []byte(content.Text))
		if seen[content.Text] || kind == nil || !keepsBounds(s.Text(), content.Text) {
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

// bound matches a comparison with a number: "< 5%".
var bound = regexp.MustCompile(`[<>=!]+ *[-+]?[\d.]+ ?[A-Za-zµ%]*`)

// keepsBounds reports whether after has every bound of before. It reads the text rather than the tree,
// so that it also guards a budget under a repeated or misspelt key.
func keepsBounds(before, after string) bool {
	left := map[string]int{}
	for _, text := range bound.FindAllString(after, -1) {
		left[strings.TrimSpace(text)]++
	}
	for _, text := range bound.FindAllString(before, -1) {
		if left[strings.TrimSpace(text)]--; left[strings.TrimSpace(text)] < 0 {
			return false
		}
	}
	return true
}
