package result

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// A bar pictures one row.
type bar struct {
	runs   []string // Block characters, a run for each of the chart's parts.
	change float64  // If the bar pictures a change from the baseline, that change.
}

const (
	barWidth     = 10
	stackedWidth = 20
)

// shades tell a stacked bar's parts apart without colour.
var shades = []string{"█", "▓", "▒", "░", "▚", "▞"}

func shade(part int) string { return shades[part%len(shades)] }

func (c Chart) isStacked() bool { return len(c.parts()) > 0 }

// parts returns the columns that a stacked bar is made of.
func (c Chart) parts() []string {
	switch {
	case c.Kind == Stacked:
		return c.Values
	case c.Kind == Capacity && len(c.Values) > 0:
		return c.Values[:len(c.Values)-1]
	}
	return nil
}

// bars returns a bar for each of the rows and the width of the longest, or nil if there is nothing to picture.
func (t *Table) bars(rows []int) ([]bar, int) {
	parts, width := t.Chart.parts(), stackedWidth
	if len(parts) == 0 {
		if len(rows) < 2 {
			return nil, 0
		}
		parts, width = []string{t.Main}, barWidth
		if t.index(deltaPrefix+t.Main) >= 0 { // The rows are in its order.
			parts[0] = deltaPrefix + t.Main
		}
	}
	size := func(row int, column string) float64 {
		if v := math.Abs(human.Float(t.Cell(row, column))); v <= math.MaxFloat64 {
			return v
		}
		return 0
	}
	longest := 0.0
	for _, row := range rows {
		sum := 0.0
		for _, part := range parts {
			sum += size(row, part)
		}
		if longest = max(longest, sum); t.Chart.Kind == Capacity && t.Chart.isStacked() {
			longest = max(longest, size(row, t.Chart.Values[len(parts)]))
		}
	}
	if longest == 0 || math.IsInf(longest, 0) {
		return nil, 0
	}
	bars := make([]bar, len(rows))
	for i, row := range rows {
		if !t.Chart.isStacked() {
			bars[i].runs = []string{eighths(size(row, parts[0]) / longest * barWidth)}
			bars[i].change = human.Float(t.Cell(row, deltaPrefix+t.Main))
			continue
		}
		// Rounding the running sum keeps the bar's length true.
		sum, drawn := 0.0, 0
		for j, part := range parts {
			sum += size(row, part)
			end := int(math.Round(sum / longest * stackedWidth))
			bars[i].runs, drawn = append(bars[i].runs, strings.Repeat(shade(j), end-drawn)), end
		}
		if t.Chart.Kind == Capacity {
			bars[i].runs = append(bars[i].runs, strings.Repeat("·", stackedWidth-drawn))
		}
	}
	return bars, width
}

// eighths draws a bar that is cells long. Only zero draws nothing.
func eighths(cells float64) string {
	n := int(math.Ceil(cells*8 - 1e-9))
	return strings.Repeat("█", n/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[n%8]
}

// A sparkline is one column of a series, or one track of a timeline, over time.
type sparkline struct{ title, line, remark string }

var heightRunes = []rune("·▁▂▃▄▅▆▇█")

// sparklines pictures a series in at most width cells. Each cell shows the highest row that it covers.
// Of a timeline it pictures the first tracks, or all if that is 0.
func (a Answer) sparklines(width, tracks int) []sparkline {
	t := a.Table
	if a.IsTimeline() {
		lines := a.trackLines(width - trackNameWidth/2)
		return lines[:min(len(lines), cmp.Or(tracks, len(lines)))]
	}
	if t.Chart.Kind != Series || len(t.Chart.Labels) < 2 || len(t.Rows) < 2 {
		return nil
	}
	// Times are taken from the first row's, since a float64 cannot hold nanoseconds since the epoch.
	base, _ := t.Cell(0, t.Chart.Labels[0]).(int64)
	time := func(row, label int) float64 {
		ns, _ := t.Cell(row, t.Chart.Labels[label]).(int64)
		return float64(ns - base)
	}
	first, last, shortest := 0.0, 0.0, math.Inf(1)
	for row := range t.Rows {
		first, last, shortest = min(first, time(row, 0)), max(last, time(row, 0), time(row, 1)), min(shortest, time(row, 1)-time(row, 0))
	}
	if last <= first {
		return nil
	}
	width = max(int(min(float64(width), math.Round((last-first)/max(shortest, 1)))), 1)
	cell := func(ns float64) float64 { return (ns - first) * float64(width) / (last - first) }
	var lines []sparkline
	for _, name := range t.Chart.Values {
		heights := make([]float64, width)
		for row := range t.Rows {
			from := min(int(cell(time(row, 0))+1e-9), width-1)
			for i := from; i == from || i < width && float64(i) < cell(time(row, 1))-1e-9; i++ {
				if value := human.Float(t.Cell(row, name)); value > heights[i] && value <= math.MaxFloat64 {
					heights[i] = value
				}
			}
		}
		peak := slices.Max(heights)
		if peak == 0 {
			continue
		}
		line := make([]rune, width)
		for i, height := range heights {
			line[i] = heightRunes[int(math.Ceil(height/peak*8))]
		}
		lines = append(lines, sparkline{title(name), string(line), "max " + a.Format(t.Columns[t.index(name)], peak)})
	}
	return lines
}
