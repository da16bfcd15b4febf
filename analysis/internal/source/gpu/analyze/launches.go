package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A LaunchRow is the device work of one name, and the cost of launching it.
type LaunchRow struct {
	Name       string
	Count      int64
	DeviceTime int64
	HostTime   int64 // Of its launch calls. A call that launched several items is charged to the first.
	Delay      int64 // From the end of each launch call to the start of its work, at least 0.
}

// Launches sums the device work that passes the filter by name, in no particular order.
// The work whose launch call is not in the trace is in no row, and is summed apart.
func Launches(ctx context.Context, t *trace.Trace, filter trace.Filter) (rows []LaunchRow, unlaunched LaunchRow, err error) {
	selection, err := t.Select(filter)
	if err != nil {
		return nil, unlaunched, err
	}
	var row LaunchRow
	var name int64
	var launched bool
	err = t.Store.Scan(ctx, relation.Q(`SELECT name, parent >= 0, count(*), sum(duration),
			sum(since_anchor_start + duration - since_anchor_end) FILTER (flags & ? != 0),
			sum(greatest(since_anchor_end - duration, 0)) FILTER (flags & ? = ?) ? AND ? GROUP BY ALL`,
		tables.ChargedFlag, tables.ChargedFlag|tables.UntimedFlag, tables.ChargedFlag, selection, trace.DeviceTypes.Test("type")),
		[]any{&name, &launched, &row.Count, &row.DeviceTime, &row.HostTime, &row.Delay}, func() error {
			if launched {
				row.Name = t.Names.Text(name)
				rows = append(rows, row)
			} else {
				unlaunched.Count += row.Count
				unlaunched.DeviceTime += row.DeviceTime
			}
			return nil
		})
	return rows, unlaunched, err
}
