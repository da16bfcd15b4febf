// Package interval measures stretches of a trace's clock, which overlap and so cannot simply be summed.
package interval

import (
	"cmp"
	"math"
	"slices"
)

// An Interval is a stretch of a clock, or a range of durations, in nanoseconds.
type Interval struct{ Start, End int64 }

// Length returns the time from the start to the end.
func (i Interval) Length() int64 { return i.End - i.Start }

// Overlaps reports whether the two intervals share some time.
func (i Interval) Overlaps(other Interval) bool { return i.Start < other.End && i.End > other.Start }

// A Union is a growing union of intervals, which must be added in order of their start. The zero value is empty.
type Union struct {
	end     int64
	started bool
}

// Add adds an interval, and returns the part of it that no earlier one covers. That part may have no length.
func (u *Union) Add(next Interval) Interval {
	if u.started {
		next.Start = max(next.Start, u.end)
	}
	next.End = max(next.Start, next.End)
	u.end, u.started = next.End, true
	return next
}

// UnionLength returns the time that at least one of the intervals covers. It sorts them.
func UnionLength(intervals []Interval) (length int64) {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) })
	var union Union
	for _, i := range intervals {
		length += union.Add(i).Length()
	}
	return length
}

// SaturatingAdd returns a + b, or the nearest time that 64 bits hold.
func SaturatingAdd(a, b int64) int64 {
	sum := a + b
	switch {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64 + 1
	}
	return sum
}
