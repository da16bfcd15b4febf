package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// GapsSQL selects the times when a device was idle. There can be millions, so they stay in SQL. A gap has the columns of
// the work that ends it, with its own start and duration. It applies the filter's rank, device, step, window and durations.
func GapsSQL(t *trace.Trace, filter trace.Filter) relation.SQL {
	conditions := []relation.SQL{relation.Q("duration > 0"), filter.StepSQL(), filter.WindowSQL(), filter.DurationSQL()}
	if filter.Rank.Present() || filter.Device.Present() {
		const perFile = 1 << 32
		var admitted []int64 // Each device as its file and its index in one number.
		for _, f := range t.FilesOf(filter) {
			for i, device := range f.Devices {
				if filter.AdmitsDevice(device) {
					admitted = append(admitted, f.Index*perFile+int64(i))
				}
			}
		}
		conditions = append(conditions, relation.Q("file * ? + device_index IN (?)", perFile, admitted))
	}
	return relation.Q("(SELECT * FROM (SELECT * REPLACE (start - gap AS start, gap AS duration) FROM ?) WHERE ?)",
		t.Work(t.FilesOf(filter)), relation.And(conditions...))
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
}

// SumGaps sums the gaps that GapsSQL selects, in no particular order.
func SumGaps(ctx context.Context, t *trace.Trace, filter trace.Filter, by GapAxes) (sums []GapSum, err error) {
	var sum GapSum
	var file, device, hostOp int64
	err = t.Store.Scan(ctx, relation.Q(`SELECT *, sum(idle) OVER (PARTITION BY file, device_index) FROM (
			SELECT file, device_index, CASE WHEN ? THEN cause END, CASE WHEN ? THEN host_op END, count(*), sum(duration) AS idle, max(duration)
			FROM ? GROUP BY ALL)`, by.Cause, by.HostOp, GapsSQL(t, filter)),
		[]any{&file, &device, &sum.Cause, &hostOp, &sum.Count, &sum.Idle, &sum.Longest, &sum.DeviceIdle}, func() error {
			sum.Device, sum.HostOp = t.WorkDevice(file, device), t.Names.Text(hostOp)
			sums = append(sums, sum)
			return nil
		})
	return sums, err
}
