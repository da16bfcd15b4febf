package evidence

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file has the habits of Rust and its JSON library that show in the payload.

// quote writes a string as Rust's {:?} does.
func quote(s string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range s {
		switch i := strings.IndexRune("\x00\t\r\n\\\"", r); {
		case i >= 0:
			out.WriteString(`\` + `0trn\"`[i:i+1])
		case !unicode.IsPrint(r) || unicode.In(r, unicode.Mn, unicode.Me, unicode.Other_Grapheme_Extend):
			fmt.Fprintf(&out, `\u{%x}`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// optionalFloat writes a number from a trace as Rust's {:?} writes an Option<f64>.
func optionalFloat(x *float64) string {
	if x == nil {
		return "None"
	}
	return "Some(" + shortest(asTheCrateReads(*x), 1e-4) + ")"
}

// shortest writes the fewest digits that name x: with an exponent below small and from 1e16, else with a point.
func shortest(x, small float64) string {
	if size := math.Abs(x); size != 0 && (size < small || size >= 1e16) {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
		n, _ := strconv.Atoi(exponent)
		return digits + "e" + strconv.Itoa(n)
	}
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// asTheCrateReads returns the number that the crate gets when it reads back an x that it wrote.
// It rounds the digits to a float and then scales them, which can miss x by a unit in the last place.
func asTheCrateReads(x float64) float64 {
	const largest = 308
	digits, suffix, _ := strings.Cut(shortest(math.Abs(x), 1e-5), "e")
	whole, fraction, _ := strings.Cut(digits, ".")
	exponent, _ := strconv.Atoi(suffix) // 0 if there is none.
	exponent -= len(fraction)
	significand, _ := strconv.ParseUint(whole+fraction, 10, 64) // It has at most 18 digits.
	read := float64(significand)
	if exponent < -largest {
		read, exponent = read/powerOfTen(largest), exponent+largest
	}
	if exponent < 0 {
		read /= powerOfTen(-exponent)
	} else {
		read = min(read*powerOfTen(exponent), math.MaxFloat64)
	}
	return math.Copysign(read, x)
}

// powerOfTen is correctly rounded, which math.Pow10 is not.
func powerOfTen(n int) float64 {
	power, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64)
	return power
}

func statsAsTheCrateReads(stats []TensorStats) []TensorStats {
	stats = slices.Clone(stats)
	for s := range pointers(stats) {
		s.RMS, s.AbsMax, s.Mean = asTheCrateReads(s.RMS), asTheCrateReads(s.AbsMax), asTheCrateReads(s.Mean)
	}
	return stats
}

func gradientsAsTheCrateReads(gradients []Gradient) []Gradient {
	gradients = slices.Clone(gradients)
	for g := range pointers(gradients) {
		if g.Norm != nil {
			g.Norm = new(asTheCrateReads(*g.Norm))
		}
	}
	return gradients
}
