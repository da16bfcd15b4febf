package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// TokensByGroup returns, for each group that Stats would make, the tokens of the steps that it has events in.
// A group is left out unless a server's annotations give the tokens of all those steps.
func TokensByGroup(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis) (map[GroupKey]int64, error) {
	g := grouping{trace: t, filter: filter, axes: axes}
	if err := g.prepare(ctx); err != nil {
		return nil, err
	}
	byKey := map[GroupKey]int64{}
	var key GroupKey
	var tokens int64
	return byKey, t.Store.Scan(ctx, relation.Q(`SELECT sum(batch_tokens), ? FROM (SELECT DISTINCT ?, file, step_event FROM ?)
		LEFT JOIN ? ON batch_file = file AND batch_step = step_event GROUP BY ? HAVING count(batch_tokens) = count(*)`,
		g.keys, g.keys, g.chosen, t.StepBatches(), g.keys), g.withKey(&key, &tokens), func() error {
		byKey[key] = tokens
		return nil
	})
}
