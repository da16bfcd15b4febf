// Package candle answers questions about what the Rust crate candle-graph records of a Candle program,
// and checks its traces and evidence packets as documents. The package evidence reads them.
package candle

import (
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/diagnostics"
)

// Source reads traces, packets and bundles.
type Source struct{}

// Name implements source.Source.
func (Source) Name() string { return "candle" }

// Doc implements source.Source.
func (Source) Doc() string { return "candle-graph traces, evidence packets and bundles" }

// Detect implements source.Source.
func (Source) Detect(head []byte) bool {
	return evidence.Sniff(head) != evidence.OtherFile
}

// Verbs implements source.Source.
func (Source) Verbs() []source.Verb {
	return []source.Verb{summaryVerb, spansVerb, treeVerb, edgesVerb, tensorsVerb, gradientsVerb, memoryVerb, evidenceVerb, viewVerb}
}

// Codes implements source.Source. A file's faults are among them, since they are a query's warnings.
func (Source) Codes() []diagnostics.Code { return slices.Concat(catalog, evidence.Codes) }
