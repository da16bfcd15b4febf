package source

import (
	"errors"
	"math/big"
	"strings"
)

// The faults of a literal, in the order in which they are looked for.
var (
	ErrEmptyLiteral = errors.New("the literal is empty")
	ErrBadNumber    = errors.New("it does not start with a number such as 2 or 1.5")
	ErrUnknownUnit  = errors.New("the unit is not one of ns, us, ms and s")
	ErrOutOfRange   = errors.New("it is more nanoseconds than 64 bits hold")
)

// maxDigits bounds the work of exact arithmetic on a number that nobody would type.
const maxDigits = 400

// SplitLiteral reads an optional sign, digits with an optional point, optional spaces and a unit.
// It returns the exact number, and the unit as it was written, which may be empty.
func SplitLiteral(text string) (number *big.Rat, unit string, err error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, "", ErrEmptyLiteral
	}
	unsigned := text
	if text[0] == '+' || text[0] == '-' {
		unsigned = text[1:]
	}
	rest := strings.TrimLeft(unsigned, "0123456789.")
	whole, fraction, _ := strings.Cut(unsigned[:len(unsigned)-len(rest)], ".")
	if len(whole)+len(fraction) > maxDigits {
		return nil, "", ErrBadNumber
	}
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		return nil, "", ErrBadNumber
	}
	if text[0] == '-' {
		digits.Neg(digits)
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(fraction))), nil)
	return new(big.Rat).SetFrac(digits, scale), strings.TrimSpace(rest), nil
}

// DurationUnit returns the nanoseconds in a unit of time, written in any letter case.
func DurationUnit(unit string) (ns int64, ok bool) {
	switch strings.ToLower(unit) {
	case "ns":
		return 1, true
	case "us", "\u00b5s", "\u03bcs": // The micro sign, and the Greek letter that looks the same.
		return 1e3, true
	case "ms":
		return 1e6, true
	case "s":
		return 1e9, true
	}
	return 0, false
}

// ParseDuration returns the nanoseconds of a literal such as "1.5 ms", computed exactly and cut toward zero.
// A number without a unit is nanoseconds. The error is one of this package's four.
func ParseDuration(text string) (int64, error) {
	number, unit, err := SplitLiteral(text)
	if err != nil {
		return 0, err
	}
	if unit != "" {
		scale, ok := DurationUnit(unit)
		if !ok {
			return 0, ErrUnknownUnit
		}
		number.Mul(number, big.NewRat(scale, 1))
	}
	ns := new(big.Int).Quo(number.Num(), number.Denom())
	if !ns.IsInt64() {
		return 0, ErrOutOfRange
	}
	return ns.Int64(), nil
}

// SpelledUnit returns the unit of time that a longer word stands for: "ms" for "msecs". No literal takes such a word, but a fix can shorten it.
func SpelledUnit(word string) (string, bool) {
	unit, ok := map[string]string{
		"nsec": "ns", "nanosecond": "ns", "usec": "us", "microsecond": "us", "micro": "us",
		"msec": "ms", "millisecond": "ms", "milli": "ms", "sec": "s", "second": "s",
	}[strings.TrimSuffix(strings.ToLower(word), "s")]
	return unit, ok
}
