package python

import (
	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/diagnostics"
)

// diagnostics shows the findings on a mark's function.
func (m *mark) diagnostics() (shown []diagnostics.Diagnostic) {
	for _, finding := range m.findings {
		shown = append(shown, finding.Code.At(m.span, "%s", finding.Message).WithHint("%s", finding.Remedy))
	}
	return shown
}

// FindingOf implements document.FindingHolder. A trace has at most one finding of each code.
func (s *source) FindingOf(d diagnostics.Diagnostic) (document.Finding, bool) {
	if known := s.known.Load(); known != nil {
		for _, m := range s.marks(known) {
			for _, finding := range m.findings {
				if finding.Code.Name == d.Code {
					return finding, true
				}
			}
		}
	}
	return document.Finding{}, false
}
