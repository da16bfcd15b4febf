package scan

import (
	"encoding/binary"
	"math"
	"math/bits"
)

func isDigit(b byte) bool { return b-'0' <= 9 }

// nonDigits flags a word's first byte that is no digit, and may flag any after it.
func nonDigits(word uint64) uint64 {
	word ^= ones * '0'
	return (word | (word + ones*(0x80-10))) & highs
}

// eightDigits returns the number that a word of digits spells, by joining neighbours three times.
// One multiplication scales each part and adds its neighbour to it.
func eightDigits(word uint64) uint64 {
	word = (word & (ones * 0x0f)) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return (word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

func skipDigits(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := nonDigits(binary.LittleEndian.Uint64(text[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

// numberEnd returns the end of the JSON number at text[i:], or i if there is none.
func numberEnd(text []byte, i int) int {
	digits := i
	if digits < len(text) && text[digits] == '-' {
		digits++
	}
	end := skipDigits(text, digits)
	if end == digits {
		return i
	}
	if end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]) {
		end = skipDigits(text, end+2)
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		exponent := end + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if after := skipDigits(text, exponent); after > exponent {
			end = after
		}
	}
	return end
}

const nanosecondShift = 3 // The decimals of a microsecond.

// nanoseconds converts a JSON number of microseconds, rounding half away from zero.
// It never goes through a float64, which cannot hold an epoch time with three decimals.
func nanoseconds(number []byte) int64 { return scaled(number, nanosecondShift, true) }

// Integer converts a JSON number, cutting a fraction toward zero and saturating.
func Integer(number []byte) int64 { return scaled(number, 0, false) }

var powersOfTen = [8]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// addDigits appends the digits at text[i:] to value, and returns where they end: len(text) if that is within eight bytes of it.
func addDigits(value uint64, text []byte, i int) (uint64, int) {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if found := nonDigits(word); found != 0 {
			count := bits.TrailingZeros64(found) / 8
			return value*powersOfTen[count&7] + eightDigits(word<<(64-8*count)), i + count
		}
		value = value*1e8 + eightDigits(word)
	}
	return 0, len(text)
}

// plainNumber reads a number in one pass and multiplies it by 10 to the power of shift, if it is as nearly all are:
// no exponent, no more decimals than the shift, and 19 digits in all. Otherwise it reads nothing.
func (c *cursor) plainNumber(shift int) (int64, bool) {
	text, start, sign := c.text, c.pos, int64(1)
	if start < len(text) && text[start] == '-' {
		start, sign = start+1, -1
	}
	value, end := addDigits(0, text, start)
	if end == start || end == len(text) || end-start+shift > 19 {
		return 0, false
	}
	if text[end] == '.' {
		start = end + 1
		value, end = addDigits(value, text, start)
		if shift -= end - start; end == start || end == len(text) || shift < 0 {
			return 0, false
		}
	}
	if !endsWord[text[end]] {
		return 0, false
	}
	c.pos = end
	return sign * int64(min(value*powersOfTen[shift], math.MaxInt64)), true
}

// scaled returns any JSON number times 10 to the power of shift.
func scaled(number []byte, shift int, round bool) int64 {
	if number[0] == '-' {
		return -scaled(number[1:], shift, round)
	}
	whole := skipDigits(number, 0)
	digits, end := append(make([]byte, 0, 32), number[:whole]...), whole
	if end < len(number) && number[end] == '.' {
		end = skipDigits(number, whole+1)
		digits = append(digits, number[whole+1:end]...)
	}
	if end < len(number) {
		exponent := number[end+1:]
		if exponent[0] == '+' {
			exponent = exponent[1:]
		}
		beyond := int64(len(number)) + 32 // A larger exponent changes nothing.
		shift += int(max(-beyond, min(Integer(exponent), beyond)))
	}
	var value int64
	kept := whole + shift
	for i := range kept {
		var digit int64
		if i < len(digits) {
			digit = int64(digits[i] - '0')
		}
		if value > (math.MaxInt64-digit)/10 {
			return math.MaxInt64
		}
		value = value*10 + digit
	}
	if round && kept >= 0 && kept < len(digits) && digits[kept] >= '5' && value < math.MaxInt64 {
		value++
	}
	return value
}
