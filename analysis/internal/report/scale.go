package report

import (
	"math"
	"regexp"
)

// A Unit says how a chart's numbers are written.
type Unit struct {
	Format func(float64) string
	Binary bool // Round numbers are powers of two, as for bytes.
}

// unknown stands for a value that is NaN, which must not read as 0.
const unknown = "unknown"

func (u Unit) text(value float64) string {
	if math.IsNaN(value) {
		return unknown
	}
	return u.Format(value)
}

// A scale maps the values from 0 to its top onto an axis.
type scale struct {
	unit   Unit
	top    float64
	offset float64 // What the axis calls its start.
}

// A tick is a labelled place on an axis.
type tick struct {
	At    float64
	Label string
	Last  bool // The label is before the line, since it would pass the axis's end.
}

// at returns the place of a value, from 0 to 1.
func (s scale) at(value float64) float64 {
	if s.top <= 0 {
		return 0
	}
	return min(drawable(value)/s.top, 1)
}

var trailingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

// ticks returns up to six round values.
func (s scale) ticks() []tick {
	const most = 6
	if s.top <= 0 {
		return nil
	}
	var ticks []tick
	step := s.round(s.top / (most - 1))
	for i := range most {
		value := (math.Ceil(s.offset/step) + float64(i)) * step
		t := tick{At: s.at(value - s.offset), Label: trailingZeros.ReplaceAllString(s.unit.Format(value), "$1")}
		// A label before its line needs the room of two.
		if t.Last = t.At >= 0.9; value-s.offset > s.top || t.Last && step < s.top/4 {
			break
		}
		if value == 0 {
			t.Label = "0"
		}
		ticks = append(ticks, t)
	}
	return ticks
}

// round returns the least round number that is not below v.
func (s scale) round(v float64) float64 {
	if s.unit.Binary {
		return math.Exp2(math.Ceil(math.Log2(v)))
	}
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= v {
			return factor * power
		}
	}
	return 10 * power
}

// drawable returns a value as a length: what is negative or not finite has none.
func drawable(v float64) float64 {
	if v > 0 && !math.IsInf(v, 1) {
		return v
	}
	return 0
}
