package scan

import "encoding/binary"

// A signature is a text's length and its first and last eight bytes. Comparing two takes no call and no loop.
type signature struct {
	head, tail uint64
	length     int
}

// signedBytes is the length up to which texts with one signature are equal.
const signedBytes = 16

func sign(text []byte) signature {
	n := len(text)
	if n >= 8 {
		return signature{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[n-8:]), n}
	}
	if cap(text) < 8 {
		text = append(make([]byte, 0, 8), text...)
	}
	return signature{head: binary.LittleEndian.Uint64(text[:8]) & (1<<(8*n) - 1), length: n}
}

func (s signature) hash() uint64 {
	const odd = 0x9e3779b97f4a7c15
	return ((s.head+uint64(s.length))*odd>>7 ^ s.head ^ s.tail) * odd
}
