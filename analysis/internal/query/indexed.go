package query

import (
	"context"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/source"
)

func (e *engine) Indexed(ctx context.Context, ref TraceRef) bool {
	from, files, err := e.locate(ctx, ref, nil)
	if err != nil {
		return false
	}
	if e.pool.find(ref.key(), locate.Identity(files)) != nil {
		return true
	}
	indexer, ok := from.(source.Indexer)
	return ok && indexer.Indexed(e.request(ref, locate.Plain(files), func(_, _ int64) {}))
}
