package report

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// A Flame is a flame graph that grows downwards, with the widest callees on the left.
type Flame struct {
	Unit     Unit
	Frames   []Frame // One per row of the section's table.
	Compared bool    // The frames have Before, and their colours show the change.
	Note     string  // Said under the chart.
}

// A Frame is one call path.
type Frame struct {
	Parent        int // An index of Frames, or -1.
	Label, Full   string
	Value, Before float64 // Callees included.
	Unknown       bool    // It has no Value, as a call that never ended. It is as wide as its callees.
}

const (
	frameHeight = 20
	frameHues   = 5    // The classes hue0, hue1… of report.css.
	noticeable  = 0.05 // The least change that colours a frame.
)

type flameLayout struct {
	Height int
	Boxes  []box
}

type box struct {
	Row                int // -1 for the box above the roots.
	X, Width           float64
	Y                  int
	Class, Text, Title string
}

// Layout is for the template.
func (f *Flame) Layout() any {
	all := len(f.Frames)
	children := make([][]int, all+1)
	for i, frame := range f.Frames {
		// A frame on a cycle of parents is under no root, and so is not drawn.
		parent := frame.Parent
		if parent < 0 || parent == i {
			parent = all
		}
		children[parent] = append(children[parent], i)
	}

	// Callees may outweigh their caller, as those on other threads do. The caller is then drawn wider.
	widths := make([]float64, all+1)
	var measure func(i int) float64
	measure = func(i int) float64 {
		for _, child := range children[i] {
			widths[i] += measure(child)
		}
		if i != all {
			widths[i] = max(widths[i], drawable(f.Frames[i].Value))
		}
		return widths[i]
	}
	axis := scale{top: measure(all)}

	layout := flameLayout{Height: frameHeight}
	total := "all · " + f.Unit.Format(axis.top)
	layout.Boxes = []box{{Row: -1, Width: 1, Class: "plain", Text: total, Title: total}}
	var place func(parent int, x float64, y int)
	place = func(parent int, x float64, y int) {
		slices.SortStableFunc(children[parent], func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
		for _, i := range children[parent] {
			if widths[i] == 0 {
				break
			}
			b := f.box(i, axis)
			b.X, b.Width, b.Y = x, axis.at(widths[i]), y
			layout.Boxes = append(layout.Boxes, b)
			layout.Height = max(layout.Height, y+frameHeight)
			place(i, x, y+frameHeight)
			x += b.Width
		}
	}
	place(all, 0, frameHeight)
	return layout
}

func (f *Flame) box(row int, axis scale) box {
	frame := f.Frames[row]
	value := f.Unit.Format(frame.Value)
	b := box{
		Row:   row,
		Class: "hue" + strconv.Itoa(int(crc32.ChecksumIEEE([]byte(frame.Full))%frameHues)),
		Text:  frame.Label + " · " + value,
		Title: frame.Full + "\n" + value + " (" + human.Percent(100*axis.at(frame.Value)) + " of all)",
	}
	if frame.Unknown {
		b.Class, b.Text, b.Title = "plain", frame.Label+" · unknown", frame.Full+"\nunknown"
	}
	if frame.Unknown || !f.Compared {
		return b
	}
	moved := change(frame.Before, frame.Value)
	b.Class = "plain"
	b.Title += "\nbefore: " + f.Unit.Format(frame.Before) + " (" + moved + ")"
	if delta := frame.Value - frame.Before; math.Abs(delta) > noticeable*frame.Before {
		arrow, amount, _ := strings.Cut(moved, " ")
		b.Text = arrow + " " + b.Text + " · " + amount
		b.Class = "shrank"
		if delta > 0 {
			b.Class = "grew"
		}
	}
	return b
}
