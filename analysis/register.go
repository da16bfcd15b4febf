package analysis

import (
	"path/filepath"

	"cmp"
	"os"

	"veloq-lsp/analysis/internal/determinism"
	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle"
	"veloq-lsp/analysis/internal/source/gpu"
	"veloq-lsp/analysis/internal/source/lowering"
	"veloq-lsp/analysis/internal/spec"
)

// sources lists the sources of traces. The first one gets the files that none claims.
func sources(options Options) []source.Source {
	return []source.Source{
		gpu.Source{Exporter: options.exporter()},
		candle.Source{},
		lowering.Source{},
	}
}

// kinds lists the kinds of document. A file is of the first that matches it.
func kinds(engine query.Engine, cacheDir string) []document.Kind {
	return []document.Kind{
		candle.Kind{},
		determinism.Kind{},
		lowering.Kind{},
		plan.NewKind(filepath.Join(cacheDir, "catalogs")),
		spec.NewKind(engine),
	}
}

// exporter returns the program that may be started to export reports, or "" if none may.
func (o Options) exporter() string {
	named := cmp.Or(o.NsysPath, os.Getenv("VELOQ_NSYS"))
	if named == "" && o.TracesAreTyped {
		return "nsys"
	}
	return named
}
