package analysis

import (
	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/diagnostics"
)

// FindingFixes returns, for a finding on a Python function, the changes to its spec that add its evidence or a what-if for it.
func (s *Snapshot) FindingFixes(d diagnostics.Diagnostic) (fixes []FileFix) {
	holder, ok := s.rev.doc.(document.FindingHolder)
	if !ok {
		return nil
	}
	finding, _ := holder.FindingOf(d)
	for _, fix := range finding.Fixes {
		fixes = append(fixes, FileFix{finding.Spec.Path, finding.Spec.Text, fix})
	}
	return fixes
}
