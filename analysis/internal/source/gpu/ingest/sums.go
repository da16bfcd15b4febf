package ingest

import (
	"math"
	"math/rand/v2"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A nameAggregate sums up the events of one name and type.
type nameAggregate struct {
	tables.SumRow
	durations []int64             // Allocated only while this name's batch is processed.
	gpuRanges []interval.Interval // Only if the name nests.
	overflows bool
	otherType *nameAggregate // The next one of the same name. Most names have one type.
}

func (n *nameAggregate) add(sum *int64, more int64) {
	n.overflows = n.overflows || more > math.MaxInt64-*sum
	*sum += more
}

// maxHeldDurations is about the most that are held at once; percentiles need all of a name's. It is a variable for tests.
var maxHeldDurations int64 = 4 << 20

// sumRows sums up the events by name and type. It leaves out type Other, and sums that overflow.
func (r *recording) sumRows() (rows []tables.SumRow) {
	byName := make([]*nameAggregate, len(r.texts.list))
	find := func(e *event) *nameAggregate {
		n := byName[e.name]
		for n != nil && n.Type != int32(e.typ) {
			n = n.otherType
		}
		return n
	}
	var all []*nameAggregate
	for i := range r.events.count {
		if e := r.at(i); e.typ != tables.Other {
			n := find(e)
			if n == nil {
				n = &nameAggregate{SumRow: tables.SumRow{Name: r.texts.at(e.name).id, Type: int32(e.typ)}, otherType: byName[e.name]}
				byName[e.name], all = n, append(all, n)
			}
			n.Count++
		}
	}
	rows = make([]tables.SumRow, 0, len(all))

	var buffer []int64
	for len(all) > 0 {
		taken, count := 0, int64(0)
		for ; taken < len(all) && count < maxHeldDurations; taken++ {
			count += all[taken].Count
		}
		buffer = slices.Grow(buffer, int(count))
		free := buffer
		for _, n := range all[:taken] {
			n.durations, free = free[:0:n.Count], free[n.Count:n.Count]
		}
		for i := range r.events.count {
			if e := r.at(i); e.typ != tables.Other && find(e).durations != nil {
				r.addToSums(find(e), i)
			}
		}
		for _, n := range all[:taken] {
			if n.finish(); !n.overflows {
				rows = append(rows, n.SumRow)
			}
		}
		all = all[taken:]
	}
	return rows
}

func (r *recording) addToSums(n *nameAggregate, i eventIndex) {
	e := r.at(i)
	n.durations = append(n.durations, e.duration)
	n.add(&n.Total, e.duration)
	n.add(&n.Self, e.self)
	switch launched := r.gpuRanges.of(i); {
	case e.typ.OnDevice():
		n.add(&n.GPU, e.duration)
	case e.typ == tables.Step:
		n.add(&n.GPU, r.stepTimes[i])
	case launched.length > 0 && r.texts.at(e.name).nests:
		n.gpuRanges = append(n.gpuRanges, interval.Interval{Start: launched.offset, End: launched.offset + launched.length})
	default:
		n.add(&n.GPU, launched.length)
	}
}

// finish completes the row, and lets go of the lists.
func (n *nameAggregate) finish() {
	n.Min, n.Max, n.GPU = slices.Min(n.durations), slices.Max(n.durations), n.GPU+interval.UnionLength(n.gpuRanges)
	n.P50, n.P95, n.P99 = percentile(n.durations, 50), percentile(n.durations, 95), percentile(n.durations, 99)
	n.durations, n.gpuRanges = nil, nil
}

// percentile returns the value of the nearest rank, and reorders the list. It selects rather than sorts, in linear time.
func percentile(list []int64, percent int) int64 {
	rank := (len(list)*percent+99)/100 - 1
	for low, high := 0, len(list)-1; low < high; {
		pivot, i, j := list[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for list[i] < pivot {
				i++
			}
			for list[j] > pivot {
				j--
			}
			if i <= j {
				list[i], list[j], i, j = list[j], list[i], i+1, j-1
			}
		}
		if j < rank {
			low = i
		}
		if rank < i {
			high = j
		}
	}
	return list[rank]
}
