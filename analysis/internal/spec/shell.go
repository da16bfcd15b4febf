package spec

import (
	"strconv"
	"strings"
)

// splitCommand splits the command at the start of text into words as a POSIX shell does, but expands nothing.
// A pipe, a redirection or a comment ends the words; length reaches to the end of the command's last line.
func splitCommand(text string) (words []string, length int, ok bool) {
	var word strings.Builder
	begun := false
	i := 0
	for ; i < len(text) && !strings.ContainsAny(text[i:i+1], "\r\n|;&<>") && (begun || text[i] != '#'); i++ {
		rest := text[i:]
		switch {
		case strings.HasPrefix(rest, "\\\r\n"):
			i += 2
		case strings.HasPrefix(rest, "\\\n"):
			i++
		case rest[0] == ' ', rest[0] == '\t':
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
		default:
			piece, n := shellPiece(rest)
			if n == 0 {
				return nil, 0, false
			}
			word.WriteString(piece)
			begun, i = true, i+n-1
		}
	}
	if begun {
		words = append(words, word.String())
	}
	return words, i + strings.IndexAny(text[i:]+"\n", "\r\n"), true
}

// shellPiece returns the value and the length of the character, escape or quoted run that text starts with.
// The length is 0 if a quote is not closed on its line.
func shellPiece(text string) (value string, length int) {
	opening := text[:1]
	switch {
	case strings.HasPrefix(text, "$'"):
		opening = "$'"
	case opening == `\` && len(text) > 1:
		return text[1:2], 2
	case opening != "'" && opening != `"`:
		return opening, 1
	}
	var out strings.Builder
	for i := len(opening); i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
		case c == opening[len(opening)-1]:
			return out.String(), i + 1
		case c == '\\' && opening == "$'":
			r, _, tail, err := strconv.UnquoteChar(text[i:], '\'')
			if err != nil || r > 0xff {
				return "", 0
			}
			out.WriteByte(byte(r))
			i = len(text) - len(tail) - 1
		case c == '\\' && opening == `"` && i+1 < len(text) && strings.ContainsAny(text[i+1:i+2], "\"\\$`"):
			i++
			out.WriteByte(text[i])
		default:
			out.WriteByte(c)
		}
	}
	return "", 0
}
