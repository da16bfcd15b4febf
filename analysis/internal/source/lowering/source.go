package lowering

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

// Source reads record files as traces. Several files are one trace with the records of all.
type Source struct{}

// Name implements [source.Source].
func (Source) Name() string { return "lowering" }

// Doc implements [source.Source].
func (Source) Doc() string { return "ExecuTorch Arm lowering records (debug.json)" }

// Detect implements [source.Source].
func (Source) Detect(head []byte) bool { return holdsRecords(head) }

// Verbs implements [source.Source].
func (Source) Verbs() []source.Verb {
	return []source.Verb{summaryVerb, searchVerb, inspectVerb, statsVerb}
}

// Codes implements [source.Source].
func (Source) Codes() []diagnostics.Code { return slices.Concat(recordCodes, queryCodes) }

// Open implements [source.Source].
func (Source) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	return open(ctx, request, maxSize)
}
