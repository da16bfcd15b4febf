package analysis

import (
	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
)

// Complete is [Snapshot.Complete], with the files that may be named at the offset. An untrusted workspace lists none.
func (s *Session) Complete(snapshot *Snapshot, offset int) []result.Completion {
	completions := snapshot.Complete(offset)
	if doc, ok := snapshot.rev.doc.(document.PathCompleter); ok && !s.workspace.options.Untrusted {
		completions = append(completions, doc.CompletePaths(offset)...)
	}
	return completions
}
