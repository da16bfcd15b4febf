package candle

import (
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

const (
	liveBytes = "live_bytes"
	peakLive  = "peak_live_bytes"
	peakUsed  = "peak_used_bytes"
)

var memoryVerb = newVerb(source.Verb{
	Name: "memory",
	Doc:  "The peak of the recorded storages and of the devices' own readings, and what was live then.",
	Fields: []schema.Field{{Name: keyGroupBy, Default: "device", Doc: "What a row is.", Choices: []schema.Choice{
		{Value: "device", Doc: "Each device's peaks."},
		{Value: "category", Doc: "The bytes live at the peak, by what they are for."},
		{Value: "span", Doc: "The bytes live at the peak, by the span that allocated them."},
		{Value: "op", Doc: "The bytes live at the peak, by the operation that allocated them."},
		{Value: "storage", Doc: "Every storage and its lifetime, largest first."},
		{Value: "time", Doc: "The live bytes after each change."},
	}}},
}, source.Funcs{
	Headline: memoryHeadline,
}, planMemory)

func planMemory(t *trace, args schema.Args) (relation.Relation, error) {
	memory, axis := t.Packet.Memory, args.Text(keyGroupBy)
	switch {
	case axis == "device" && (memory.Logical != nil || memory.Physical != nil):
		return planDevices(memory)
	case t.Packet.PeakLiveBytes() == nil:
		return relation.Relation{}, unrecorded("allocations", "record_memory_alloc")
	case axis == "storage":
		return planStorages(t, memory.Logical.Lifetimes)
	case axis == "time":
		rel, err := tabulate(pointColumns, memory.Logical.Timeline, nil)
		rel.Main = liveBytes
		rel.Chart = result.Chart{Kind: result.Series, Labels: []string{"timestamp_ns"}, Values: []string{liveBytes}}
		return rel, err
	}
	return planPeak(t, axis, memory.Logical.Peak)
}

// A deviceRow has either plane only if that was recorded for the device.
type deviceRow struct {
	name     string
	logical  evidence.LogicalDevice
	physical evidence.PhysicalDevice
}

func (r deviceRow) ifLogical(n uint64) any { return when(r.logical != evidence.LogicalDevice{}, n) }

var deviceColumns = []column[deviceRow]{
	{relation.Col("device", result.Text, "The device."), func(r deviceRow) any { return r.name }},
	{relation.Col(peakLive, result.Bytes, "The most bytes that recorded storages held at once."), func(r deviceRow) any { return r.logical.Peak }},
	{relation.Col("peak_timestamp_ns", result.Timestamp, "When they first did."), func(r deviceRow) any { return r.logical.PeakTime }},
	{relation.Col(peakUsed, result.Bytes, "The highest reading of the device's used memory."), func(r deviceRow) any { return r.physical.PeakUsed }},
	{relation.Col("total_allocated_bytes", result.Bytes, "The sum of all allocations.").Summed(), func(r deviceRow) any { return r.ifLogical(r.logical.Bytes) }},
	{relation.Col("peak_reserved_bytes", result.Bytes, "The highest reading of the allocator's reserve."), func(r deviceRow) any { return r.physical.PeakReserved }},
	{relation.Col("minimum_free_bytes", result.Bytes, "The lowest reading of the device's free memory."), func(r deviceRow) any { return r.physical.MinFree }},
	{relation.Col("maximum_observed_capacity_bytes", result.Bytes, "The highest reading of its capacity."), func(r deviceRow) any { return r.physical.Capacity }},
	{relation.Col("storage_allocation_count", result.Number, "The number of storages allocated.").Summed(), func(r deviceRow) any { return r.ifLogical(r.logical.Allocations) }},
	{relation.Col("matched_storage_free_count", result.Number, "The number of those that were freed.").Summed(), func(r deviceRow) any { return r.ifLogical(r.logical.Frees) }},
}

func planDevices(memory evidence.Memory) (relation.Relation, error) {
	devices := map[string]deviceRow{}
	for _, d := range cmp.Or(memory.Logical, &evidence.Logical{}).ByDevice {
		devices[d.Device] = deviceRow{name: d.Device, logical: d}
	}
	for _, d := range cmp.Or(memory.Physical, &evidence.Physical{}).ByDevice {
		devices[d.Device] = deviceRow{d.Device, devices[d.Device].logical, d}
	}
	rows := slices.SortedFunc(maps.Values(devices), func(a, b deviceRow) int { return cmp.Compare(a.name, b.name) })
	rel, err := tabulate(deviceColumns, rows, func(r deviceRow) string { return r.name })
	if rel.Main = peakLive; memory.Logical == nil {
		rel.Main = peakUsed
	}
	return rel, err
}

func planPeak(t *trace, axis string, peak *evidence.Peak) (relation.Relation, error) {
	bytes, storages := map[string]uint64{}, map[string]int{}
	for _, s := range peak.Storages {
		group := string(s.Category)
		switch axis {
		case "span":
			group = t.spanName(s.Span)
		case "op":
			group = *cmp.Or(s.OpName, new("none"))
		}
		bytes[group] = plus(bytes[group], s.Bytes)
		storages[group]++
	}
	rel, err := tabulate([]column[string]{
		{relation.Col(axis, result.Text, "The "+axis+" of the storages."), func(group string) any { return group }},
		{relation.Col(liveBytes, result.Bytes, "Their bytes at the peak.").Summed(), func(group string) any { return bytes[group] }},
		{relation.Col("share_pct", result.Percent, "Their share of the peak."), func(group string) any {
			return when(peak.Live > 0, 100*float64(bytes[group])/float64(peak.Live))
		}},
		{relation.Col("count", result.Number, "How many they are.").Summed(), func(group string) any { return storages[group] }},
	}, heaviestFirst(bytes), func(group string) string { return group })
	rel.Main = liveBytes
	return rel, err
}

type storageRow struct {
	evidence.Lifetime
	span, identity string
}

var storageColumns = []column[storageRow]{
	{relation.Col("storage_id", result.Text, "Its id in this run."), func(r storageRow) any { return r.Storage }},
	{relation.Col("bytes", result.Bytes, "Its size.").Summed(), func(r storageRow) any { return r.Bytes }},
	{relation.Col("span", result.Text, "The name of the span that allocated it."), func(r storageRow) any { return r.span }},
	{relation.Col("op_name", result.Text, "The operation that allocated it."), func(r storageRow) any { return r.OpName }},
	{relation.Col("start_timestamp_ns", result.Timestamp, "When it was allocated."), func(r storageRow) any { return r.Start }},
	{relation.Col("end_timestamp_ns", result.Timestamp, "When it was freed, if it was."), func(r storageRow) any { return r.End }},
	{relation.Col("category", result.Text, "What it is for."), func(r storageRow) any { return r.Category }},
	{shapeColumn, func(r storageRow) any { return r.Shape }},
	{dtypeColumn, func(r storageRow) any { return r.DType }},
	{relation.Col("device", result.Text, "Where it lies."), func(r storageRow) any { return r.Device }},
	{relation.Col("retained", result.Boolean, "It was never freed.").Detailed(), func(r storageRow) any { return r.End == nil }},
	{relation.Col("allocation_span_id", result.Text, "The id of the span that allocated it.").Detailed(), func(r storageRow) any { return r.Span }},
	{relation.Col("tensor_ids", result.JSON, "The tensors that shared it.").Detailed(), func(r storageRow) any { return r.Tensors }},
}

func planStorages(t *trace, lifetimes []evidence.Lifetime) (relation.Relation, error) {
	rows, seen := make([]storageRow, len(lifetimes)), namesakes{}
	for i, l := range lifetimes {
		span := t.spanName(l.Span)
		rows[i] = storageRow{l, span, seen.number(span + "\x00" + *cmp.Or(l.OpName, new("")))}
	}
	slices.SortStableFunc(rows, func(a, b storageRow) int { return cmp.Compare(b.Bytes, a.Bytes) })
	rel, err := tabulate(storageColumns, rows, func(r storageRow) string { return r.identity })
	rel.Main = "bytes"
	return rel, err
}

var pointColumns = []column[evidence.Point]{
	{relation.Col("timestamp_ns", result.Timestamp, "An instant with an allocation or a free."), func(p evidence.Point) any { return p.Time }},
	{relation.Col(liveBytes, result.Bytes, "The bytes that are live after it."), func(p evidence.Point) any { return p.Live }},
	{relation.Col("live_bytes_by_device", result.JSON, "Those of each device.").Detailed(), func(p evidence.Point) any { return p.ByDevice }},
	{relation.Col("live_bytes_by_category", result.JSON, "Those of each category.").Detailed(), func(p evidence.Point) any { return p.ByCategory }},
}

func memoryHeadline(args schema.Args, _ source.Trace, table *result.Table) string {
	figure := func(row int, column string) float64 { return human.Float(table.Cell(row, column)) }
	switch axis := args.Text(keyGroupBy); axis {
	case "device":
		if row := largest(table, peakLive); row >= 0 {
			return fitted("peak "+human.Bytes(figure(row, peakLive))+" on ", table.Cell(row, "device"), "")
		}
		if row := largest(table, peakUsed); row >= 0 {
			return fitted(human.Bytes(figure(row, peakUsed))+" used on ", table.Cell(row, "device"), "")
		}
		return "peak unknown"
	case "time":
		row := largest(table, liveBytes)
		return "peak " + human.Bytes(figure(row, liveBytes)) + " at " + human.Duration(figure(row, "timestamp_ns"))
	case "storage":
		return human.Bytes(human.Float(table.Totals["bytes"])) + " in " + human.Plural(table.Matched, "storage")
	default:
		row := largest(table, liveBytes)
		return fitted(human.Bytes(human.Float(table.Totals[liveBytes]))+" at peak · ", table.Cell(row, axis), " "+human.Percent(figure(row, "share_pct")))
	}
}
