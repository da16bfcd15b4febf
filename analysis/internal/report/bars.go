package report

import (
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// Bars is a chart of horizontal bars on one axis, each a stack of the same parts.
type Bars struct {
	Unit  Unit
	Parts []string // The names of a bar's parts, from left to right.
	Limit string   // The name of the bars' limit, if they have one.
	Rows  []BarRow
	Note  string // Said under the chart.
}

// A BarRow is a labelled bar, or a pair of them in a comparison.
type BarRow struct {
	Row         int // Of the section's table.
	Label, Full string
	Tail        bool      // A label that lacks room loses its start, not its end.
	Values      []float64 // One per part; NaN if unknown.
	Before      []float64 // The baseline's values; nil without one.
	Limit       float64
}

const (
	fills       = 8    // The number of patterns in page.tmpl.
	roomyBars   = 16   // Any more bars are drawn thin.
	roomForText = 0.09 // The least part of the axis that holds a percentage.
	noticeable  = 0.05 // The least change from a baseline that gets a colour.
)

type barsLayout struct {
	Legend []segment
	Ticks  []tick
	Rows   []barRowLayout
	Dense  bool
}

type barRowLayout struct {
	BarRow
	Bars []bar
}

type bar struct {
	Side     string // "before" or "after" in a comparison.
	Segments []segment
	Total    string
	Remark   string
	Worse    bool
	LimitAt  float64
}

type segment struct {
	Fill        int
	X, Width    float64
	Title, Text string
}

// Dense reports whether there are so many bars that they are drawn thin.
func (b *Bars) Dense() bool {
	return len(b.Rows) > roomyBars || len(b.Rows) > roomyBars/2 && b.Rows[0].Before != nil
}

// Layout is for the template.
func (b *Bars) Layout() any {
	axis := scale{unit: b.Unit}
	for _, row := range b.Rows {
		axis.top = max(axis.top, sum(row.Values), sum(row.Before), 1.02*drawable(row.Limit))
	}
	layout := barsLayout{Ticks: axis.ticks(), Dense: b.Dense()}
	for i, part := range b.Parts {
		layout.Legend = append(layout.Legend, segment{Fill: i % fills, Text: part})
	}
	for _, row := range b.Rows {
		layout.Rows = append(layout.Rows, barRowLayout{row, b.bars(axis, row)})
	}
	return layout
}

func (b *Bars) bars(axis scale, row BarRow) []bar {
	after, total := b.stack(axis, row.Values), known(row.Values)
	if row.Before != nil {
		before := b.stack(axis, row.Before)
		before.Side, after.Side = "before", "after"
		after.Remark, after.Worse = change(known(row.Before), total), total > (1+noticeable)*sum(row.Before) && before.Total != unknown
		return []bar{before, after}
	}
	if row.Limit > 0 && after.Total != unknown {
		after.LimitAt, after.Worse = axis.at(row.Limit), total > row.Limit
		after.Remark = "✓ " + b.Unit.Format(row.Limit-total) + " free"
		if after.Worse {
			after.Remark = "✗ " + b.Unit.Format(total-row.Limit) + " over"
		}
	}
	return []bar{after}
}

func (b *Bars) stack(axis scale, values []float64) bar {
	total := sum(values)
	stack, x := bar{Total: b.Unit.text(known(values))}, 0.0
	for i, value := range values {
		if drawable(value) == 0 {
			continue
		}
		s := segment{Fill: i % fills, X: x, Width: axis.at(value), Title: b.Parts[i] + ": " + b.Unit.Format(value)}
		if len(values) > 1 {
			share := human.Percent(100 * value / total)
			s.Title += " (" + share + ")"
			if s.Width >= roomForText {
				s.Text = share
			}
		}
		stack.Segments = append(stack.Segments, s)
		x += s.Width
	}
	return stack
}

// change says how a value moved, with a shape as well as a sign.
func change(before, after float64) string {
	switch {
	case math.IsNaN(before) || math.IsNaN(after):
		return ""
	case before == after:
		return "same"
	case before == 0:
		return "▲ new"
	case after == 0:
		return "▼ gone"
	case after > before:
		return "▲ +" + human.Percent(100*(after-before)/math.Abs(before))
	}
	return "▼ −" + human.Percent(100*(before-after)/math.Abs(before))
}

// known returns the sum of a bar's parts, or NaN if none of them is known. Unlike a bar's length, it may be negative.
func known(values []float64) (total float64) {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	for _, v := range values {
		total += v
	}
	return total
}

// sum returns the length of a bar.
func sum(values []float64) (total float64) {
	for _, v := range values {
		total += drawable(v)
	}
	return total
}
