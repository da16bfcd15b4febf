package scan

import (
	"bytes"
	"unicode"
)

// symbols interns texts for one parser. The list only grows, so a batch may share it with another goroutine.
type symbols struct {
	texts  []string
	byText map[string]Symbol
	arrays map[string]Symbol // From an array's source text to the symbol of its compact form.

	// recent spares most texts the map. Each has one place in it, which it shares with others.
	recent [1 << recentBits]struct {
		signature
		symbol Symbol
	}
}

const recentBits = 11

// The labels of a phase or category that is not a string.
const (
	missingLabel   = "(missing)"
	nonStringLabel = "(non-string)"
	nonObjectLabel = "(non-object)"
)

const (
	missingSymbol Symbol = iota + 1
	nonStringSymbol
	nonObjectSymbol
)

func newSymbols() symbols {
	return symbols{
		texts:  []string{"", missingLabel, nonStringLabel, nonObjectLabel},
		byText: map[string]Symbol{},
		arrays: map[string]Symbol{},
	}
}

func (s *symbols) intern(text []byte) Symbol {
	signed := sign(text)
	recent := &s.recent[signed.hash()>>(64-recentBits)]
	if recent.signature == signed && recent.symbol != 0 && (len(text) <= signedBytes || s.texts[recent.symbol] == string(text)) {
		return recent.symbol
	}
	symbol, ok := s.byText[string(text)]
	if !ok {
		symbol = Symbol(len(s.texts))
		s.texts = append(s.texts, string(text))
		s.byText[s.texts[symbol]] = symbol
	}
	recent.signature, recent.symbol = signed, symbol
	return symbol
}

func (s *symbols) internArray(text []byte) Symbol {
	symbol, ok := s.arrays[string(text)]
	if !ok {
		symbol = s.intern(bytes.Map(dropSpace, text)) // Map also replaces what is not UTF-8.
		s.arrays[string(text)] = symbol
	}
	return symbol
}

func dropSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return -1
	}
	return r
}

// internName cuts the address from a built-in frame's name, since it varies within and between runs.
func (s *symbols) internName(name []byte) Symbol {
	if bytes.HasPrefix(name, []byte("<built-in ")) && name[len(name)-1] == '>' {
		if at := bytes.LastIndexByte(name, ' ') - len(" at"); at >= 0 && bytes.HasPrefix(name[at:], []byte(" at 0x")) {
			var buffer [128]byte
			return s.intern(append(append(buffer[:0], name[:at]...), '>'))
		}
	}
	return s.intern(name)
}
