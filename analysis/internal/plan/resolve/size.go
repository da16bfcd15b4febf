package resolve

import (
	"fmt"
	"math"
	"math/bits"
)

// overflowed is the result of byte arithmetic that left 64 bits. It absorbs every later
// operation, so a whole calculation needs one check at its end.
const overflowed = math.MaxUint64

func sum(terms ...uint64) uint64 {
	var total, carry uint64
	for _, term := range terms {
		if total, carry = bits.Add64(total, term, 0); carry != 0 {
			return overflowed
		}
	}
	return total
}

func product(factors ...uint64) uint64 {
	total, high := uint64(1), uint64(0)
	for _, factor := range factors {
		if high, total = bits.Mul64(total, factor); high != 0 {
			return overflowed
		}
	}
	return total
}

// roundUp returns the next multiple of unit. A unit of 0 changes nothing.
func roundUp(n, unit uint64) uint64 {
	if unit == 0 || n%unit == 0 {
		return n
	}
	return sum(n, unit-n%unit)
}

// IsPowerOfTwo reports whether n can be an alignment or a block size.
func IsPowerOfTwo(n uint64) bool { return bits.OnesCount64(n) == 1 }

// sizeLiteral writes n exactly, in the largest unit that divides it.
func sizeLiteral(n uint64) string {
	unit := ""
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return fmt.Sprint(n, unit)
}
