package kineto

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// A namesake is the events of one name and type.
type namesake struct {
	SumRow
	durations []int64
	reaches   []reach // Only if the name nests.
	overflows bool
}

func (n *namesake) add(sum *int64, more int64) {
	n.overflows = n.overflows || more > math.MaxInt64-*sum
	*sum += more
}

// sumRows sums up the events by name and type. It leaves out type Other, and sums that overflow.
func (r *recording) sumRows() []SumRow {
	byName := make([]*[Other]namesake, len(r.texts.list))
	each := func(visit func(i ref, e *event, n *namesake)) {
		for i := range r.events.count {
			if e := r.at(i); e.typ != Other {
				if byName[e.name] == nil {
					byName[e.name] = new([Other]namesake)
				}
				visit(i, e, &byName[e.name][e.typ])
			}
		}
	}
	each(func(_ ref, _ *event, n *namesake) { n.Count++ })
	each(func(i ref, e *event, n *namesake) {
		if n.durations == nil {
			n.durations = make([]int64, 0, n.Count)
		}
		n.durations = append(n.durations, e.duration)
		n.add(&n.Total, e.duration)
		n.add(&n.Self, e.self)
		switch launched := r.reach.of(i); {
		case e.typ.OnDevice():
			n.add(&n.GPU, e.duration)
		case e.typ == Step:
			n.add(&n.GPU, r.stepTimes[i])
		case launched.length > 0 && r.texts.at(e.name).nests:
			n.reaches = append(n.reaches, launched)
		default:
			n.add(&n.GPU, launched.length)
		}
	})

	var rows []SumRow
	for name, byType := range byName {
		for typ := 0; byType != nil && typ < len(byType); typ++ {
			if n := &byType[typ]; n.Count > 0 && !n.overflows {
				n.Name, n.Type = r.texts.list[name].id, int32(typ)
				n.Min, n.Max, n.GPU = slices.Min(n.durations), slices.Max(n.durations), n.GPU+unionOf(n.reaches)
				n.P50, n.P95, n.P99 = percentile(n.durations, 50), percentile(n.durations, 95), percentile(n.durations, 99)
				rows = append(rows, n.SumRow)
			}
		}
	}
	return rows
}

// unionOf returns the device time of some reaches, each kernel once.
func unionOf(reaches []reach) (length int64) {
	sortRuns(reaches, func(a, b reach) int { return cmp.Compare(a.position, b.position) })
	var covered int64
	for _, r := range reaches {
		if end := r.position + r.length; end > covered {
			length, covered = length+end-max(r.position, covered), end
		}
	}
	return length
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
