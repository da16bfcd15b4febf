package opmodel

import "math"

// An Amount is a count that may not be known. The zero value is not known.
// Arithmetic on one that is not known, or that overflows, gives one that is not known.
type Amount struct {
	Value int64
	Known bool
}

// Exactly returns a known amount. A negative count can only come from a damaged trace, and is not known.
func Exactly(value int64) Amount { return Amount{max(value, 0), value >= 0} }

// Plus returns the sum of some amounts.
func (a Amount) Plus(more ...Amount) Amount {
	for _, b := range more {
		if !a.Known || !b.Known {
			return Amount{}
		}
		a = Exactly(a.Value + b.Value)
	}
	return a
}

// Times returns the product of an amount and some counts.
func (a Amount) Times(factors ...int64) Amount {
	for _, factor := range factors {
		if !a.Known || factor < 0 || factor > 0 && a.Value > math.MaxInt64/factor {
			return Amount{}
		}
		a.Value *= factor
	}
	return a
}

func product(factors ...int64) Amount { return Exactly(1).Times(factors...) }
