// Package pytorch is the source for PyTorch profiler traces. Each verb is one file.
//
// Its interface is that of VeloQ's pytorch command, with the corrections and additions of docs/pytorch.md.
// The package kineto reads a file once; the verbs here are SQL over what it wrote.
package pytorch

import (
	"bytes"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

// Source reads Kineto traces.
type Source struct{}

// Name implements source.Source.
func (Source) Name() string { return "pytorch" }

// Doc implements source.Source.
func (Source) Doc() string { return "PyTorch profiler (Kineto) traces" }

// Detect implements source.Source.
func (Source) Detect(head []byte) bool { return bytes.Contains(head, []byte(`"traceEvents"`)) }

// Codes implements source.Source.
func (Source) Codes() []diagnostics.Code { return codes }

// Verbs implements source.Source.
func (Source) Verbs() []source.Verb {
	var verbs []source.Verb
	for _, v := range append(traceVerbs(), schemaVerb()) {
		verbs = append(verbs, v.export())
	}
	return verbs
}

func traceVerbs() []verb {
	return []verb{
		summaryVerb(), searchVerb(), inspectVerb(), statsVerb(), correlateVerb(), timelineVerb(), slicesVerb(),
		collectivesVerb(), breakdownVerb(), gapsVerb(), launchesVerb(), stragglersVerb(), memoryVerb(), treeVerb(),
		sqlVerb(), prepVerb(),
	}
}
