package document

import (
	"slices"

	"veloq-lsp/diagnostics"
)

// Distinct removes, in place, each diagnostic that says the same of the same span as an earlier one.
func Distinct(all []diagnostics.Diagnostic) []diagnostics.Diagnostic {
	type identity struct {
		span          diagnostics.Span
		code, message string
	}
	seen := make(map[identity]bool, len(all))
	return slices.DeleteFunc(all, func(d diagnostics.Diagnostic) bool {
		id := identity{d.Span, d.Code, d.Message}
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}
