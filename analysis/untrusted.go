package analysis

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/query"
)

var errUntrusted = errors.New("the workspace is untrusted, so it only checks the text of documents and reads no other file")

// An untrustedEngine opens no trace, whichever method of a workspace asks for one.
type untrustedEngine struct{ query.Engine }

func (untrustedEngine) Open(context.Context, query.TraceRef, func(...string), func(_, _ int64)) (query.Trace, error) {
	return nil, errUntrusted
}

func (e untrustedEngine) Ask(ctx context.Context, q query.Query, ref query.TraceRef, progress func(_, _ int64)) (query.Outcome, error) {
	if !q.Verb.NoTrace {
		return query.Outcome{}, errUntrusted
	}
	return e.Engine.Ask(ctx, q, ref, progress)
}
