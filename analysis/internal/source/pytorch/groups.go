package pytorch

import (
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// A group is one row of stats, before it has its texts.
type group struct {
	numbers                                          groupKey
	count, total, min, max, self, gpu, p50, p95, p99 int64
}

// A groupKey is a group's number on each axis.
type groupKey [16]int64

// maxGroups is a variable for tests.
var maxGroups = 1_000_000

// sumGroups sums up the chosen events by some axes.
func (q *question) sumGroups(ctx context.Context, axes []axis) ([]*group, error) {
	if groups, err := q.storedGroups(axes); groups != nil || err != nil {
		return groups, err
	}
	t := q.trace
	joins, err := t.joins(ctx, axes)
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(joins...)
	if err != nil {
		return nil, err
	}
	numbers, aliases := []store.SQL{store.Q("0::BIGINT AS a")}, []store.SQL{store.Q("a")}
	if len(axes) > 0 {
		numbers, aliases = nil, nil
	}
	for i, a := range axes {
		alias := store.Ident(fmt.Sprint("a", i))
		numbers, aliases = append(numbers, store.Q("? AS ?", a.number(t), alias)), append(aliases, alias)
	}
	keys := store.Join(", ", aliases...)
	chosen := store.Q("(SELECT ?, file, event, type, name, duration, self, gpu, step_gpu, reach ?)", store.Join(", ", numbers...), selection)
	overlapping, withSteps := q.overlapping(axes)

	var groups []*group
	byKey := map[groupKey]*group{}
	keyOf := func(row []any) (key groupKey) {
		for i := range axes {
			key[i] = integer(row[len(row)-len(axes)+i])
		}
		return key
	}
	// Exact quantiles hold every duration in memory, whatever DuckDB's limit.
	const bytesPerDuration = 16
	batches := 1 + t.eventCount()*bytesPerDuration/max(t.store.MemoryLimit()/2, 1<<20)
	for batch := range batches {
		share := store.Q("true")
		if batches > 1 {
			share = store.Q("hash(?) % ? = ?", keys, batches, batch)
		}
		err := t.store.Each(ctx, store.Q(`SELECT n, total, shortest, longest, self, gpu, q[1], q[2], q[3], ? FROM (
				SELECT ?, count(*) AS n, sum(duration) AS total, min(duration) AS shortest, max(duration) AS longest, sum(self) AS self,
					sum(CASE WHEN ? THEN 0 WHEN type = ? THEN step_gpu ELSE gpu END) AS gpu, quantile_disc(duration, [0.5, 0.95, 0.99]) AS q
				FROM ? WHERE ? GROUP BY ?) LIMIT ?`,
			keys, keys, store.Join(" OR ", store.Q("false"), overlapping), int(kineto.Step), chosen, share, keys, maxGroups+1), func(row []any) error {
			g := &group{numbers: keyOf(row)}
			scanIntegers(row, &g.count, &g.total, &g.min, &g.max, &g.self, &g.gpu, &g.p50, &g.p95, &g.p99)
			if byKey[g.numbers], groups = g, append(groups, g); len(groups) > maxGroups {
				return source.NewProblem(codeManyGroups, "group-by", "these axes make more than %s groups", human.Count(maxGroups)).
					WithHint("drop an axis, or take one rank, step or type")
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if overlapping.Empty() {
		return groups, nil
	}
	return groups, t.store.Each(ctx, q.unionOfWork(chosen, overlapping, keys, withSteps), func(row []any) error {
		byKey[keyOf(row)].gpu += integer(row[0])
		return nil
	})
}

// overlapping returns the condition on the events whose device time cannot simply be summed, because one kernel
// may lie under two events of a group; empty if there are none. It takes either all steps or none, and says which.
func (q *question) overlapping(axes []axis) (condition store.SQL, withSteps bool) {
	t, types := q.trace, q.types.possible()
	if !t.hasDeviceWork() || types&^deviceTypes == 0 {
		return store.SQL{}, false
	}
	if !slices.ContainsFunc(axes, func(a axis) bool { return a.name == "name" }) {
		return store.Q("true"), true
	}
	// An annotation that stands in for steps may also run where it is none, and still lie within one.
	nests := func(n *name) bool {
		return (n.nests || t.customSteps != nil && n.types.has(kineto.Annotation)) && n.types&types != 0 && (q.names == nil || q.names(n.text))
	}
	nesting := t.names.ids(nests)
	if t.customSteps != nil || slices.ContainsFunc(t.names.list, func(n *name) bool { return n.types.has(kineto.Step) && nests(n) }) {
		return store.Q("type = ? OR ?", int(kineto.Step), among("name", nesting)), true
	}
	if len(nesting) > 0 {
		return among("name", nesting), false
	}
	return store.SQL{}, false
}

// unionOfWork selects each group's device time, and then its keys. An event's work is an interval of
// the line that kineto lays all work on. A step's is not, since it takes launches from any thread.
func (q *question) unionOfWork(chosen, overlapping, keys store.SQL, withSteps bool) store.SQL {
	intervals := store.Q("SELECT ?, file, reach, reach + gpu AS finish FROM ? WHERE gpu > 0 AND type != ? AND (?)", keys, chosen, int(kineto.Step), overlapping)
	if withSteps && q.types.has(kineto.Step) && len(q.trace.steps) > 0 {
		intervals = store.Q(`? UNION ALL SELECT ?, w.file, w.reach, w.reach + w.gpu
			FROM (SELECT * FROM ? WHERE type = ?) s JOIN (SELECT file, step_event, reach, gpu FROM ? WHERE ?) w ON w.file = s.file AND w.step_event = s.event`,
			intervals, keys, chosen, int(kineto.Step), q.trace.events(q.files()), deviceTypes.test("type"))
	}
	return store.Q(`SELECT sum(greatest(finish - greatest(reach, covered), 0)), ? FROM (
			SELECT *, max(finish) OVER (PARTITION BY ?, file ORDER BY reach ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered
			FROM (SELECT ?, file, reach, max(finish) AS finish FROM (?) GROUP BY ALL))
		GROUP BY ?`, keys, keys, keys, intervals, keys)
}
