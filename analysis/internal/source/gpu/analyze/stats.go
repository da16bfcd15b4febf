package analyze

import (
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A StatsRow sums up the events that agree on some axes.
type StatsRow struct {
	Key                          GroupKey
	Count, Total, Min, Max, Self int64
	GPU                          int64 // The device work that they are, or that was launched under them, each kernel once.
	P50, P95, P99                int64 // By nearest rank.
}

// A GroupKey is a row's number on each axis that was asked for. trace.Labels turns those into texts.
type GroupKey [24]int64

// TooManyGroupsError is returned for axes that make more groups than can be held.
type TooManyGroupsError struct{ Limit int }

func (e TooManyGroupsError) Error() string { return fmt.Sprintf("more than %d groups", e.Limit) }

// These are variables so that tests can reach the limits with small traces.
var (
	maxGroups = 1_000_000
	// bytesPerDuration is what DuckDB needs for each event to find exact quantiles, whatever its memory limit.
	bytesPerDuration int64 = 16
)

// Stats sums up the events that pass the filter by some distinct axes, in no particular order.
func Stats(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis) ([]*StatsRow, error) {
	g := grouping{trace: t, filter: filter, axes: axes}
	if rows, err := g.storedRows(ctx); rows != nil || err != nil {
		return rows, err
	}
	if err := g.prepare(ctx); err != nil {
		return nil, err
	}
	overlapping, withSteps := g.overlapping()
	rows, err := g.sum(ctx, overlapping)
	if err != nil || overlapping.Empty() {
		return rows, err
	}

	byKey := make(map[GroupKey]*StatsRow, len(rows))
	for _, row := range rows {
		byKey[row.Key] = row
	}
	var key GroupKey
	var time int64
	return rows, t.Store.Scan(ctx, g.unionOfWork(overlapping, withSteps), g.withKey(&key, &time), func() error {
		byKey[key].GPU += time
		return nil
	})
}

// A grouping is one call of Stats.
type grouping struct {
	trace  *trace.Trace
	filter trace.Filter
	axes   []trace.Axis

	chosen relation.SQL // Selects the events, with their number on each axis.
	keys   relation.SQL // Lists the columns of those numbers.
}

func (g *grouping) prepare(ctx context.Context) error {
	joins, err := g.trace.Joins(ctx, g.axes)
	if err != nil {
		return err
	}
	selection, err := g.trace.Select(g.filter, joins...)
	if err != nil {
		return err
	}
	var numbers, aliases []relation.SQL
	for i, axis := range g.axes {
		alias := relation.Ident(fmt.Sprint("a", i))
		numbers, aliases = append(numbers, relation.Q("? AS ?", axis.Number(g.trace), alias)), append(aliases, alias)
	}
	if len(g.axes) == 0 {
		numbers, aliases = append(numbers, relation.Q("0::BIGINT AS a")), append(aliases, relation.Q("a"))
	}
	g.keys = relation.Join(", ", aliases...)
	g.chosen = relation.Q("(SELECT ?, file, event, type, name, duration, self, gpu, step_gpu, gpu_offset, step_event ?)", relation.Join(", ", numbers...), selection)
	return nil
}

// withKey returns the variables to scan a row into that has some figures and then the group's key.
func (g *grouping) withKey(key *GroupKey, figures ...any) []any {
	for i := range g.axes {
		figures = append(figures, &key[i])
	}
	return figures
}

// sum makes the rows. It leaves out the device time of the events that are overlapping.
// A large trace is summed in batches of groups, so that their durations fit in memory.
func (g *grouping) sum(ctx context.Context, overlapping relation.SQL) (rows []*StatsRow, err error) {
	batches := 1 + g.trace.EventCount()*bytesPerDuration/max(g.trace.Store.MemoryLimit()/2, 1<<20)
	var row StatsRow
	into := g.withKey(&row.Key, &row.Count, &row.Total, &row.Min, &row.Max, &row.Self, &row.GPU, &row.P50, &row.P95, &row.P99)
	for batch := range batches {
		inBatch := relation.Q("true")
		if batches > 1 {
			inBatch = relation.Q("hash(?) % ? = ?", g.keys, batches, batch)
		}
		statement := relation.Q(`SELECT n, total, shortest, longest, self, gpu, q[1], q[2], q[3], ? FROM (
				SELECT ?, count(*) AS n, sum(duration) AS total, min(duration) AS shortest, max(duration) AS longest, sum(self) AS self,
					sum(CASE WHEN ? THEN 0 WHEN type = ? THEN step_gpu ELSE gpu END) AS gpu, quantile_disc(duration, [0.5, 0.95, 0.99]) AS q
				FROM ? WHERE ? GROUP BY ?) LIMIT ?`,
			g.keys, g.keys, relation.Join(" OR ", relation.Q("false"), overlapping), tables.Step, g.chosen, inBatch, g.keys, maxGroups+1)
		err := g.trace.Store.Scan(ctx, statement, into, func() error {
			if len(rows) == maxGroups {
				return TooManyGroupsError{maxGroups}
			}
			rows = append(rows, new(row))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// overlapping returns the condition on the events whose device time cannot simply be summed, because one kernel
// may lie under two events of a group; empty if there are none. It takes either all steps or none, and says which.
func (g *grouping) overlapping() (condition relation.SQL, withSteps bool) {
	t, types := g.trace, g.filter.EventTypes().Possible()
	if !t.Has(trace.DeviceWork) || types.Within(trace.DeviceTypes) {
		return relation.SQL{}, false
	}
	if !slices.ContainsFunc(g.axes, func(a trace.Axis) bool { return a.Name == "name" }) {
		return relation.Q("true"), true
	}
	// An annotation that stands in for steps may also run where it is none, and still lie within one.
	nests := func(n *trace.Name) bool {
		return (n.Nests || t.HasCustomSteps() && n.Types.Has(tables.Annotation)) && n.Types&types != 0 && g.filter.AdmitsName(n.Text)
	}
	nesting := t.Names.IDs(nests)
	if t.HasCustomSteps() || t.Names.Any(func(n *trace.Name) bool { return n.Types.Has(tables.Step) && nests(n) }) {
		return relation.Q("type = ? OR ?", tables.Step, relation.In("name", nesting)), true
	}
	if len(nesting) > 0 {
		return relation.In("name", nesting), false
	}
	return relation.SQL{}, false
}

// unionOfWork selects each group's device time, and then its key. An event's work is the range that starts at its gpu_offset.
// A step's is not one range, since it takes launches from any thread, so it is joined with that work.
// This is interval.UnionLength for each group, done in DuckDB because there can be millions of ranges.
func (g *grouping) unionOfWork(overlapping relation.SQL, withSteps bool) relation.SQL {
	t, keys := g.trace, g.keys
	ranges := relation.Q("SELECT ?, file, gpu_offset, gpu_offset + gpu AS finish FROM ? WHERE gpu > 0 AND type != ? AND (?)", keys, g.chosen, tables.Step, overlapping)
	if withSteps && g.filter.EventTypes().Has(tables.Step) && t.Has(trace.Steps) {
		ranges = relation.Q(`? UNION ALL SELECT ?, w.file, w.gpu_offset, w.gpu_offset + w.gpu
			FROM (SELECT * FROM ? WHERE type = ?) s
			JOIN (SELECT file, step_event, gpu_offset, gpu FROM ? WHERE ?) w ON w.file = s.file AND w.step_event = s.event`,
			ranges, keys, g.chosen, tables.Step, t.Events(t.FilesOf(g.filter)), trace.DeviceTypes.Test("type"))
	}
	return relation.Q(`SELECT sum(greatest(finish - greatest(gpu_offset, covered), 0)), ? FROM (
			SELECT *, max(finish) OVER (PARTITION BY ?, file ORDER BY gpu_offset ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered
			FROM (SELECT ?, file, gpu_offset, max(finish) AS finish FROM (?) GROUP BY ALL))
		GROUP BY ?`, keys, keys, keys, ranges, keys)
}
