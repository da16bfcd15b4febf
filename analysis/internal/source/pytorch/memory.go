package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var (
	poolColumns = []store.Column{keyColumn, rankColumn, store.Col("device_type", result.Text, "`cpu`, `cuda` or another of PyTorch's."), deviceColumn}

	peakColumns = append(poolColumns[:4:4],
		store.Col("peak_allocated_bytes", result.Bytes, "The most that was allocated at once."),
		store.Col("peak_reserved_bytes", result.Bytes, "The most that the caching allocator held, if it says."),
		store.Col("relative", result.Boolean, "Present if the peak counts only from the start of the recording."),
		store.Col("peak_at_ns", result.Timestamp, "When the peak was first reached."),
		stepColumn,
		store.Col("op", result.Text, "The innermost operator that was running then."),
		store.Col("module", result.Text, "Its module."),
		rowIDColumn.Detailed(), identityColumn,
	)
	liveColumns = append(poolColumns[:4:4],
		store.Col("op", result.Text, "The outermost operator that allocated the blocks."),
		store.Col("module", result.Text, "The module that allocated them."),
		store.Col("live_bytes", result.Bytes, "The bytes that were live at the peak. A device's rows sum to it.").Summed(),
		store.Col("share_pct", result.Percent, "Their share of the peak."),
		store.Col("blocks", result.Number, "The number of blocks.").Summed(),
		identityColumn,
	)
)

func memoryVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Splits what is live at the peak by who allocated it.", Choices: []schema.Choice{
		{Value: "op", Doc: "The outermost operator."}, {Value: "module", Doc: "The path of `nn.Module` instances."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "memory", Doc: "Finds each device's peak of memory, and what was live then.", Limit: 100,
			Fields: append([]schema.Field{groupBy}, unitFields...),
		},
		shapes: [][]store.Column{peakColumns, liveColumns},
		check: func(q *question) {
			q.checkAxes(groupBy)
			for _, axis := range schema.Values(groupBy.Choices) {
				if q.groupsBy(axis) && q.trace != nil && q.trace.hasMemory() && q.require(needAddresses, "group-by", axis) && axis == "module" {
					q.require(needModules, "group-by", axis)
				}
			}
			q.require(needMemory, "", "")
		},
		plan: planMemory,
		headline: func(q *question, table *result.Table) string {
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
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			args := unitArgs(table, row)
			delete(args, "step")
			args["group-by"] = []string{"op"}
			return source.Starter{Name: "live-at-peak", Verb: "memory", Args: args}, len(q.args.List("group-by")) == 0 && needAddresses.met(q.trace)
		},
	}
}

// deviceTypeName names a c10::DeviceType.
func deviceTypeName(number int32) string {
	return cmp.Or(map[int32]string{0: "cpu", 1: "cuda", 6: "hip", 12: "xpu", 13: "mps", 15: "hpu", 19: "mtia"}[number], fmt.Sprint("type ", number))
}

// A peak is the first moment at which a pool held its most.
type peak struct {
	kineto.Pool
	file, pool, allocated, reserved, position, event, time, step, path, stack int64
}

// cells begins a row, and returns what names its pool in any trace.
func (p *peak) cells(q *question, axes string) (row []any, identity string) {
	kind, device := deviceTypeName(p.DeviceType), pointed(p.Device)
	if p.DeviceType == 0 {
		device = nil
	}
	alone := !slices.ContainsFunc(q.trace.files[p.file].Pools, func(other kineto.Pool) bool {
		return other.DeviceType == p.DeviceType && *other.Device != *p.Device
	})
	axes = "|type:" + kind + axes
	return []any{"memory|" + q.trace.unitKey(p.file, p.Unit) + axes, pointed(p.Rank), kind, device}, q.unitIdentity(p.Unit, alone) + axes
}

