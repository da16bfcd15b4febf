package query

import (
	"context"
	"maps"

	"veloq-lsp/analysis/internal/schema"
)

// maxRows returns the most rows that the query's answer may have, whatever its limit.
func (r *run) maxRows() int64 {
	if r.AllRows {
		return max(r.limits.rows, r.limits.exportedRows)
	}
	return r.limits.rows
}

// rowLimit returns the most rows that the answer will have.
func (r *run) rowLimit() int64 {
	if r.args.Has(keyLimit) {
		return min(r.maxRows(), r.args.Int(keyLimit))
	}
	return r.maxRows()
}

// fullArgs returns the query's keys with their defaults, but for an export without the default limit.
func (r *run) fullArgs() schema.Args {
	args := r.withDefaults(r.Verb, r.Args)
	if r.AllRows && !r.Args.Has(keyLimit) {
		delete(args, keyLimit)
	}
	return args
}

// verbArgs returns the keys as the verb gets them: with the limit that will apply, for a verb that keeps within it by itself.
func (r *run) verbArgs() schema.Args {
	args := maps.Clone(r.args)
	if r.Verb.FitsLimit {
		args[keyLimit] = max(r.rowLimit(), 1)
	}
	return args
}

// WithAllRows returns an engine that answers every query as if it had [Query.AllRows].
func WithAllRows(e Engine) Engine { return exporting{e} }

type exporting struct{ Engine }

func (e exporting) Run(ctx context.Context, query Query) (Outcome, error) {
	query.AllRows = true
	return e.Engine.Run(ctx, query)
}

func (e exporting) Ask(ctx context.Context, query Query, ref TraceRef, progress func(done, total int64)) (Outcome, error) {
	query.AllRows = true
	return e.Engine.Ask(ctx, query, ref, progress)
}
