package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Series is a chart of values over time: a lane for each, on a scale of its own, since the sums of nested host
// events would flatten the device's lane. Time that no bucket covers has the value 0.
type Series struct {
	Time, Unit Unit
	Lanes      []string
	Buckets    []Bucket // In any order.
	Offset     float64  // What the axis calls the chart's left edge.
	Note       string   // Said under the chart.
}

// A Bucket holds the values of one stretch of time, which is counted from the chart's left edge.
type Bucket struct {
	Row        int // Of the section's table.
	Start, End float64
	When       string    // The time in words.
	Values     []float64 // One per lane.
	Before     []float64 // The baseline's values; nil without one.
}

type seriesLayout struct {
	Ticks    []tick
	Lanes    []lane
	Buckets  []bucketLayout
	Compared bool
	Empty    string // The names of the lanes that are left out, because they hold nothing.
}

type lane struct {
	Name, Peak   string
	Fill         int
	Path, Before string // Outlines in a box of 1000 by 100.
}

type bucketLayout struct {
	Row      int
	X, Width float64
	Title    string
}

// Layout is for the template.
func (s *Series) Layout() any {
	buckets := slices.SortedStableFunc(slices.Values(s.Buckets), func(a, b Bucket) int { return cmp.Compare(a.Start, b.Start) })
	x := scale{unit: s.Time, offset: s.Offset}
	var layout seriesLayout
	for _, b := range buckets {
		x.top = max(x.top, drawable(b.End))
		layout.Compared = layout.Compared || b.Before != nil
	}
	layout.Ticks = x.ticks()

	var drawn []int
	var empty []string
	for i, name := range s.Lanes {
		l, y := lane{Name: name, Fill: i % fills}, scale{}
		for _, b := range buckets {
			if y.top = max(y.top, drawable(b.Values[i])); layout.Compared {
				y.top = max(y.top, drawable(b.Before[i]))
			}
		}
		if y.top == 0 {
			empty = append(empty, name)
			continue
		}
		drawn = append(drawn, i)
		l.Peak, l.Path = s.Unit.Format(y.top), outline(buckets, x, func(b Bucket) float64 { return y.at(b.Values[i]) })
		if layout.Compared {
			l.Before = outline(buckets, x, func(b Bucket) float64 { return y.at(b.Before[i]) })
		}
		layout.Lanes = append(layout.Lanes, l)
	}
	layout.Empty = strings.Join(empty, " or ")
	for _, b := range buckets {
		layout.Buckets = append(layout.Buckets, bucketLayout{b.Row, x.at(b.Start), x.at(b.End - b.Start), s.describe(b, drawn)})
	}
	return layout
}

func (s *Series) describe(b Bucket, lanes []int) string {
	lines := []string{b.When}
	for _, i := range lanes {
		line := s.Lanes[i] + ": " + s.Unit.text(b.Values[i])
		if b.Before != nil {
			line += ", before " + s.Unit.text(b.Before[i])
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// outline returns the steps of sorted buckets as SVG path data.
func outline(buckets []Bucket, x scale, height func(Bucket) float64) string {
	var path strings.Builder
	path.WriteString("M0 100")
	end := 0.0
	for _, b := range buckets {
		if b.Start > end {
			fmt.Fprintf(&path, "V100H%.2f", 1000*x.at(b.Start))
		}
		fmt.Fprintf(&path, "V%.1fH%.2f", 100-100*height(b), 1000*x.at(b.End))
		end = b.End
	}
	return path.String() + "V100"
}
