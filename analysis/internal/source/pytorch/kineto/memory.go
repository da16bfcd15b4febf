package kineto

import (
	"cmp"
	"math"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// A block is an allocation or a free.
type block struct {
	bytes, address      int64
	allocated, reserved int64 // Packed.
	deviceType, device  int32
	event               ref
}

func (c *collector) memoryEvent(index ref, e *event, entry *scan.Entry) {
	bytes, ok := entry.Int(scan.Bytes)
	if !ok || c.texts.at(e.name).text == "[OutOfMemory]" {
		return
	}
	address, _ := entry.Int(scan.Address)
	deviceType, _ := entry.Int(scan.DeviceType)
	device, _ := entry.Int(scan.Device)
	c.pending.blocks.add(block{
		bytes: bytes, address: address, deviceType: int32(deviceType), device: int32(device), event: index,
		allocated: Pack(entry.Int(scan.TotalAllocated)), reserved: Pack(entry.Int(scan.TotalReserved)),
	})
}

// memoryRows returns the allocations and frees in order of time, each allocation with the position of its free.
func (r *recording) memoryRows() []MemoryRow {
	sortRuns(r.blocks, func(a, b block) int { return cmp.Compare(r.at(a.event).start, r.at(b.event).start) })
	type poolKey struct {
		realm              realm
		deviceType, device int32
	}
	type pool struct {
		index   int32
		running int64
		live    map[int64]int // From an address to the row that allocated it.
	}
	pools := map[poolKey]*pool{}
	var near finger
	rows := make([]MemoryRow, len(r.blocks))
	for i, b := range r.blocks {
		e := r.at(b.event)
		key := poolKey{r.realm(e), b.deviceType, b.device}
		p := pools[key]
		if p == nil {
			p = &pool{index: int32(len(r.meta.Pools)), live: map[int64]int{}}
			pools[key], r.meta.Pools = p, append(r.meta.Pools, Pool{
				Unit:       Unit{Rank: key.realm.rank.pointer(), Device: new(int64(b.device)), Process: key.realm.prefix},
				DeviceType: b.deviceType, Relative: b.allocated == 0, Addressed: b.address != 0,
			})
		}
		p.running += b.bytes
		if total := unpack(b.allocated); total.ok {
			p.running = total.value
		}
		if previous, ok := p.live[b.address]; ok {
			rows[previous].Freed = int32(i)
			delete(p.live, b.address)
		}
		if b.bytes > 0 && b.address != 0 {
			p.live[b.address] = i
		}
		_, step := r.stepOf(b.event, &near)
		rows[i] = MemoryRow{
			Position: int32(i), Event: b.event, Pool: p.index, Start: e.start, Step: step.packed(), Path: r.nodes.id(e.path),
			Bytes: b.bytes, Allocated: p.running, Reserved: unpack(b.reserved).value, Freed: math.MaxInt32,
		}
		if r.stacks != nil {
			rows[i].Stack = r.nodes.id(r.stacks[b.event].blamed)
		}
	}
	return rows
}
