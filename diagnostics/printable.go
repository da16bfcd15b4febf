package diagnostics

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns s as one line that a terminal shows and does not obey. Control characters, line separators,
// marks that reorder text and invalid bytes are spelled out as in Go: \n, \x1b, \u202e.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if isControl(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// PrintableJSON returns JSON text with the same value, in which the characters that [Printable] spells out are escapes.
func PrintableJSON(data []byte) []byte {
	var out []byte
	for {
		// JSON has escapes for those below the space already, and needs line breaks between its tokens.
		i := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && isControl(r) })
		if i < 0 {
			return append(out, data...)
		}
		r, size := utf8.DecodeRune(data[i:])
		out, data = fmt.Appendf(append(out, data[:i]...), `\u%04x`, r), data[i+size:]
	}
}
