package pytorch

import (
	"cmp"
	"math"
	"slices"
)

// An interval is a stretch of the trace's clock, or a range of durations.
type interval struct{ start, end int64 }

var everything = interval{math.MinInt64, math.MaxInt64}

func (i interval) length() int64 { return i.end - i.start }

func (i interval) overlaps(other interval) bool { return i.start < other.end && i.end > other.start }

// unionLength returns the time that some intervals cover. Collectives overlap, so a sum would exceed the run.
func unionLength(intervals []interval) (length int64) {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	covered := everything.start
	for _, i := range intervals {
		if i.end > covered {
			length, covered = length+i.end-max(i.start, covered), i.end
		}
	}
	return length
}

func saturatingAdd(a, b int64) int64 {
	sum := a + b
	switch {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64 + 1
	}
	return sum
}
