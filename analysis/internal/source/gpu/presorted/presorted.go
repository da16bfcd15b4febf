// Package presorted sorts and searches lists that are nearly in order, as a trace's events are:
// writers emit a few long runs that are in order already.
package presorted

import "sort"

// Sort is a stable merge sort that moves only what is out of place: linear for a few runs, and never worse than n log n.
func Sort[T any](list []T, compare func(a, b T) int) {
	var buffer []T
	var sortPart func(list []T)
	sortPart = func(list []T) {
		ordered := 1
		for ordered < len(list) && compare(list[ordered-1], list[ordered]) <= 0 {
			ordered++
		}
		if ordered >= len(list) {
			return
		}
		middle := max(ordered, len(list)/2)
		if ordered < middle {
			sortPart(list[:middle])
		}
		right := list[middle:]
		sortPart(right)

		out := sort.Search(middle, func(i int) bool { return compare(list[i], right[0]) > 0 })
		buffer = append(buffer[:0], list[out:middle]...)
		for left := buffer; len(left) > 0; out++ {
			if len(right) > 0 && compare(right[0], left[0]) < 0 {
				list[out], right = right[0], right[1:]
			} else {
				list[out], left = left[0], left[1:]
			}
		}
	}
	sortPart(list)
}

// A Hint is the index that the previous search of a list returned. Searches arrive nearly in order, so the next one starts there.
type Hint int

// Search is sort.Search, but looks outwards from the last answer, near which the next one mostly is.
func (h *Hint) Search(n int, after func(int) bool) int {
	low, high := min(int(*h), n), min(int(*h), n)
	for step := 1; low > 0 && after(low-1); step *= 2 {
		low, high = max(low-1-step, 0), low-1
	}
	for step := 1; high < n && !after(high); step *= 2 {
		low, high = high+1, min(high+1+step, n)
	}
	*h = Hint(low + sort.Search(high-low, func(i int) bool { return after(low + i) }))
	return int(*h)
}
