package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

type peakRow struct {
	rowName
	analyze.Peak
}

type liveRow struct {
	rowName
	analyze.LiveRow
}

var deviceTypeColumn = relation.Col("device_type", result.Text, "`cpu`, `cuda` or another of PyTorch's.")

var peakFields = relation.Fields[peakRow]{
	keyField[peakRow](),
	relation.Of(rankColumn, func(r peakRow) any { return r.Rank.Cell() }),
	relation.Of(deviceTypeColumn, func(r peakRow) any { return deviceTypeName(r.DeviceType) }),
	relation.Of(deviceColumn, func(r peakRow) any { return poolDeviceCell(r.Pool) }),
	relation.Of(relation.Col("peak_allocated_bytes", result.Bytes, "The most that was allocated at once."),
		func(r peakRow) any { return r.Allocated }),
	relation.Of(relation.Col("peak_reserved_bytes", result.Bytes, "The most that the caching allocator held, if it says."),
		func(r peakRow) any { return orNil(r.Reserved) }),
	relation.Of(relation.Col("relative", result.Boolean, "Present if the peak counts only from the start of the recording."),
		func(r peakRow) any { return orNil(r.Relative) }),
	relation.Of(relation.Col("peak_at_ns", result.Timestamp, "When the peak was first reached."),
		func(r peakRow) any { return r.Time }),
	relation.Of(stepColumn, func(r peakRow) any { return r.Step.Cell() }),
	relation.Of(relation.Col("op", result.Text, "The innermost operator that was running then."),
		func(r peakRow) any { return orNil(r.Op) }),
	relation.Of(relation.Col("module", result.Text, "Its module."),
		func(r peakRow) any { return orNil(r.Module) }),
	relation.Of(rowIDColumn.Detailed(), func(r peakRow) any { return r.File.RowID(r.Event, tables.Memory) }),
	identityField[peakRow](),
}

var liveFields = relation.Fields[liveRow]{
	keyField[liveRow](),
	relation.Of(rankColumn, func(r liveRow) any { return r.Peak.Rank.Cell() }),
	relation.Of(deviceTypeColumn, func(r liveRow) any { return deviceTypeName(r.Peak.DeviceType) }),
	relation.Of(deviceColumn, func(r liveRow) any { return poolDeviceCell(r.Peak.Pool) }),
	relation.Of(relation.Col("op", result.Text, "The outermost operator that allocated the blocks."),
		func(r liveRow) any { return ownerText(r.Owner, r.Op) }),
	relation.Of(relation.Col("module", result.Text, "The module that allocated them."),
		func(r liveRow) any { return ownerText(r.Owner, r.Module) }),
	relation.Of(relation.Col("live_bytes", result.Bytes, "The bytes that were live at the peak. A device's rows sum to it.").Summed(),
		func(r liveRow) any { return r.Bytes }),
	relation.Of(relation.Col("share_pct", result.Percent, "Their share of the peak."),
		func(r liveRow) any { return percent(r.Bytes, r.Peak.Allocated) }),
	relation.Of(relation.Col("blocks", result.Number, "The number of blocks.").Summed(),
		func(r liveRow) any { return orNil(r.Blocks) }),
	identityField[liveRow](),
}

func memoryVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Splits what is live at the peak by who allocated it.", Choices: []schema.Choice{
		{Value: "op", Doc: "The outermost operator."}, {Value: "module", Doc: "The path of `nn.Module` instances."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "memory", Doc: "Finds each device's peak of memory, and what was live then.", Limit: 100,
			Fields: append([]schema.Field{groupBy}, deviceScopeFields...),
		},
		shapes: [][]relation.Column{peakFields.Columns(), liveFields.Columns()},
		check: func(q *boundQuery) {
			q.checkAxes(groupBy)
			for _, axis := range schema.Values(groupBy.Choices) {
				if q.groupsBy(axis) && q.trace != nil && q.trace.Has(trace.MemoryEvents) && q.require(trace.Addresses, "group-by", axis) && axis == "module" {
					q.require(trace.Modules, "group-by", axis)
				}
			}
			q.require(trace.MemoryEvents, "", "")
		},
		plan: planMemory,
		headline: func(q *boundQuery, table *result.Table) string {
			if len(q.args.List("group-by")) > 0 {
				top := largest(table, "live_bytes")
				return q.finding(human.Bytes(human.Float(table.Cell(top, "live_bytes"))), cmp.Or(text(table.Cell(top, "op")), text(table.Cell(top, "module"))),
					human.Percent(human.Float(table.Cell(top, "share_pct"))))
			}
			top, sign := largest(table, "peak_allocated_bytes"), ""
			if table.Cell(top, "relative") != nil {
				sign = "+"
			}
			return q.finding("peak "+sign+human.Bytes(human.Float(table.Cell(top, "peak_allocated_bytes"))), text(table.Cell(top, "op")), "")
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			args := deviceArgs(table, row)
			delete(args, "step")
			args["group-by"] = []string{"op"}
			return source.Starter{Name: "live-at-peak", Verb: "memory", Args: args}, len(q.args.List("group-by")) == 0 && q.trace.Has(trace.Addresses)
		},
	}
}

// deviceTypeName names a c10::DeviceType.
func deviceTypeName(number int32) string {
	return cmp.Or(map[int32]string{0: "cpu", 1: "cuda", 6: "hip", 12: "xpu", 13: "mps", 15: "hpu", 19: "mtia"}[number], fmt.Sprint("type ", number))
}

// poolDeviceCell returns the index of a pool's device. The host has none.
func poolDeviceCell(pool tables.Pool) any {
	if pool.DeviceType == 0 {
		return nil
	}
	return pool.ID.Cell()
}

// ownerText returns an owner's operator or module as a row shows it.
func ownerText(owner analyze.Owner, name string) string {
	if owner.BeforeRecording {
		return "(before recording)"
	}
	return cmp.Or(name, "none")
}

// poolName names a row of a peak's pool that has some more axes.
func (q *boundQuery) poolName(p analyze.Peak, axes string) rowName {
	alone := !slices.ContainsFunc(p.File.Pools, func(other tables.Pool) bool { return other.DeviceType == p.DeviceType && other.ID != p.ID })
	axes = "|type:" + deviceTypeName(p.DeviceType) + axes
	return rowName{"memory|" + deviceKey(trace.Device{Device: p.Device, File: p.File}) + axes, q.deviceIdentity(p.Device, alone) + axes}
}

func planMemory(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	plan := planPeaks
	if len(q.args.List("group-by")) > 0 {
		plan = planLiveAtPeaks
	}
	rel, err := plan(ctx, q)
	rel.Divisor = relation.Q("1") // What is held at one moment is not a sum over steps.
	rel.Exact = true
	return rel, err
}

func planPeaks(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	peaks, err := analyze.MemoryPeaks(ctx, q.trace, q.filter)
	rows := make([]peakRow, len(peaks))
	for i, peak := range peaks {
		rows[i] = peakRow{q.poolName(peak, ""), peak}
	}
	sortLargestFirst(rows, func(r peakRow) int64 { return r.Allocated })
	return answer(q, peakFields, rows, "peak_allocated_bytes"), err
}

func planLiveAtPeaks(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	by := analyze.OwnerAxes{Op: q.groupsBy("op"), Module: q.groupsBy("module")}
	found, err := analyze.LiveAtPeaks(ctx, q.trace, q.filter, by)
	rows := make([]liveRow, len(found))
	for i, live := range found {
		var axes string
		if by.Op {
			axes += "|op:" + ownerText(live.Owner, live.Op)
		}
		if by.Module {
			axes += "|module:" + ownerText(live.Owner, live.Module)
		}
		rows[i] = liveRow{q.poolName(live.Peak, axes), live}
	}
	sortLargestFirst(rows, func(r liveRow) int64 { return r.Bytes })
	fields := liveFields
	if !by.Op {
		fields = fields.Without("op")
	}
	if !by.Module {
		fields = fields.Without("module")
	}
	return answer(q, fields, rows, "live_bytes"), err
}
