package interval

import (
	"cmp"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
)

// A Set is some time of a clock, as intervals that are in order, have a length and do not touch.
type Set []Interval

// SetOf returns the time that at least one of the intervals covers. It reuses their memory.
func SetOf(intervals []Interval) Set {
	byStart := func(a, b Interval) int { return cmp.Compare(a.Start, b.Start) }
	if !slices.IsSortedFunc(intervals, byStart) {
		slices.SortFunc(intervals, byStart)
	}
	set := Set(intervals[:0])
	for _, next := range intervals {
		set = set.Append(next)
	}
	return set
}

// Append adds an interval that starts no earlier than any in the set.
func (s Set) Append(next Interval) Set {
	last := len(s) - 1
	switch {
	case next.Length() <= 0:
		return s
	case last >= 0 && next.Start <= s[last].End:
		s[last].End = max(s[last].End, next.End)
		return s
	}
	return append(s, next)
}

// Length returns the time that the set covers.
func (s Set) Length() (length int64) {
	for _, i := range s {
		length += i.Length()
	}
	return length
}

// Contains reports whether an instant is in the set. The end of an interval is not in it.
func (s Set) Contains(time int64) bool {
	at := sort.Search(len(s), func(i int) bool { return s[i].End > time })
	return at < len(s) && s[at].Start <= time
}

// Union returns the time that is in either set.
func (s Set) Union(other Set) (union Set) {
	for len(s)+len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].Start < s[0].Start {
			s, other = other, s
		}
		union, s = union.Append(s[0]), s[1:]
	}
	return union
}

// Intersect returns the time that is in both sets.
func (s Set) Intersect(other Set) (both Set) {
	for len(s) > 0 && len(other) > 0 {
		both = both.Append(Interval{max(s[0].Start, other[0].Start), min(s[0].End, other[0].End)})
		if s[0].End < other[0].End {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Subtract returns the time that is in s and not in the other set.
func (s Set) Subtract(other Set) (rest Set) {
	for _, piece := range s {
		for len(other) > 0 && other[0].Start < piece.End {
			rest = rest.Append(Interval{piece.Start, other[0].Start})
			piece.Start = max(piece.Start, other[0].End)
			if other[0].End > piece.End {
				break // It may cover some of the next piece too.
			}
			other = other[1:]
		}
		rest = rest.Append(piece)
	}
	return rest
}

// Overlap returns a function that says how much of an interval the set covers.
func (s Set) Overlap() func(Interval) int64 {
	before := make([]int64, len(s)+1)
	for i, piece := range s {
		before[i+1] = before[i] + piece.Length()
	}
	var hint presorted.Hint
	until := func(time int64) int64 {
		at := hint.Search(len(s), func(i int) bool { return s[i].End > time })
		if at == len(s) {
			return before[at]
		}
		return before[at] + max(time-s[at].Start, 0)
	}
	return func(i Interval) int64 { return until(i.End) - until(i.Start) }
}
