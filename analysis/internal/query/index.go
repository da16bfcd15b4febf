package query

import (
	"context"
	"fmt"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/source"
)

func (e *engine) Index(ctx context.Context, ref TraceRef, job source.IndexJob, progress func(done, total int64)) (string, error) {
	from, files, err := e.locate(ctx, ref, nil)
	if err != nil {
		return "", err
	}
	indexer, ok := from.(source.Indexer)
	if !ok {
		return "", fmt.Errorf("%s is a trace for %s, which is read directly and needs no index", ref.path(), from.Name())
	}
	return indexer.Index(ctx, e.request(ref, locate.Plain(files), progress), job)
}
