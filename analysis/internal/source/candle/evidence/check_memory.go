package evidence

import "cmp"

// checkStorages replays the memory events, and checks that allocations and frees pair up.
func (c *checker) checkStorages() {
	type holding struct {
		first   *memoryEvent
		aliases set[string]
	}
	live := map[storageKey]holding{}
	for m := range pointers(c.memory) {
		key := storageKey{m.Device, m.Storage}
		held, isLive := live[key]
		switch {
		case m.Action == free:
			delete(live, key)
			if !isLive && !c.mayLack(kindMemory) {
				c.raise(codeUnpairedFree, m.Place, "storage_id", "storage `%s` on `%s` was freed while not live", m.Storage, m.Device)
			} else if isLive && held.first.Bytes != m.Bytes {
				c.raise(codeSizeMismatch, m.Place, "bytes", "storage `%s` allocated %d bytes but freed %d", m.Storage, held.first.Bytes, m.Bytes).
					see(held.first.Place, "its allocation")
			}
		case !isLive:
			live[key] = holding{m, set[string]{m.Tensor: true}}
		case c.mayLack(kindMemory):
		case held.first.Bytes != m.Bytes:
			c.raise(codeSizeMismatch, m.Place, "bytes", "storage `%s` on `%s` has conflicting allocation sizes", m.Storage, m.Device).
				hint("it is live with %d bytes", held.first.Bytes).see(held.first.Place, "its allocation")
		case held.aliases.again(m.Tensor):
			c.raise(codeDuplicateAllocation, m.Place, "storage_id", "tensor `%s` repeated an allocation for storage `%s` on `%s`", m.Tensor, m.Storage, m.Device).
				see(held.first.Place, "the storage's allocation")
		}
	}
	if len(live) == 0 || !c.hasAll(kindMemory) {
		return
	}
	var largest *memoryEvent
	var total uint64
	for _, held := range live {
		m := held.first
		total = add(total, m.Bytes)
		if largest == nil || cmp.Or(cmp.Compare(m.Bytes, largest.Bytes), cmp.Compare(largest.At.Start, m.At.Start)) > 0 {
			largest = m
		}
	}
	c.raise(codeRetained, largest.Place, "storage_id", "%d storages remained live at capture end", len(live)).
		hint("they hold %d bytes, and this is the largest", total)
}
