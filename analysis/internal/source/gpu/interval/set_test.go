package interval

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

// The operations on sets are checked against the same operations on a flag for each instant.
func TestSetsAgreeWithInstants(t *testing.T) {
	const clock = 40
	anInterval := rapid.Custom(func(t *rapid.T) Interval {
		start := rapid.Int64Range(0, clock).Draw(t, "start")
		return Interval{start, rapid.Int64Range(start, clock).Draw(t, "end")}
	})
	covers := func(intervals []Interval, time int64) bool {
		return slices.ContainsFunc(intervals, func(i Interval) bool { return i.Start <= time && time < i.End })
	}
	testenv.Property(t, func(t *rapid.T) {
		first, second := rapid.SliceOfN(anInterval, 0, 6).Draw(t, "first"), rapid.SliceOfN(anInterval, 0, 6).Draw(t, "second")
		a, b, asked := SetOf(slices.Clone(first)), SetOf(slices.Clone(second)), anInterval.Draw(t, "asked")
		var overlap int64
		for time := range int64(clock) {
			inFirst, inSecond := covers(first, time), covers(second, time)
			if a.Union(b).Contains(time) != (inFirst || inSecond) || a.Intersect(b).Contains(time) != (inFirst && inSecond) ||
				a.Subtract(b).Contains(time) != (inFirst && !inSecond) {
				t.Fatalf("at %d: the union is %v, the intersection %v and the difference %v", time, a.Union(b), a.Intersect(b), a.Subtract(b))
			}
			if inFirst && covers([]Interval{asked}, time) {
				overlap++
			}
		}
		if got := a.Overlap()(asked); got != overlap || a.Subtract(b).Length()+a.Intersect(b).Length() != a.Length() {
			t.Fatalf("the overlap is %d, want %d; or the parts of %v do not sum to it", got, overlap, a)
		}
	})
}
