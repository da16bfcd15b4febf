// Package gpu is the source for traces of GPU jobs. Data flows one way through the packages below it:
// a format feeds events to ingest, which writes the cached tables; trace opens those, analyze computes typed rows,
// and verbs presents them.
//
// Its interface is that of VeloQ's pytorch command, with the corrections and additions of docs/pytorch.md.
package gpu

import (
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/format/kineto"
	"veloq-lsp/analysis/internal/source/gpu/format/nsys"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
	"veloq-lsp/diagnostics"
)

// formats lists the formats of trace files. The first one gets the files that none claims.
var formats = []ingest.Format{kineto.Format{}, nsys.Format{}}

// Source reads traces of GPU jobs.
type Source struct {
	// Exporter is the program that may be started to export a report, as a path or a name on PATH. If it is empty, none is.
	Exporter string
}

// Name implements source.Source.
func (Source) Name() string { return verbs.SourceName }

// Doc implements source.Source.
func (Source) Doc() string { return "PyTorch profiler (Kineto) traces" }

// Aliases implements source.Aliased.
func (Source) Aliases() []source.Alias {
	return []source.Alias{{Name: "nsys", Doc: "Nsight Systems exports and reports"}}
}

// Detect implements source.Source.
func (Source) Detect(head []byte) bool {
	return slices.ContainsFunc(formats, func(format ingest.Format) bool { return format.Detect(head) })
}

// Codes implements source.Source.
func (Source) Codes() []diagnostics.Code {
	all := slices.Concat(codes, trace.Codes, verbs.Codes, advise.Codes)
	for _, format := range formats {
		all = append(all, format.Codes()...)
	}
	return all
}

// Verbs implements source.Source.
func (Source) Verbs() []source.Verb { return verbs.All() }
