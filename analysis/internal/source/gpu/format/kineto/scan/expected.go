package scan

import (
	"encoding/binary"
	"math"
)

// expected holds the last few texts that were read at one place in an event, and what each means.
// Comparing the input with them is much quicker than reading it again.
type expected[T any] struct {
	known  []knownText[T]
	oldest uint8
}

type knownText[T any] struct {
	// The text's signature is the words at 0 and at tailAt, under the mask.
	head, tail, mask uint64
	tailAt           int
	text             string
	meaning          T
}

// match returns the known text that input begins with, or nil. Within eight bytes of the input's end it may miss one.
func (e *expected[T]) match(input []byte) *knownText[T] {
	if len(input) < 8 {
		return nil
	}
	head := binary.LittleEndian.Uint64(input)
	for i := range e.known {
		k := &e.known[i]
		if head&k.mask == k.head && len(input) >= k.tailAt+8 && binary.LittleEndian.Uint64(input[k.tailAt:])&k.mask == k.tail &&
			(len(k.text) <= signedBytes || string(input[:len(k.text)]) == k.text) {
			return k
		}
	}
	return nil
}

// remember adds a text, in place of the oldest if there are enough. It passes over a long one.
func (e *expected[T]) remember(text []byte, meaning T) {
	const most, longest = 8, 128
	if len(text) > longest {
		return
	}
	signed := sign(text)
	k := knownText[T]{signed.head, signed.tail, math.MaxUint64, len(text) - 8, string(text), meaning}
	if len(text) < 8 {
		k.tail, k.mask, k.tailAt = signed.head, 1<<(8*len(text))-1, 0
	}
	if len(e.known) < most {
		e.known = append(e.known, k)
	} else {
		e.known[e.oldest], e.oldest = k, (e.oldest+1)%most
	}
}
