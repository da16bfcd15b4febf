package lsp

import (
	"context"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis"
	"veloq-lsp/diagnostics"
)

// otherFileActions offers to add what a trace lacks to the user's call of the profiler, and a finding's queries to its spec.
// None is preferred, since an editor applies a preferred fix without showing which file it changes.
func (s *server) otherFileActions(ctx context.Context, v *view, d diagnostics.Diagnostic) (actions []protocol.CommandOrCodeAction) {
	for _, fix := range append(v.FindingFixes(d), s.session.ProfilerFixes(ctx, v.Snapshot, d)...) {
		if edit := s.toFileEdit(fix); edit != nil {
			actions = append(actions, &protocol.CodeAction{
				Title: fix.Title, Kind: new(quickFix), Diagnostics: s.toDiagnostics(v, []diagnostics.Diagnostic{d}), Edit: edit,
			})
		}
	}
	return actions
}

// toFileEdit returns nil if the file is open, and has been edited since the fix was made.
func (s *server) toFileEdit(fix analysis.FileFix) *protocol.WorkspaceEdit {
	if open := s.currentView(fix.Path); open != nil {
		if open.Text() != fix.Text {
			return nil
		}
		return s.toWorkspaceEdit(open, fix.Edits)
	}
	onDisk := mapper{lines: diagnostics.NewLines(fix.Text)}
	var edits []protocol.TextEdit
	for _, edit := range fix.Edits {
		edits = append(edits, *onDisk.toEdit(edit))
	}
	return &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{uri.File(fix.Path): edits}}
}
