package source

import (
	"errors"
	"math"
	"testing"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]int64{
		"4.1ms": 4_100_000, "\t2 S\n": 2e9, "7": 7, "+.5us": 500, "1.µs": 1000, "0.9ns": 0, "-1.9ns": -1,
		"1712195495505582.988us": 1712195495505582988, "9223372036.854775807s": math.MaxInt64,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]error{
		" ": ErrEmptyLiteral, "ms": ErrBadNumber, ".": ErrBadNumber, "1.2.3ms": ErrBadNumber, "--1ms": ErrBadNumber,
		"1min": ErrUnknownUnit, "1e3": ErrUnknownUnit, "9223372036.854775808s": ErrOutOfRange,
	} {
		if _, err := ParseDuration(text); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", text, err, want)
		}
	}
}
