// Package spread sums up one figure of many ranks: its range, its median, and the few ranks that stand out.
package spread

import (
	"cmp"
	"math"
	"slices"
)

// Many is the number of ranks from which people need their spread, since they no longer read a row for each.
const Many = 33

// A Spread describes a list of values. Its fields are indexes into that list.
type Spread struct {
	Least, Median, Most int
	Outliers            []int // The farthest from the median is first.
}

// Of returns the spread of at least one value. An outlier lies three times the distance between the quartiles beyond one of them,
// and more than noticeable from the median: among ranks that are nearly equal, a tiny difference would otherwise stand out.
func Of(values []float64, noticeable float64) Spread {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	last := len(order) - 1
	s := Spread{Least: order[0], Median: order[last/2], Most: order[last]}

	low, high := values[order[last/4]], values[order[last-last/4]]
	margin := 3 * (high - low)
	distance := func(i int) float64 { return math.Abs(values[i] - values[s.Median]) }
	for i, value := range values {
		if (value < low-margin || value > high+margin) && distance(i) > noticeable {
			s.Outliers = append(s.Outliers, i)
		}
	}
	slices.SortStableFunc(s.Outliers, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
	return s
}
