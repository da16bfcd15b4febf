package analyze

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Gaps are the times when a device was idle. There can be millions, so they stay in SQL.
type Gaps struct {
	// Select yields the columns of the work that ends each gap, with the gap's own start and duration. Its step is that of
	// the window that Breakdown counts it in, and the column windows is the number of its device's windows that are in scope.
	Select relation.SQL
	// Windows are those windows, without their DeviceTime but for its Span.
	Windows []BreakdownRow
}

// FindGaps selects the gaps. It applies the filter's rank, device, step, window and durations.
// Under InSteps it leaves out the same partial windows as Breakdown, so that the two agree.
func FindGaps(ctx context.Context, t *trace.Trace, filter trace.Filter) (Gaps, error) {
	byDevice, err := outlineWork(ctx, t, filter)
	var found Gaps
	var keys []deviceKey // Of each window.
	counts := map[trace.Device]int64{}
	for key, work := range byDevice {
		device := t.WorkDevice(key.file, key.index)
		if !filter.AdmitsDevice(device.Device) {
			continue
		}
		windows := slices.DeleteFunc(stepWindows(work), func(w Window) bool { return filter.Window != nil && !w.Overlaps(*filter.Window) })
		for _, row := range chooseWindows(device, windows, filter) {
			found.Windows, keys = append(found.Windows, row), append(keys, key)
			counts[row.Device]++
		}
	}
	var files, devices, starts, ends, steps, windows []int64
	for i, w := range found.Windows {
		if w.Span > 0 {
			files, devices, starts, ends = append(files, keys[i].file), append(devices, keys[i].index), append(starts, w.Start), append(ends, w.End)
			steps, windows = append(steps, int64(w.Step)), append(windows, counts[w.Device])
		}
	}
	list := func(values []int64) relation.SQL { return relation.Q("unnest([?]::BIGINT[])", values) }
	found.Select = relation.Q(`(SELECT g.* REPLACE (w.step AS step), w.windows
		FROM (SELECT * FROM (SELECT * REPLACE (start - gap AS start, gap AS duration) FROM ?) WHERE ?) g
		ASOF JOIN (SELECT ? AS file, ? AS device_index, ? AS start, ? AS finish, ? AS step, ? AS windows) w
			ON g.file = w.file AND g.device_index = w.device_index AND g.start >= w.start
		WHERE g.start < w.finish)`,
		t.Scan(t.FilesOf(filter), tables.WorkFile), relation.And(relation.Q("duration > 0"), filter.WindowSQL(), filter.DurationSQL()),
		list(files), list(devices), list(starts), list(ends), list(steps), list(windows))
	return found, err
}

// outlineWork returns for each device a few items, in order of start, that have the same windows as all its work:
// the work that was queued before the first step, and one item for all the other work of each step.
func outlineWork(ctx context.Context, t *trace.Trace, filter trace.Filter) (map[deviceKey][]workItem, error) {
	byDevice := map[deviceKey][]workItem{}
	var key deviceKey
	var item workItem
	return byDevice, t.Store.Scan(ctx, relation.Q(`SELECT file, device_index, step, early, min(start) AS begins, max(start + duration)
		FROM (SELECT *, ? AS early FROM ?) GROUP BY file, device_index, step, early, CASE WHEN early THEN event END ORDER BY begins, step DESC`,
		t.QueuedBeforeSteps(), t.Work(t.FilesOf(filter))), []any{&key.file, &key.index, &item.step, &item.early, &item.Start, &item.End}, func() error {
		byDevice[key] = append(byDevice[key], item)
		return nil
	})
}

// GapAxes say what to sum a device's gaps by.
type GapAxes struct{ Cause, HostOp bool }

// A GapSum is some gaps of one device.
type GapSum struct {
	Device               trace.Device
	Cause                tables.Cause
	HostOp               string // Empty for none.
	Count, Idle, Longest int64
	DeviceIdle           int64 // The idle time of all the device's rows.
	Windows              int64 // The number of the device's windows that are in scope.
}

// Sum sums the gaps, in no particular order. Under InSteps the cycles of a run are summed too.
func (g Gaps) Sum(ctx context.Context, t *trace.Trace, filter trace.Filter, by GapAxes) (sums []GapSum, err error) {
	type group struct {
		device trace.Device
		cause  tables.Cause
		hostOp int64
	}
	var key group
	var part GapSum
	var file, device int64
	indexes, idle := map[group]int{}, map[trace.Device]int64{}
	err = t.Store.Scan(ctx, relation.Q(`SELECT file, device_index, CASE WHEN ? THEN cause END, CASE WHEN ? THEN host_op END, windows,
			count(*), sum(duration), max(duration) FROM ? GROUP BY ALL`, by.Cause, by.HostOp, g.Select),
		[]any{&file, &device, &key.cause, &key.hostOp, &part.Windows, &part.Count, &part.Idle, &part.Longest}, func() error {
			if key.device = t.WorkDevice(file, device); filter.InSteps {
				key.device = key.device.AcrossCycles()
			}
			if _, known := indexes[key]; !known {
				indexes[key] = len(sums)
				sums = append(sums, GapSum{Device: key.device, Cause: key.cause, HostOp: t.Names.Text(key.hostOp), Windows: part.Windows})
			}
			sum := &sums[indexes[key]]
			sum.Count, sum.Idle, sum.Longest = sum.Count+part.Count, sum.Idle+part.Idle, max(sum.Longest, part.Longest)
			idle[key.device] += part.Idle
			return nil
		})
	for i := range sums {
		sums[i].DeviceIdle = idle[sums[i].Device]
	}
	return sums, err
}
