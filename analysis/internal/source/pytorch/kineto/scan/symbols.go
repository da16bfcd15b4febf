package scan

import (
	"bytes"
	"strings"
)

// symbols interns texts for one parser. The list only grows, so a batch may share it with another goroutine.
type symbols struct {
	texts  []string
	byText map[string]Symbol
	arrays map[string]Symbol // From an array's source text to the symbol of its compact form.
}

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
	symbol, ok := s.byText[string(text)]
	if !ok {
		symbol = Symbol(len(s.texts))
		s.texts = append(s.texts, string(text))
		s.byText[s.texts[symbol]] = symbol
	}
	return symbol
}

// A recent is the last two symbols that a field had. Phases, categories and threads come in runs or alternate.
type recent [2]Symbol

func (s *symbols) internRecent(text []byte, r *recent) Symbol {
	if r[0] != 0 && s.texts[r[0]] == string(text) {
		return r[0]
	}
	if r[1] == 0 || s.texts[r[1]] != string(text) {
		r[1] = s.intern(text)
	}
	r[0], r[1] = r[1], r[0]
	return r[0]
}

func (s *symbols) internArray(text []byte) Symbol {
	symbol, ok := s.arrays[string(text)]
	if !ok {
		symbol = s.intern([]byte(strings.ToValidUTF8(strings.Join(strings.Fields(string(text)), ""), "\uFFFD")))
		s.arrays[string(text)] = symbol
	}
	return symbol
}

// internName cuts the address from a built-in frame's name, since it varies within and between runs.
func (s *symbols) internName(name []byte) Symbol {
	if bytes.HasPrefix(name, []byte("<built-in ")) && name[len(name)-1] == '>' {
		if at := bytes.LastIndex(name, []byte(" at 0x")); at >= 0 {
			var buffer [128]byte
			return s.intern(append(append(buffer[:0], name[:at]...), '>'))
		}
	}
	return s.intern(name)
}
