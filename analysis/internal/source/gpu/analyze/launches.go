package analyze

import (
	"context"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A LaunchRow is the device work of one name, and the cost of launching it.
// One call launches a whole graph, so all the work of graph replays is one row, named trace.GraphOp.
type LaunchRow struct {
	Name       string
	Count      int64 // Of kernels, copies and fills.
	Calls      int64 // A call that launched several items is charged to the first.
	DeviceTime int64
	HostTime   int64 // Of its launch calls.
	// Delay is the time from the end of each launch call to the start of its work, at least 0. The median is absent without calls.
	Delay       int64
	MedianDelay tables.Packed
}

// Launches sums the device work that passes the filter by name, in no particular order.
// The work whose launch call is not in the trace is in no row, and is summed apart.
func Launches(ctx context.Context, t *trace.Trace, filter trace.Filter) (rows []LaunchRow, unlaunched LaunchRow, err error) {
	selection, err := t.Select(filter)
	if err != nil {
		return nil, unlaunched, err
	}
	inGraph := relation.Q("false")
	if t.Names.Any(func(n *trace.Name) bool { return strings.Contains(n.Text, "GraphLaunch") }) {
		inGraph = relation.Q("path IN (SELECT id FROM ? WHERE graph_launch)", t.Scan(t.FilesOf(filter), tables.PathsFile))
	}
	var row LaunchRow
	var name int64
	var launched bool
	err = t.Store.Scan(ctx, relation.Q(`SELECT name, launched, count(*), count(call), sum(duration), sum(call), sum(delay), quantile_disc(delay, 0.5) + 1 FROM (
			SELECT CASE WHEN ? THEN 0 ELSE name END AS name, parent >= 0 AS launched, duration,
				CASE WHEN flags & ? != 0 THEN since_anchor_start + duration - since_anchor_end END AS call,
				CASE WHEN flags & ? = ? THEN greatest(since_anchor_end - duration, 0) END AS delay ? AND ?) GROUP BY ALL`,
		inGraph, tables.ChargedFlag, tables.ChargedFlag|tables.UntimedFlag, tables.ChargedFlag, selection, trace.DeviceTypes.Test("type")),
		[]any{&name, &launched, &row.Count, &row.Calls, &row.DeviceTime, &row.HostTime, &row.Delay, &row.MedianDelay}, func() error {
			if launched {
				if row.Name = t.Names.Text(name); name == 0 {
					row.Name = trace.GraphOp
				}
				rows = append(rows, row)
			} else {
				unlaunched.Count += row.Count
				unlaunched.DeviceTime += row.DeviceTime
			}
			return nil
		})
	return rows, unlaunched, err
}
