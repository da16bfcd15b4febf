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

// A deviceWindow is a window of one of a file's devices.
type deviceWindow struct {
	DeviceIndex int64 // An index of the file's Devices.
	Window
}

// Breakdown splits each device's time into windows, and each window by what ran in it. Rows are in order of
// file, rank, device and time. It applies the filter's rank, device and step. InSteps also leaves out
// the windows that are not representative, and gives the later cycles of a run the device of its first.
func Breakdown(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]BreakdownRow, error) {
	files := t.FilesOf(filter)
	byFile, err := readWindows(ctx, t, files)
	if err != nil {
		return nil, err
	}
	var rows []BreakdownRow
	for _, file := range files {
		byDevice := map[int64][]Window{}
		for _, w := range byFile[file] {
			byDevice[w.DeviceIndex] = append(byDevice[w.DeviceIndex], w.Window)
		}
		for _, index := range slices.SortedFunc(maps.Keys(byDevice), func(a, b int64) int {
			return cmp.Or(cmp.Compare(file.Devices[a].Rank.Value(), file.Devices[b].Rank.Value()), cmp.Compare(a, b))
		}) {
			if device := t.WorkDevice(file.Index, index); filter.AdmitsDevice(device.Device) {
				rows = append(rows, chooseWindows(device, byDevice[index], filter)...)
			}
		}
	}
	return rows, nil
}

// readWindows returns the windows of some files, from their digests where it can. Each device's are in order of time.
func readWindows(ctx context.Context, t *trace.Trace, files []*trace.File) (map[*trace.File][]deviceWindow, error) {
	digested, rest := t.SplitByDigest(files, tables.WindowsDigest)
	byFile, err := scanWindows(ctx, t, rest)
	if err != nil {
		return nil, err
	}
	for _, file := range digested {
		windows, err := trace.ReadDigest(file, tables.WindowsDigest, func(w deviceWindow) bool {
			return 0 <= w.DeviceIndex && w.DeviceIndex < int64(len(file.Devices))
		})
		if err != nil {
			return nil, err
		}
		for i := range windows {
			windows[i].Start, windows[i].End = windows[i].Start+file.Base(), windows[i].End+file.Base()
		}
		byFile[file] = windows
	}
	return byFile, nil
}

// scanWindows measures the windows of some files from their device work.
func scanWindows(ctx context.Context, t *trace.Trace, files []*trace.File) (map[*trace.File][]deviceWindow, error) {
	byFile := map[*trace.File][]deviceWindow{}
	if len(files) == 0 {
		return byFile, nil
	}
	byDevice := map[deviceKey][]workItem{}
	var key deviceKey
	var item workItem
	err := t.Store.Scan(ctx, relation.Q("SELECT file, device_index, start, start + duration, CASE WHEN ? THEN ? WHEN type != ? THEN ? ELSE ? END, step, ? FROM ?",
		t.IsComm(), communicating, tables.Kernel, copying, computing, t.QueuedBeforeSteps(), t.Work(files)),
		[]any{&key.file, &key.index, &item.Start, &item.End, &item.activity, &item.step, &item.early}, func() error {
			byDevice[key] = append(byDevice[key], item)
			return nil
		})
	for key, work := range byDevice {
		file := t.Files[key.file]
		for _, w := range measureWindows(work) {
			byFile[file] = append(byFile[file], deviceWindow{key.index, w})
		}
	}
	return byFile, err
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
