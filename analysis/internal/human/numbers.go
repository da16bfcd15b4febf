// Package human writes numbers and names for people to read.
package human

import (
	"math"
	"strconv"
	"strings"
)

// TextCell returns a text as a table holds it: an empty one is unknown.
func TextCell[S ~string](s S) any {
	if s == "" {
		return nil
	}
	return string(s)
}

// Float returns a numeric table cell as a float64, and 0 for any other cell.
func Float(cell any) float64 {
	switch v := cell.(type) {
	case int64:
		return float64(v)
	case float64:
		return v
	}
	return 0
}

// Duration writes nanoseconds with three significant digits: "412 ms".
func Duration[N int64 | float64](ns N) string {
	return scaled(float64(ns), 1000, " ns", " µs", " ms", " s")
}

// Bytes writes a size in binary units: "13.5 MiB".
func Bytes[N int64 | uint64 | float64](n N) string {
	return scaled(float64(n), 1024, " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB")
}

// Count writes a number with its thousands grouped: "9,632".
func Count[N int | int64 | float64](n N) string {
	if f := float64(n); f != math.Trunc(f) && math.Abs(f) < 100 || math.IsNaN(f) || math.Abs(f) >= math.MaxInt64 {
		return strconv.FormatFloat(f, 'g', 3, 64)
	} else if f != math.Trunc(f) {
		n = N(math.Round(f))
	}
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural writes a count and its noun, shortening a large count: "1 rank", "9,632 kernels", "2.3M events".
func Plural[N int | int64 | float64](n N, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case n >= 1e6:
		return scaled(float64(n), 1000, "", "k", "M", "G") + " " + noun + "s"
	}
	return Count(n) + " " + noun + "s"
}

// Percent writes a share of 100: "61%", "7.4%".
func Percent(p float64) string {
	if math.Abs(p) >= 9.95 && (p < 99.5 || p > 100) { // Nearly all is not all.
		return Count(math.Round(p)) + "%"
	}
	if p != 0 && math.Abs(p) < 0.05 {
		return strconv.FormatFloat(p, 'f', 2, 64) + "%"
	}
	return strings.TrimSuffix(strconv.FormatFloat(p, 'f', 1, 64), ".0") + "%"
}

func scaled(v, base float64, units ...string) string {
	unit := 0
	for ; unit < len(units)-1 && math.Abs(v) >= base-0.5; unit++ {
		v /= base
	}
	decimals := 0
	if math.Abs(v) < 9.995 {
		decimals = 2
	} else if math.Abs(v) < 99.95 {
		decimals = 1
	}
	if unit == 0 && v == math.Trunc(v) {
		decimals = 0
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + units[unit]
}
