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

// A scale maps the values from 0 to its top onto an axis.
type scale struct {
	unit Unit
	top  float64
}

// A tick is a labelled place on an axis.
type tick struct {
	At    float64
	Label string
}

// at returns the place of a value, from 0 to 1.
func (s scale) at(value float64) float64 {
	if s.top <= 0 {
		return 0
	}
	return min(drawable(value)/s.top, 1)
}

var trailingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

// ticks returns 0 and up to five more round values. It leaves out one whose label would pass the axis's end.
func (s scale) ticks() []tick {
	ticks := []tick{{0, "0"}}
	if s.top <= 0 {
		return ticks
	}
	step := s.round(s.top / 5)
	for i := 1.0; i*step < 0.9*s.top; i++ {
		ticks = append(ticks, tick{s.at(i * step), trailingZeros.ReplaceAllString(s.unit.Format(i*step), "$1")})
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