func planMemory(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	all, err := t.loadPaths()
	if err != nil {
		return store.Relation{}, err
	}
	var peaks []*peak
	peaksSQL := store.Q(`WITH m AS (SELECT * FROM ? WHERE ?), top AS (SELECT file, pool, max(allocated) AS allocated, max(reserved) AS reserved FROM m GROUP BY ALL)
		SELECT file, pool, allocated, top.reserved AS reserved, position, event, start, step, path, stack FROM m JOIN top USING (file, pool, allocated)
		QUALIFY position = min(position) OVER (PARTITION BY file, pool)`, t.allocations(q.files()), q.equals("step"))
	err = t.store.Each(ctx, peaksSQL, func(row []any) error {
		p := &peak{}
		scanIntegers(row, &p.file, &p.pool, &p.allocated, &p.reserved, &p.position, &p.event, &p.time, &p.step, &p.path, &p.stack)
		if p.Pool = t.files[p.file].Pools[p.pool]; q.admitsUnit(p.Unit) {
			peaks = append(peaks, p)
		}
		return nil
	})
	relation := store.Relation{Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(), Divisor: store.Q("1"), Auxiliary: q.auxiliary()}
	if err == nil && len(q.args.List("group-by")) > 0 {
		return q.liveAtPeaks(ctx, peaks, peaksSQL, all, relation)
	}
	for _, p := range peaks {
		row, identity := p.cells(q, "")
		relation.Rows = append(relation.Rows, append(row, p.allocated, orNil(p.reserved), orNil(p.Relative), p.time, unpack(p.step),
			orNil(t.names.text(all.byID[p.path].op)), orNil(all.modules[all.byID[p.stack].module]), t.rowID(p.file, p.event, kineto.Memory), identity))
	}
	sortRows(relation.Rows, 4, 0)
	relation.Columns, relation.Main = peakColumns, "peak_allocated_bytes"
	return relation, err
}

const beforeRecording = "(before recording)"

func (q *question) liveAtPeaks(ctx context.Context, peaks []*peak, peaksSQL store.SQL, all *paths, relation store.Relation) (store.Relation, error) {
	t, byOp, byModule := q.trace, q.groupsBy("op"), q.groupsBy("module")
	type owner struct{ op, module string }
	type live struct{ bytes, blocks int64 }
	byPool := map[unit]map[owner]live{}
	for _, p := range peaks {
		byPool[unit{p.file, p.pool}] = map[owner]live{}
	}
	err := t.store.Each(ctx, store.Q(`SELECT file, pool, m.path, m.stack, sum(m.bytes), count(*) FROM ? m JOIN (?) peak USING (file, pool)
		WHERE m.bytes > 0 AND m.position <= peak.position AND m.freed > peak.position GROUP BY ALL`, t.scan(q.files(), kineto.MemoryFile), peaksSQL), func(row []any) error {
		var who owner
		if byOp {
			who.op = cmp.Or(t.names.text(all.byID[integer(row[2])].outerOp), "none")
		}
		if byModule {
			who.module = cmp.Or(all.modules[all.byID[integer(row[3])].module], "none")
		}
		if owners := byPool[unit{integer(row[0]), integer(row[1])}]; owners != nil {
			owners[who] = live{owners[who].bytes + integer(row[4]), owners[who].blocks + integer(row[5])}
		}
		return nil
	})
	for _, p := range slices.DeleteFunc(peaks, func(p *peak) bool { return !p.Addressed }) {
		owners, older := byPool[unit{p.file, p.pool}], p.allocated
		for _, l := range owners {
			older -= l.bytes
		}
		if older != 0 {
			owners[owner{beforeRecording, beforeRecording}] = live{bytes: older}
		}
		for who, l := range owners {
			var axes string
			if byOp {
				axes += "|op:" + who.op
			}
			if byModule {
				axes += "|module:" + who.module
			}
			row, identity := p.cells(q, axes)
			relation.Rows = append(relation.Rows, append(row, who.op, who.module, l.bytes, percent(l.bytes, p.allocated), orNil(l.blocks), identity))
		}
	}
	sortRows(relation.Rows, 6, 0)
	relation.Columns, relation.Main = liveColumns, "live_bytes"
	if !byOp {
		relation = without(relation, "op")
	}
	if !byModule {
		relation = without(relation, "module")
	}
	return relation, err
}
