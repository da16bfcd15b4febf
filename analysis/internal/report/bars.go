package report

import "veloq-lsp/analysis/internal/human"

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
	Values      []float64 // One per part.
	Before      []float64 // The baseline's values; nil without one.
	Limit       float64
}

const (
	fills       = 8    // The number of patterns in page.tmpl.
	roomyBars   = 16   // Any more bars are drawn thin.
	roomForText = 0.12 // The least part of the axis that holds a percentage.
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

// Layout is for the template.
func (b *Bars) Layout() any {
	axis, count := scale{unit: b.Unit}, len(b.Rows)
	for _, row := range b.Rows {
		axis.top = max(axis.top, sum(row.Values), sum(row.Before), 1.02*drawable(row.Limit))
		if row.Before != nil {
			count++
		}
	}
	layout := barsLayout{Ticks: axis.ticks(), Dense: count > roomyBars}
	for i, part := range b.Parts {
		layout.Legend = append(layout.Legend, segment{Fill: i % fills, Text: part})
	}
	for _, row := range b.Rows {
		layout.Rows = append(layout.Rows, barRowLayout{row, b.bars(axis, row)})
	}
	return layout
}

func (b *Bars) bars(axis scale, row BarRow) []bar {
	after, total := b.stack(axis, row.Values), sum(row.Values)
	if row.Before != nil {
		before := b.stack(axis, row.Before)
		before.Side, after.Side = "before", "after"
		after.Remark, after.Worse = change(sum(row.Before), total), total > sum(row.Before)
		return []bar{before, after}
	}
	if row.Limit > 0 {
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
	stack, x := bar{Total: b.Unit.Format(total)}, 0.0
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
	case before == after:
		return "same"
	case before == 0:
		return "▲ new"
	case after == 0:
		return "▼ gone"
	case after > before:
		return "▲ +" + human.Percent(100*(after-before)/before)
	}
	return "▼ −" + human.Percent(100*(before-after)/before)
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += drawable(v)
	}
	return total
}
