package ingest

import (
	"cmp"
	"math"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A block is an allocation or a free.
type block struct {
	Allocation
	bytes  int64
	device int32
	event  eventIndex
}

// memoryRows returns the allocations and frees in order of time, each allocation with the position of its free.
func (r *recording) memoryRows() []tables.MemoryRow {
	presorted.Sort(r.blocks, func(a, b block) int { return cmp.Compare(r.at(a.event).start, r.at(b.event).start) })
	type poolKey struct {
		process            process
		deviceType, device int32
	}
	type pool struct {
		index   int32
		running int64
		live    map[int64]int // From an address to the row that allocated it.
	}
	pools := map[poolKey]*pool{}
	var hint presorted.Hint
	rows := make([]tables.MemoryRow, len(r.blocks))
	for i, b := range r.blocks {
		e := r.at(b.event)
		key := poolKey{r.process(e), b.DeviceType, b.device}
		p := pools[key]
		if p == nil {
			p = &pool{index: int32(len(r.meta.Pools)), live: map[int64]int{}}
			pools[key], r.meta.Pools = p, append(r.meta.Pools, tables.Pool{
				Device:     r.device(key.process, tables.Pack(int64(b.device))),
				DeviceType: b.DeviceType, Relative: !b.Allocated.Present(), Addressed: b.Address != 0,
			})
		}
		p.running += b.bytes
		if b.Allocated.Present() {
			p.running = b.Allocated.Value()
		}
		if previous, ok := p.live[b.Address]; ok {
			rows[previous].Freed = int32(i)
			delete(p.live, b.Address)
		}
		if b.bytes > 0 && b.Address != 0 {
			p.live[b.Address] = i
		}
		_, step := r.stepOf(b.event, &hint)
		rows[i] = tables.MemoryRow{
			Position: int32(i), Event: b.event, Pool: p.index, Start: e.start, Step: step, Path: r.nodes.id(e.path),
			Bytes: b.bytes, Allocated: p.running, Reserved: b.Reserved.Value(), Freed: math.MaxInt32,
		}
		if r.stacks != nil {
			rows[i].AttributedStack = r.nodes.id(r.stacks[b.event].attributed)
		}
	}
	return rows
}
