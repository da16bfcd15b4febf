package evidence

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// The format's integers are unsigned, and their sums saturate.

func add(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

func subtract(a, b uint64) uint64 { return a - min(a, b) }

// A level is a sum that rises and falls. It is wide, so that it is right again after it has saturated.
type level struct {
	high, low uint64
	terms     int
}

func (l *level) raise(n uint64) {
	var carry uint64
	l.low, carry = bits.Add64(l.low, n, 0)
	l.high += carry
	l.terms++
}

func (l *level) lower(n uint64) {
	var borrow uint64
	l.low, borrow = bits.Sub64(l.low, n, 0)
	l.high -= borrow
	l.terms--
}

func (l *level) value() uint64 {
	if l.high != 0 {
		return math.MaxUint64
	}
	return l.low
}

// product multiplies the factors, and reports whether it never had to saturate.
func product(first uint64, factors ...uint64) (n uint64, exact bool) {
	n, exact = first, true
	for _, factor := range factors {
		high, low := bits.Mul64(n, factor)
		if n = low; high != 0 {
			n, exact = math.MaxUint64, false
		}
	}
	return n, exact
}

var elementSizes = map[string]uint64{
	"u8": 1, "i8": 1, "bool": 1, "f8": 1,
	"u16": 2, "i16": 2, "f16": 2, "bf16": 2,
	"u32": 4, "i32": 4, "f32": 4,
	"u64": 8, "i64": 8, "f64": 8,
}

// denseBytes returns the stated size of a tensor, or else what its shape gives, or nil for an unknown dtype.
func denseBytes(stated *uint64, shape []uint64, dtype string) *uint64 {
	size, known := elementSizes[strings.ToLower(strings.TrimSpace(dtype))]
	if stated != nil || !known {
		return stated
	}
	n, _ := product(size, shape...)
	return &n
}

// An interval is a stretch of one clock.
type interval struct{ start, end uint64 }

var everything = interval{0, math.MaxUint64}

func lasting(start, duration uint64) interval { return interval{start, add(start, duration)} }

func (i interval) length() uint64 { return subtract(i.end, i.start) }

func (i interval) holds(other interval) bool { return i.start <= other.start && other.end <= i.end }

func (i interval) clip(to interval) interval {
	return interval{max(i.start, to.start), min(i.end, to.end)}
}

// covered returns the length of the union of the intervals, which it sorts.
func covered(intervals []interval) uint64 {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	var total, reached uint64
	for _, i := range intervals {
		total += subtract(i.end, max(i.start, reached))
		reached = max(reached, i.end)
	}
	return total
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
