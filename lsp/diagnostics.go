package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var severities = map[diagnostics.Severity]protocol.DiagnosticSeverity{
	diagnostics.Error:   protocol.DiagnosticSeverityError,
	diagnostics.Warning: protocol.DiagnosticSeverityWarning,
	diagnostics.Info:    protocol.DiagnosticSeverityInformation,
	diagnostics.Hint:    protocol.DiagnosticSeverityHint,
}

// toDiagnostics never returns nil.
func (s *server) toDiagnostics(v *view, found []diagnostics.Diagnostic) []protocol.Diagnostic {
	places := s.newLocator(v)
	converted := make([]protocol.Diagnostic, len(found))
	for i, d := range found {
		message := d.Message
		if d.Hint != "" {
			message += "\n" + d.Hint
		}
		converted[i] = protocol.Diagnostic{
			Range:    v.toRange(d.Span),
			Severity: severities[d.Severity],
			Code:     protocol.String(d.Code),
			Source:   protocol.NewOptional(serverName),
			Message:  protocol.String(message),
		}
		for _, related := range d.Related {
			converted[i].RelatedInformation = append(converted[i].RelatedInformation, protocol.DiagnosticRelatedInformation{
				Location: places.toLocation(result.Location{Path: related.Path, Span: related.Span}),
				Message:  related.Message,
			})
		}
	}
	return converted
}

// The kinds of code action.
const (
	quickFix    = protocol.CodeActionKindQuickFix
	refactoring = protocol.CodeActionKindRefactorRewrite
)

// CodeAction offers the fixes of every diagnostic on the lines of the range, those that it touches first,
// since a cursor is seldom on the very word. Then come the refactorings.
func (s *server) CodeAction(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	at := v.span(params.Range)
	actions := []protocol.CommandOrCodeAction{}
	if wanted(params.Context.Only, quickFix) {
		for _, d := range diagnosticsNear(v, at) {
			mended := s.toDiagnostics(v, []diagnostics.Diagnostic{d})
			for i, fix := range d.Fixes {
				actions = append(actions, &protocol.CodeAction{
					Title: fix.Title, Kind: new(quickFix), Diagnostics: mended, IsPreferred: new(i == 0), Edit: s.toWorkspaceEdit(v, fix.Edits),
				})
			}
			actions = append(actions, s.otherFileActions(ctx, v, d)...)
		}
	}
	if wanted(params.Context.Only, refactoring) {
		for _, fix := range v.Refactorings(at) {
			actions = append(actions, &protocol.CodeAction{Title: fix.Title, Kind: new(refactoring), Edit: s.toWorkspaceEdit(v, fix.Edits)})
		}
	}
	return s.inClientsForm(actions)
}

func diagnosticsNear(v *view, at diagnostics.Span) []diagnostics.Diagnostic {
	lines := diagnostics.Span{Start: v.lines.Span(v.lines.Line(at.Start)).Start, End: v.lines.Span(v.lines.Line(at.End)).End}
	var touched, near []diagnostics.Diagnostic
	for _, d := range v.Diagnostics() {
		switch {
		case touch(d.Span, at):
			touched = append(touched, d)
		case touch(d.Span, lines):
			near = append(near, d)
		}
	}
	return append(touched, near...)
}

func touch(a, b diagnostics.Span) bool { return a.Start <= b.End && b.Start <= a.End }

// wanted reports whether a filter admits a kind. Kinds nest: "refactor" admits "refactor.rewrite".
func wanted(only []protocol.CodeActionKind, kind protocol.CodeActionKind) bool {
	return len(only) == 0 || slices.ContainsFunc(only, func(k protocol.CodeActionKind) bool {
		return k == "" || k == kind || strings.HasPrefix(string(kind), string(k)+".")
	})
}
