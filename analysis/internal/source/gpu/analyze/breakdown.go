package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A BreakdownRow is one window of one device, or the sum of its windows.
type BreakdownRow struct {
	Device trace.Device
	Window
	// Representative is false for a partial window of a device that also has whole ones.
	Representative bool
	Windows        int64 // How many windows the row stands for.
}

// A deviceKey is a device as the table of work names it.
type deviceKey struct{ file, index int64 }

// Breakdown splits each device's time into windows, and each window by what ran in it. Rows are in order of
// file, rank, device and time. It applies the filter's rank, device and step. InSteps also leaves out
// the windows that are not representative, and gives the later cycles of a run the device of its first.
func Breakdown(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]BreakdownRow, error) {
	byDevice := map[deviceKey][]workItem{}
	var key deviceKey
	var item workItem
	err := t.Store.Scan(ctx, relation.Q("SELECT file, device_index, start, start + duration, CASE WHEN type != ? THEN ? WHEN ? THEN ? ELSE ? END, step, ? FROM ?",
		tables.Kernel, copying, t.IsComm(), communicating, computing, t.QueuedBeforeSteps(), t.Work(t.FilesOf(filter))),
		[]any{&key.file, &key.index, &item.Start, &item.End, &item.activity, &item.step, &item.early}, func() error {
			byDevice[key] = append(byDevice[key], item)
			return nil
		})
	if err != nil {
		return nil, err
	}

	rank := func(key deviceKey) int64 { return t.WorkDevice(key.file, key.index).Rank.Value() }
	var rows []BreakdownRow
	for _, key := range slices.SortedFunc(maps.Keys(byDevice), func(a, b deviceKey) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.index, b.index))
	}) {
		if device := t.WorkDevice(key.file, key.index); filter.AdmitsDevice(device.Device) {
			rows = append(rows, chooseWindows(device, measureWindows(byDevice[key]), filter)...)
		}
	}
	return rows, nil
}

func chooseWindows(device trace.Device, windows []Window, filter trace.Filter) (rows []BreakdownRow) {
	windows = slices.DeleteFunc(windows, func(w Window) bool { return !filter.AdmitsStep(w.Step) })
	if filter.InSteps {
		device = device.AcrossCycles()
	}
	hasWhole := slices.ContainsFunc(windows, func(w Window) bool { return !w.Partial })
	for _, w := range windows {
		if representative := !w.Partial || !hasWhole; representative || !filter.InSteps {
			rows = append(rows, BreakdownRow{Device: device, Window: w, Representative: representative, Windows: 1})
		}
	}
	return rows
}

// SumByDevice sums the rows that Breakdown gave into one for each device.
func SumByDevice(rows []BreakdownRow) (sums []BreakdownRow) {
	indexes := map[trace.Device]int{}
	for _, row := range rows {
		if _, known := indexes[row.Device]; !known {
			indexes[row.Device] = len(sums)
			sums = append(sums, BreakdownRow{Device: row.Device, Representative: true})
		}
		sum := &sums[indexes[row.Device]]
		sum.add(row.DeviceTime)
		sum.Windows += row.Windows
	}
	return sums
}
