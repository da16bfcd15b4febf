package analysis

import (
	"veloq-lsp/analysis/internal/plan"
	"veloq-lsp/analysis/internal/spec"
)

// JSONSchemas returns the JSON Schema of each kind of document that people write, by its short name.
func JSONSchemas() map[string]any {
	w := New(Options{})
	defer w.Close()
	return map[string]any{
		"spec": spec.JSONSchema(w.engine),
		"plan": plan.JSONSchema(),
	}
}
