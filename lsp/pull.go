package lsp

import (
	"context"

	"go.lsp.dev/protocol"
)

// Diagnostic serves a client that pulls diagnostics. It waits for the evaluation to end, through edits if need be.
// A client that can be told to ask again gets what is known after a short wait, so that a slow query hides no syntax error.
func (s *server) Diagnostic(ctx context.Context, params *protocol.DocumentDiagnosticParams) (protocol.DocumentDiagnosticReport, error) {
	v := s.view(ctx, params.TextDocument.URI)
	if v != nil {
		waiting := ctx
		if s.can.refreshDiagnostics {
			var cancel func()
			waiting, cancel = context.WithTimeout(ctx, patience)
			defer cancel()
		}
		s.await(waiting, v.path, func(next *view) bool {
			v = next
			return v == nil || v.Done()
		})
	}
	report := protocol.FullDocumentDiagnosticReport{Kind: string(protocol.DocumentDiagnosticReportKindFull), Items: []protocol.Diagnostic{}}
	if v != nil {
		report.Items = s.toDiagnostics(v, v.Diagnostics())
	}
	return &protocol.RelatedFullDocumentDiagnosticReport{FullDocumentDiagnosticReport: report}, ctx.Err()
}
