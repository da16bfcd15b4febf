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
	Name, Doc string // Of what the widths measure; set where a section has several graphs.
	Unit      Unit
	Frames    []Frame // One per row of the section's table.
	Compared  bool    // The frames have Before, and their colours show the change.
	NoTotal   bool    // The roots do not sum to a whole: rows are missing, or may overlap.
	Note      string  // Said under the chart.
}

// A Frame is one call path.
type Frame struct {
	Parent      int // An index of Frames, or -1.
	Label, Full string
	// Callees included. Either is NaN if unknown, as for a call that never ended. Such a frame is as wide as its callees.
	Value, Before float64
}

const (
	frameHeight = 20
	frameHues   = 5      // The classes hue0, hue1… of report.css.
	mostFrames  = 3000   // A browser lays out more too slowly to follow typing.
	hairline    = 0.0005 // A narrower frame cannot be seen before zooming, and gets no room. report.js has the same rule.
)

type flameLayout struct {
	Height  int
	Boxes   []box
	Omitted string // Says which frames have no box, other than those of no length.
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
	widths, unseen := make([]float64, all+1), 0
	var measure func(i int) float64
	measure = func(i int) float64 {
		for _, child := range children[i] {
			widths[i] += measure(child)
		}
		if i != all {
			if widths[i] = max(widths[i], drawable(f.Frames[i].Value)); widths[i] == 0 && math.IsNaN(f.Frames[i].Value) {
				unseen++
			}
		}
		return widths[i]
	}
	axis := scale{top: measure(all)}

	var boxes []box
	var place func(parent int, x float64, y int)
	place = func(parent int, x float64, y int) {
		slices.SortStableFunc(children[parent], func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
		for _, i := range children[parent] {
			if widths[i] == 0 {
				break
			}
			boxes = append(boxes, box{Row: i, X: x, Width: axis.at(widths[i]), Y: y})
			place(i, x, y+frameHeight)
			x += axis.at(widths[i])
		}
	}
	place(all, 0, frameHeight)

	layout := flameLayout{Height: frameHeight, Boxes: []box{f.whole(children[all], axis)}}
	if unseen > 0 {
		layout.Omitted = "Not drawn: " + human.Plural(unseen, "frame") + " of unknown length. "
	}
	if len(boxes) > mostFrames {
		layout.Omitted += "Not drawn: the " + human.Count(len(boxes)-mostFrames) + " narrowest frames; narrow the query to see them."
		// The sort is stable, so a frame that stays keeps its callers.
		slices.SortStableFunc(boxes, func(a, b box) int { return cmp.Compare(b.Width, a.Width) })
		boxes = boxes[:mostFrames]
	}
	for _, b := range boxes {
		if b.Width >= hairline {
			layout.Height = max(layout.Height, b.Y+frameHeight)
		}
		layout.Boxes = append(layout.Boxes, f.labelled(b, axis))
	}
	return layout
}

// whole returns the box above the roots.
func (f *Flame) whole(roots []int, axis scale) box {
	text := "all · " + f.Unit.Format(axis.top)
	if f.NoTotal {
		text = "all"
	} else if slices.ContainsFunc(roots, func(i int) bool { return math.IsNaN(f.Frames[i].Value) }) {
		text = "all · at least " + f.Unit.Format(axis.top)
	}
	return box{Row: -1, Width: 1, Class: "plain", Text: text, Title: text}
}

func (f *Flame) labelled(b box, axis scale) box {
	frame := f.Frames[b.Row]
	value := f.Unit.text(frame.Value)
	b.Class, b.Text, b.Title = "plain", frame.Label+" · "+value, frame.Full+"\n"+value
	if math.IsNaN(frame.Value) {
		return b
	}
	if !f.NoTotal {
		b.Title += " (" + human.Percent(100*axis.at(frame.Value)) + " of all)"
	}
	if !f.Compared {
		b.Class = "hue" + strconv.Itoa(int(crc32.ChecksumIEEE([]byte(frame.Full))%frameHues))
		return b
	}
	moved := change(frame.Before, frame.Value)
	b.Title += "\n" + human.Join("before: "+f.Unit.text(frame.Before), moved)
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
