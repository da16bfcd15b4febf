package analyze

import (
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Bucket sums up the events that overlap one stretch of time.
type Bucket struct {
	interval.Interval
	Index          int64 // From 0 at the trace's origin.
	Count          int64
	CPU, GPU, Comm int64 // Nested and overlapping events all count.
	// These are the times in which anything of the kind ran, summed over the hosts or the devices.
	CPUBusy, GPUBusy, CommBusy int64
	ByType                     map[tables.Type]int64 // Has the types that it has events of.
}

// amounts holds a figure for each type of event, and then these.
type amounts [amountCount]int64

const (
	commAmount = int(tables.NoEvent) + iota
	hostBusyAmount
	deviceBusyAmount
	commBusyAmount
	amountCount
)

// A bucketChange is how a bucket differs from the one before. An event counts as filling every bucket
// from its first to its last, less what it misses of those two, so that a long one costs no more than a short one.
type bucketChange struct{ begun, ended, missed amounts }

// Timeline sums the events that pass the filter in buckets of one width. It returns those that have any, in order.
func Timeline(ctx context.Context, t *trace.Trace, filter trace.Filter, width int64) (buckets []Bucket, err error) {
	// One bucket that is wider than the trace holds the same as one that is as wide, and cannot overflow.
	stride := min(width, t.SpanWithin(filter.Window).End-t.Origin()+1)
	changes, err := bucketChanges(ctx, t, filter, stride)
	if err != nil {
		return nil, err
	}
	var running amounts // The events that overlap the bucket.
	add := func(index int64, missed amounts) {
		start := t.Origin() + index*stride
		b := Bucket{Interval: interval.Interval{Start: start, End: interval.SaturatingAdd(start, width)}, Index: index, ByType: map[tables.Type]int64{}}
		time := func(kind int) int64 { return running[kind]*stride - missed[kind] }
		b.Comm, b.CPUBusy, b.GPUBusy, b.CommBusy = time(commAmount), time(hostBusyAmount), time(deviceBusyAmount), time(commBusyAmount)
		for typ := range tables.NoEvent {
			if running[typ] > 0 {
				b.addType(typ, running[typ], time(int(typ)))
			}
		}
		buckets = append(buckets, b)
	}
	changed := slices.Sorted(maps.Keys(changes))
	for i, index := range changed {
		change := changes[index]
		for kind := range running {
			running[kind] += change.begun[kind]
		}
		add(index, change.missed)
		for kind := range running {
			running[kind] -= change.ended[kind]
		}
		for between := index + 1; running != (amounts{}) && between < changed[i+1]; between++ {
			add(between, amounts{})
		}
	}
	return buckets, nil
}

func (b *Bucket) addType(typ tables.Type, count, time int64) {
	b.ByType[typ] = time
	b.Count += count
	if typ.OnDevice() {
		b.GPU += time
	} else {
		b.CPU += time
	}
}

func bucketChanges(ctx context.Context, t *trace.Trace, filter trace.Filter, stride int64) (map[int64]*bucketChange, error) {
	selection, err := t.Select(filter)
	if err != nil {
		return nil, err
	}
	busy, err := busyStretches(t, filter)
	if err != nil {
		return nil, err
	}
	span, changes := t.SpanWithin(filter.Window), map[int64]*bucketChange{}
	changeAt := func(index int64) *bucketChange {
		if changes[index] == nil {
			changes[index] = &bucketChange{}
		}
		return changes[index]
	}
	var first, last, count, missedOfFirst, missedOfLast int64
	var kind int
	var isComm bool
	add := func(kind int) {
		changeAt(first).begun[kind] += count
		changeAt(first).missed[kind] += missedOfFirst
		changeAt(last).ended[kind] += count
		changeAt(last).missed[kind] += missedOfLast
	}
	return changes, t.Store.Scan(ctx, relation.Q(`SELECT begins // ?, (ends - 1) // ?, kind, comm, count(*), sum(begins % ?), sum(? - 1 - (ends - 1) % ?)
		FROM (SELECT greatest(start, ?) - ? AS begins, least(finish, ?) - ? AS ends, kind, comm FROM (
			SELECT start, start + duration AS finish, type AS kind, ? AS comm ? UNION ALL SELECT *, false FROM (?))) WHERE ends > begins GROUP BY ALL`,
		stride, stride, stride, stride, stride, span.Start, t.Origin(), span.End, t.Origin(), t.IsComm(), selection, busy),
		[]any{&first, &last, &kind, &isComm, &count, &missedOfFirst, &missedOfLast}, func() error {
			add(kind)
			if isComm {
				add(commAmount)
			}
			return nil
		})
}
