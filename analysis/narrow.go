package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// evaluateOnly returns a snapshot that has only the named answers.
func (w *Workspace) evaluateOnly(ctx context.Context, rev *revision, names []string) (*Snapshot, error) {
	var known []string
	if doc, ok := rev.doc.(document.Narrower); ok {
		own := len(rev.doc.Diagnostics())
		known = doc.Narrow(names)
		rev.found = slices.Concat(rev.doc.Diagnostics(), rev.found[own:])
		if err := checkNames(names, known, rev.found); err != nil {
			return nil, err
		}
		return w.evaluate(ctx, rev)
	}

	// The tables of any other document come from one piece of work.
	snapshot, err := w.evaluate(ctx, rev)
	if err != nil {
		return nil, err
	}
	for _, answer := range snapshot.Answers() {
		known = append(known, answer.Name)
	}
	for i, part := range snapshot.parts {
		snapshot.parts[i].Answers = slices.DeleteFunc(slices.Clone(part.Answers), func(a result.Answer) bool { return !slices.Contains(names, a.Name) })
	}
	if err := checkNames(names, known, snapshot.Diagnostics()); err != nil {
		return nil, err
	}
	return snapshot, nil
}

// checkNames returns a [*UsageError] for a name that is not known. In a document too broken to have
// any answer the name may be in the part that cannot be read, and the diagnostics say more.
func checkNames(names, known []string, found []diagnostics.Diagnostic) error {
	if len(known) == 0 && slices.ContainsFunc(found, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error }) {
		return nil
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		message := fmt.Sprintf("there is no query %q", name)
		if nearest, ok := spelling.Nearest(name, known); ok {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		}
		return usagef(BadValue, "%s (queries: %s)", message, strings.Join(known, ", "))
	}
	return nil
}
