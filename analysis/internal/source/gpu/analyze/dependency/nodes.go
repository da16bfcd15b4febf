package dependency

// orderNodes lists the nodes by time. At one instant they go by their anchor, then the host before the device, then by stream.
// An edge that leads backwards in this order is dropped, so the graph has no cycles whatever the clocks did.
func (b *builder) orderNodes() {
	ends := b.mergeStreams(b.streams)
	points := 0
	for _, needed := range b.pointNodes {
		points += int(needed)
	}
	b.nodes, b.itemNodes = make([]node, 0, points+len(ends)+1), make([][2]int32, len(b.items))

	firstStep := b.Windows[0].start.point
	addEnd := func() {
		end := ends[0]
		it := &b.items[end.item()]
		b.itemNodes[end.item()][end.side()], ends = int32(len(b.nodes)), ends[1:]
		// Until the edges are added, firstEdge holds which item's start or end the node is.
		b.nodes = append(b.nodes, node{time: b.timeOf(end), firstEdge: int32(end), point: None, event: it.event, fixed: it.issued < firstStep})
	}
	for i, needed := range b.pointNodes {
		if needed == 0 {
			continue
		}
		point, time := int32(i), b.points[i]
		for len(ends) > 0 && (b.timeOf(ends[0]) < time || b.timeOf(ends[0]) == time && b.items[ends[0].item()].anchor < point) {
			addEnd()
		}
		b.pointNodes[point] = int32(len(b.nodes))
		b.nodes = append(b.nodes, node{time: time, point: point, event: None, fixed: point <= firstStep})
	}
	for len(ends) > 0 {
		addEnd()
	}
	for _, wait := range b.waits {
		b.nodes[b.pointNodes[b.callOf(wait.Call).end]].event = wait.Call
	}
}

// An itemEnd is one of the two ends of an item: twice the item's index, plus its side.
type itemEnd int32

// The sides of an item.
const (
	startSide = iota
	endSide
)

func (e itemEnd) item() int32 { return int32(e >> 1) }
func (e itemEnd) side() int32 { return int32(e & 1) }

func (b *builder) timeOf(end itemEnd) int64 {
	if end.side() == startSide {
		return b.items[end.item()].start
	}
	return b.items[end.item()].end
}

// mergeStreams returns the starts and ends of some streams' items in order. Each stream's are in order already.
func (b *builder) mergeStreams(streams []stream) []itemEnd {
	if len(streams) == 0 {
		return nil
	}
	first, next := 2*itemEnd(streams[0].first), 2*itemEnd(streams[len(streams)-1].next)
	merged := make([]itemEnd, 0, next-first)
	if len(streams) == 1 {
		for end := first; end < next; end++ {
			merged = append(merged, end)
		}
		return merged
	}
	left, right := b.mergeStreams(streams[:len(streams)/2]), b.mergeStreams(streams[len(streams)/2:])
	for len(left) > 0 && len(right) > 0 {
		l, r := b.timeOf(left[0]), b.timeOf(right[0])
		if r < l || r == l && b.items[right[0].item()].anchor < b.items[left[0].item()].anchor {
			merged, right = append(merged, right[0]), right[1:]
		} else {
			merged, left = append(merged, left[0]), left[1:]
		}
	}
	return append(append(merged, left...), right...)
}
