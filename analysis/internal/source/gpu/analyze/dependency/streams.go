package dependency

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// An item is a kernel, a copy or a fill on a stream.
type item struct {
	start, end int64 // Neither is before the previous item's end.
	event      Event
	stream     int32
	issued     int32 // The point at which it was issued, or None if that was before the first.
	launch     int32 // The point that its launch edge comes from, or None if it has none.
	anchor     int32 // The latest point that it or an earlier item of its stream depends on. It orders nodes at one instant.
	blocking   bool  // It is a copy that its call waits for.
}

// A stream is the items from first up to, and without, next.
type stream struct {
	streamID
	first, next int32
}

type streamID struct {
	device, id tables.Packed
	thread     int32 // Tells apart the streams of work that does not name both.
}

// Streams returns the device work of each stream that was issued from the first of some windows to the last, in order.
func (g *Graph) Streams(windows []Window) [][]Event {
	streams := make([][]Event, len(g.streams))
	for i, s := range g.streams {
		items := g.items[g.issuedBefore(s, windows[0].start.point):g.issuedBefore(s, windows[len(windows)-1].end.point)]
		streams[i] = make([]Event, len(items))
		for j := range items {
			streams[i][j] = items[j].event
		}
	}
	return streams
}

// Unlaunched counts the device work, and the part of it whose launch call is missing although the recording had begun.
func (g *Graph) Unlaunched() (unlaunched, all int) {
	// Work that was queued before the recording is rightly without a call, and runs before the first that has one.
	firstLaunched := int64(math.MinInt64)
	if len(g.launches) > 0 {
		firstLaunched = math.MaxInt64
		for i := range g.items {
			if g.items[i].launch != None {
				firstLaunched = min(firstLaunched, g.items[i].start)
			}
		}
	}
	for i := range g.items {
		if it := &g.items[i]; g.parents[it.event] == None && it.start >= firstLaunched {
			unlaunched++
		}
	}
	return unlaunched, len(g.items)
}

func (b *builder) buildStreams() {
	b.dealItems()
	pageable := byName(b.Events, func(n *trace.Name) bool { return n.Types.Has(tables.Memcpy) && IsPageable(n.Text) })
	sorts := b.callSorts()
	for index, s := range b.streams {
		items := b.items[s.first:s.next]
		presorted.Sort(items, func(x, y item) int { return cmp.Or(cmp.Compare(x.start, y.start), cmp.Compare(x.end, y.end)) })
		previous := &item{end: math.MinInt64, issued: None, anchor: None}
		for i := range items {
			it := &items[i]
			it.start, it.end = max(it.start, previous.end), max(it.end, previous.end)
			it.issued, it.launch = previous.issued, None
			if c := b.callOf(b.parents[it.event]); c != nil {
				of := sorts[b.nameIndexes[c.event]]
				it.blocking = of == copyCall || of == asyncCopyCall && pageable[b.nameIndexes[it.event]]
				b.linkLaunch(c, s.first+int32(i), int32(index))
			}
			it.anchor = max(previous.anchor, it.issued, it.launch)
			previous = it
		}
	}
	for i := range b.calls {
		if b.calls[i].firstItem != None {
			b.launches = append(b.launches, b.calls[i].event)
		}
	}
}

// IsPageable reports whether a copy of this name is to or from host memory that is not pinned.
func IsPageable(name string) bool { return strings.Contains(name, "Pageable") }

// dealItems groups the process's device work by stream, keeping the order of the file.
func (b *builder) dealItems() {
	idOf := func(w int) (id streamID, ours bool) {
		event := b.work[w]
		if id = (streamID{device: b.workDevice[w], id: b.workStream[w]}); !id.device.Present() || !id.id.Present() {
			id.thread = b.threads[event]
		}
		return id, b.Has(event)
	}
	streamOf := slices.Repeat([]int32{None}, len(b.work))
	indexes, current := map[streamID]int32{}, None
	for w := range b.work {
		id, ours := idOf(w)
		if !ours {
			continue
		}
		if current == None || b.streams[current].streamID != id {
			var known bool
			if current, known = indexes[id]; !known {
				current = int32(len(b.streams))
				indexes[id], b.streams = current, append(b.streams, stream{streamID: id})
			}
		}
		streamOf[w] = current
		b.streams[current].next++
	}

	var count int32
	for i := range b.streams {
		s := &b.streams[i]
		s.first, s.next, count = count, count, count+s.next
	}
	b.items = make([]item, count)
	for w, event := range b.work {
		if streamOf[w] != None {
			s := &b.streams[streamOf[w]]
			b.items[s.next] = item{start: b.starts[event], end: b.ends[event], event: event, stream: streamOf[w]}
			s.next++
		}
	}
}

// linkLaunch ties an item to its call. Only a call's first item on each stream has a launch edge.
func (b *builder) linkLaunch(c *call, index, stream int32) {
	it := &b.items[index]
	it.issued = max(it.issued, c.start)
	if c.lastStream == stream {
		return
	}
	c.lastStream = stream
	if it.launch = c.end; it.blocking || it.start < b.points[c.end] {
		it.launch = c.start
	}
	b.needNode(it.launch)
	if c.firstItem == None || it.start < b.items[c.firstItem].start {
		c.firstItem = index
	}
}

// issuedBefore returns the first item of a stream that was not issued before a point, or else the stream's next.
func (g *Graph) issuedBefore(s stream, point int32) int32 {
	items := g.items[s.first:s.next]
	return s.first + int32(sort.Search(len(items), func(i int) bool { return items[i].issued >= point }))
}

// lastFinished returns the last item of a stream that was issued before a point and had ended by a time, or None.
func (g *Graph) lastFinished(s stream, point int32, time int64) int32 {
	items := g.items[s.first:s.next]
	count := sort.Search(len(items), func(i int) bool { return items[i].issued >= point || items[i].end > time })
	if count == 0 {
		return None
	}
	return s.first + int32(count) - 1
}

// finishedOn returns lastFinished of each stream that passes a test and has one.
func (g *Graph) finishedOn(test func(index int32) bool, point int32, time int64) (items []int32) {
	for i, s := range g.streams {
		if test(int32(i)) {
			if last := g.lastFinished(s, point, time); last != None {
				items = append(items, last)
			}
		}
	}
	return items
}

// endingLast returns the one of some items that ends last, or None.
func (g *Graph) endingLast(items []int32) int32 {
	if len(items) == 0 {
		return None
	}
	return slices.MaxFunc(items, func(x, y int32) int { return cmp.Compare(g.items[x].end, g.items[y].end) })
}

// unfinished counts the items that had been issued before a point, and had not ended by then.
func (g *Graph) unfinished(point int32) (count int32) {
	for _, s := range g.streams {
		count += g.issuedBefore(s, point) - max(g.lastFinished(s, point, g.points[point])+1, s.first)
	}
	return count
}

// findStream returns the stream with an id, on the given device if that has one, or None.
func (g *Graph) findStream(device, id tables.Packed) int32 {
	at := slices.IndexFunc(g.streams, func(s stream) bool { return s.id == id && s.device == device })
	if at < 0 {
		at = slices.IndexFunc(g.streams, func(s stream) bool { return s.id == id })
	}
	return int32(at)
}

// workKind returns the kind of an item's own time.
func (g *Graph) workKind(event Event) Kind {
	switch {
	case g.IsComm(event):
		return Comm
	case g.types[event] != tables.Kernel:
		return Copy
	}
	return Compute
}
