package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Roofline plots rates of arithmetic against FLOPs per byte, on logarithmic axes, under the most that a device can do.
type Roofline struct {
	Bandwidth float64 // In GB/s; 0 if it is not known.
	Peaks     []Peak
	Points    []Point
	Note      string // Said under the chart.
}

// A Peak is a device's most TFLOP/s for one precision.
type Peak struct {
	Name   string
	TFLOPs float64
}

// A Point is one row. Its area shows its weight.
type Point struct {
	Row               int // Of the section's table.
	Intensity, TFLOPs float64
	Weight            float64
	Title             string
}

type rooflineLayout struct {
	XTicks, YTicks []tick
	Roofs          []roofLayout
	Points         []pointLayout
}

// A roofLayout rises from the left edge to its ridge, and is level from there.
type roofLayout struct {
	Label                     string
	StartX, StartY, RidgeX, Y float64
}

type pointLayout struct {
	Row          int
	X, Y, Radius float64
	Title        string
}

// A logScale maps the values between two powers of ten onto an axis.
type logScale struct{ low, high float64 }

func newLogScale(values []float64) logScale {
	const margin = 1.3 // It keeps a point from lying on the frame.
	return logScale{math.Floor(math.Log10(slices.Min(values) / margin)), math.Ceil(math.Log10(slices.Max(values) * margin))}
}

func (s logScale) at(value float64) float64 { return (math.Log10(value) - s.low) / (s.high - s.low) }

// ticks returns the powers of ten inside the axis, or every few of them.
func (s logScale) ticks() (ticks []tick) {
	const most = 6
	for power := s.low; power < s.high; power += math.Ceil((s.high - s.low) / most) {
		value := math.Pow(10, power)
		ticks = append(ticks, tick{At: s.at(value), Label: strconv.FormatFloat(value, 'g', 6, 64)})
	}
	return ticks
}

// ridge returns the intensity from which a peak, and no longer the bandwidth, is the limit.
func (r *Roofline) ridge(peak Peak) float64 { return peak.TFLOPs * 1000 / r.Bandwidth }

// roofs joins the names of the peaks that are equal.
func (r *Roofline) roofs() (roofs []Peak) {
	if r.Bandwidth <= 0 {
		return nil
	}
	for _, peak := range r.Peaks {
		if at := slices.IndexFunc(roofs, func(other Peak) bool { return other.TFLOPs == peak.TFLOPs }); at >= 0 {
			roofs[at].Name += ", " + peak.Name
		} else {
			roofs = append(roofs, peak)
		}
	}
	return roofs
}

// Layout is for the template. The chart must have a point, and all its figures must be positive.
func (r *Roofline) Layout() any {
	var intensities, rates []float64
	var heaviest float64
	for _, p := range r.Points {
		intensities, rates, heaviest = append(intensities, p.Intensity), append(rates, p.TFLOPs), max(heaviest, p.Weight)
	}
	for _, peak := range r.roofs() {
		intensities, rates = append(intensities, r.ridge(peak)), append(rates, peak.TFLOPs)
	}
	x, y := newLogScale(intensities), newLogScale(rates)
	layout := rooflineLayout{XTicks: x.ticks(), YTicks: y.ticks()}
	for i := range layout.YTicks {
		layout.YTicks[i].At = 1 - layout.YTicks[i].At
	}
	for _, peak := range r.roofs() {
		// The slope enters the plot at its left edge or at its bottom.
		start := max(math.Pow(10, x.low), r.ridge(Peak{TFLOPs: math.Pow(10, y.low)}))
		layout.Roofs = append(layout.Roofs, roofLayout{
			Label: fmt.Sprintf("%s %g", peak.Name, peak.TFLOPs), StartX: x.at(start), StartY: 1 - y.at(start*r.Bandwidth/1000),
			RidgeX: x.at(r.ridge(peak)), Y: 1 - y.at(peak.TFLOPs),
		})
	}
	const smallest, largest = 3, 11
	for _, p := range r.Points {
		radius := smallest + (largest-smallest)*math.Sqrt(scale{top: heaviest}.at(p.Weight))
		layout.Points = append(layout.Points, pointLayout{p.Row, x.at(p.Intensity), 1 - y.at(p.TFLOPs), math.Round(radius*10) / 10, p.Title})
	}
	return layout
}
