package dependency

import (
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Wait is a call that could not return before some device work had ended.
type Wait struct {
	Call   Event
	Reason Reason
}

// A Reason says why a call waits.
type Reason uint8

// The reasons.
const (
	Synchronizing Reason = iota
	Copying
	Freeing
	QueueFull
)

// Waits returns the calls that wait, in order.
func (g *Graph) Waits() []Wait { return g.waits }

// A hostWait is what a call waits for.
type hostWait struct {
	reason Reason
	items  []int32
}

// findWaits goes through the calls in order, and notes which items each one waits for, or makes a stream wait for.
func (b *builder) findWaits() {
	b.streamWait, b.hostWaits = map[int32][]int32{}, map[Event]hostWait{}
	sorts, records := b.callSorts(), b.usableRecords()
	lastStreams := slices.Repeat([]int32{None}, len(b.inLane)) // By thread: the stream on which it last launched.
	var unrecorded *call                                       // The latest StreamWaitEvent since the last launch, if it has no record.
	for i := range b.calls {
		c := &b.calls[i]
		sort, record := sorts[b.nameIndexes[c.event]], (*tables.SyncRow)(nil)
		if sort.synchronizes() || sort == streamWaitCall {
			record = records[c.event]
		}
		switch {
		case sort == streamWaitCall && record != nil && tables.SyncKind(record.Kind) == tables.StreamWaitEvent:
			b.addRecordedStreamWait(c, record)
		case sort == streamWaitCall:
			unrecorded = c
		default:
			if wait := b.waitOf(c, sort, record, lastStreams[b.threadOf(c.event)]); len(wait.items) > 0 {
				b.hostWaits[c.event], b.waits = wait, append(b.waits, Wait{c.event, wait.reason})
				b.needNode(c.end)
			}
		}
		if c.firstItem == None {
			continue
		}
		first := &b.items[c.firstItem]
		if lastStreams[b.threadOf(c.event)] = first.stream; unrecorded != nil {
			// The event is not known, so the next launch is taken to wait for all that the other streams had finished.
			others := b.finishedOn(func(s int32) bool { return s != first.stream }, unrecorded.start, first.start)
			b.streamWait[c.firstItem], unrecorded = append(b.streamWait[c.firstItem], others...), nil
		}
	}
}

// usableRecords returns the synchronisation records by their call. One that waits for an event needs the call that recorded it.
func (b *builder) usableRecords() map[Event]*tables.SyncRow {
	records := map[Event]*tables.SyncRow{}
	for i := range b.syncs {
		record := &b.syncs[i]
		kind := tables.SyncKind(record.Kind)
		if kind == tables.StreamSync || kind == tables.ContextSync || b.callOf(record.RecordCall) != nil {
			records[record.Call] = record
		}
	}
	return records
}

// addRecordedStreamWait makes the next item of the waiting stream wait for the work that the event was recorded after.
func (b *builder) addRecordedStreamWait(c *call, record *tables.SyncRow) {
	waiting := b.findStream(record.Device, record.Stream)
	if waiting == None {
		return
	}
	if next := b.issuedBefore(b.streams[waiting], c.start); next < b.streams[waiting].next {
		b.streamWait[next] = append(b.streamWait[next], b.beforeEvent(record, b.items[next].start)...)
	}
}

// beforeEvent returns the item that a record's event came after, if it had ended by a time.
func (b *builder) beforeEvent(record *tables.SyncRow, time int64) []int32 {
	stream := b.findStream(record.Device, record.EventStream)
	return b.finishedOn(func(s int32) bool { return s == stream }, b.callOf(record.RecordCall).start, time)
}

func anyStream(int32) bool { return true }

// waitOf returns what a call waits for. LastStream is the one on which its thread last launched, or None.
func (b *builder) waitOf(c *call, sort callSort, record *tables.SyncRow, lastStream int32) hostWait {
	span := b.Span(c.event)
	switch {
	case c.firstItem != None && b.items[c.firstItem].blocking:
		return hostWait{Copying, []int32{c.firstItem}}
	case sort == copyCall:
		return hostWait{}
	case record != nil:
		return hostWait{Synchronizing, b.recordedWait(c, record)}
	case sort == deviceSyncCall:
		return hostWait{Synchronizing, b.finishedOn(anyStream, c.start, span.End)}
	case sort == freeCall:
		return hostWait{Freeing, b.finishedOn(anyStream, c.start, span.End)}
	case sort == eventSyncCall, sort == streamSyncCall:
		// Without a record, the call is taken to wait for whatever ended last while it ran.
		finished := b.finishedOn(anyStream, c.start, span.End)
		last := b.endingLast(finished)
		return hostWait{Synchronizing, slices.DeleteFunc(finished, func(i int32) bool {
			endedLast, ownStream := i == last && b.items[i].end > span.Start, sort == streamSyncCall && b.items[i].stream == lastStream
			return !endedLast && !ownStream
		})}
	case c.firstItem != None && sort != graphLaunchCall && span.Length() > slowLaunch && b.unfinished(c.start) >= fullQueue:
		if last := b.endingLast(b.finishedOn(anyStream, c.start, span.End)); last != None {
			return hostWait{QueueFull, []int32{last}}
		}
	}
	return hostWait{}
}

func (b *builder) recordedWait(c *call, record *tables.SyncRow) []int32 {
	end := b.ends[c.event]
	switch tables.SyncKind(record.Kind) {
	case tables.StreamSync:
		stream := b.findStream(record.Device, record.Stream)
		return b.finishedOn(func(s int32) bool { return s == stream }, c.start, end)
	case tables.ContextSync:
		return b.finishedOn(func(s int32) bool { return !record.Device.Present() || b.streams[s].device == record.Device }, c.start, end)
	}
	return b.beforeEvent(record, end)
}
