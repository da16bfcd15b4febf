package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// string reads the string at the cursor. The result is valid until the next string is read.
func (c *cursor) string(at place) ([]byte, bool) {
	if c.lenient {
		return c.lenientString(at)
	}
	return c.strictString()
}

// Words with the lowest, and the highest, bit of each byte.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainEnd returns the index of the first quote, backslash, control byte or non-ASCII byte from i on,
// looking at eight bytes at a time. Near the end of text it may stop early.
func plainEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if found := (word | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// strictString reads a string that ends at its first unescaped quote.
func (c *cursor) strictString() ([]byte, bool) {
	start := c.pos + 1
	end := plainEnd(c.text, start)
	if end < len(c.text) && c.text[end] == '"' {
		c.pos = end + 1
		return c.text[start:end], true
	}
	escapes := true
	for end < len(c.text) && c.text[end] != '"' {
		if c.text[end] != '\\' || !escapes {
			end++
		} else if size := escapeSize(c.text[end:]); size > 0 {
			end += size
		} else if len(c.text)-end < len(`\u0000`) && bytes.IndexByte(c.text[end:], '"') < 0 {
			end = len(c.text) // The escape may go on in text that has not been read.
		} else {
			end, escapes = start, false // No backslash of this string escapes anything.
		}
	}
	if end >= len(c.text) {
		c.pos = len(c.text)
		return nil, false
	}
	c.pos = end + 1
	return c.decode(c.text[start:end]), true
}

// afterString is what follows the real end of a string, by its place.
var afterString = [...]*regexp.Regexp{
	inEvent:  regexp.MustCompile(`^\s*(,\s*"(ph|cat|name|pid|tid|ts|dur|args|id|s|bp)"\s*:|,?\s*\}\s*($|\]))`),
	inObject: regexp.MustCompile(`^\s*(,\s*"[\w .%()/-]+"\s*:|,?\s*\}\s*[,}\]])`),
	inArray:  regexp.MustCompile(`^\s*(,\s*["\d\[{-]|\]\s*[,}\]])`),
}

// lenientString reads a string that ends at the first quote that is followed by what must follow it.
func (c *cursor) lenientString(at place) ([]byte, bool) {
	start, stray, open := c.pos+1, false, 0
	for end := start; end < len(c.text); end++ {
		switch c.text[end] {
		case '{':
			open++
		case '}':
			open--
		case '"':
			// A name may be JSON with keys like an event's own. Inside its braces, only the keys
			// that Kineto writes next are believed.
			after := c.text[end+1 : min(end+256, len(c.text))]
			if afterString[at].Match(after) && (open <= 0 || at != inEvent || afterName.Match(after)) {
				if c.pos = end + 1; stray {
					c.repairs.add(StrayQuote)
				}
				return c.decode(c.text[start:end]), true
			}
			stray = stray || c.text[end-1] != '\\'
		}
	}
	c.pos = len(c.text)
	return nil, false
}

var afterName = regexp.MustCompile(`^\s*,\s*"pid"\s*:[^,{}]*,\s*"tid"`)

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escapeSize returns the length of the escape that text starts with, or 0 if it is not a valid one.
func escapeSize(text []byte) int {
	if len(text) >= 2 && escaped[text[1]] != 0 {
		return 2
	}
	if _, ok := unicodeEscape(text); ok {
		return 6
	}
	return 0
}

func unicodeEscape(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code), err == nil
}

// decode returns the content of a string as valid UTF-8. If any escape is invalid, none is one:
// the string is a Windows path, whose \n is no newline.
func (c *cursor) decode(raw []byte) []byte {
	escapes := true
	for i := 0; i < len(raw) && escapes; i++ {
		if raw[i] == '\\' {
			size := escapeSize(raw[i:])
			i, escapes = i+size-1, size > 0
		}
	}
	if !escapes {
		c.repairs.add(StrayBackslash)
	}
	out := c.decoded[:0]
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		switch {
		case r == '\\' && escapes:
			r, size = unescape(raw)
		case r < ' ':
			c.repairs.add(ControlByte)
		case r == utf8.RuneError && size == 1:
			c.repairs.add(NotUTF8)
		}
		out, raw = utf8.AppendRune(out, r), raw[size:]
	}
	c.decoded = out
	return out
}

func unescape(text []byte) (r rune, size int) {
	r, ok := unicodeEscape(text)
	if !ok {
		return rune(escaped[text[1]]), 2
	}
	if low, ok := unicodeEscape(text[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6
}
