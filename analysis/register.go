package analysis

import (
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
func sources() []source.Source {
	return []source.Source{
		gpu.Source{},
		candle.Source{},
		lowering.Source{},
	}
}

// kinds lists the kinds of document. A file is of the first that matches it.
func kinds(engine query.Engine) []document.Kind {
	return []document.Kind{
		candle.Kind{},
		determinism.Kind{},
		lowering.Kind{},
		plan.Kind{},
		spec.NewKind(engine),
	}
}
