package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// An Int is an integer whose magnitude fits in 64 bits. Sizes need all of a uint64,
// yet max(i-1, 0) passes through a negative value on its way.
//
// It may instead stand for an element type, which can only be compared for equality.
type Int struct {
	negative bool // Never set for 0.
	abs      uint64
	typeName string
}

// Type returns the value that stands for an element type.
func Type(name string) Int { return Int{typeName: name} }

// TypeName returns the element type that x stands for, or "" if x is a number.
func (x Int) TypeName() string { return x.typeName }

// Unsigned returns n as an Int.
func Unsigned(n uint64) Int { return Int{abs: n} }

// Signed returns n as an Int.
func Signed(n int64) Int {
	if n < 0 {
		return Int{negative: true, abs: -uint64(n)}
	}
	return Int{abs: uint64(n)}
}

// Truth returns 1 for true and 0 for false.
func Truth(b bool) Int {
	if b {
		return Int{abs: 1}
	}
	return Int{}
}

// Uint64 returns x, if it is a number and not negative.
func (x Int) Uint64() (uint64, bool) { return x.abs, !x.negative && x.typeName == "" }

// Int64 returns x, if it fits.
func (x Int) Int64() (int64, bool) {
	if x.negative {
		return -int64(x.abs), x.abs <= 1<<63
	}
	return int64(x.abs), x.abs <= math.MaxInt64
}

// Big returns x as a new big.Int.
func (x Int) Big() *big.Int {
	n := new(big.Int).SetUint64(x.abs)
	if x.negative {
		n.Neg(n)
	}
	return n
}

// IsTrue reports whether x is not 0.
func (x Int) IsTrue() bool { return x.abs != 0 }

func (x Int) String() string {
	if x.typeName != "" {
		return x.typeName
	}
	if x.negative {
		return "-" + strconv.FormatUint(x.abs, 10)
	}
	return strconv.FormatUint(x.abs, 10)
}

var (
	errOverflow = errors.New("the result does not fit in 64 bits")
	errDivision = errors.New("division by zero")
)

func withSign(negative bool, abs uint64) Int { return Int{negative: negative && abs != 0, abs: abs} }

func (x Int) negated() Int { return withSign(!x.negative, x.abs) }

func compare(x, y Int) int {
	switch {
	case x.negative && y.negative:
		return cmp.Compare(y.abs, x.abs)
	case x.negative:
		return -1
	case y.negative:
		return 1
	}
	return cmp.Compare(x.abs, y.abs)
}

func add(x, y Int) (Int, error) {
	switch {
	case x.negative == y.negative:
		sum, carry := bits.Add64(x.abs, y.abs, 0)
		if carry != 0 {
			return Int{}, errOverflow
		}
		return Int{negative: x.negative, abs: sum}, nil
	case x.abs >= y.abs:
		return withSign(x.negative, x.abs-y.abs), nil
	}
	return Int{negative: y.negative, abs: y.abs - x.abs}, nil
}

func multiply(x, y Int) (Int, error) {
	high, low := bits.Mul64(x.abs, y.abs)
	if high != 0 {
		return Int{}, errOverflow
	}
	return withSign(x.negative != y.negative, low), nil
}

// divide rounds down.
func divide(x, y Int) (Int, error) {
	if y.abs == 0 {
		return Int{}, errDivision
	}
	quotient, negative := x.abs/y.abs, x.negative != y.negative
	if negative && x.abs%y.abs != 0 {
		quotient++
	}
	return withSign(negative, quotient), nil
}

// remainder takes the sign of the divisor, to match divide.
func remainder(x, y Int) (Int, error) {
	if y.abs == 0 {
		return Int{}, errDivision
	}
	rest := x.abs % y.abs
	if x.negative != y.negative && rest != 0 {
		rest = y.abs - rest
	}
	return withSign(y.negative, rest), nil
}

func divideUp(x, y Int) (Int, error) {
	quotient, err := divide(x.negated(), y)
	return quotient.negated(), err
}

func align(x, y Int) (Int, error) {
	quotient, err := divideUp(x, y)
	if err != nil {
		return Int{}, err
	}
	return multiply(quotient, y)
}
