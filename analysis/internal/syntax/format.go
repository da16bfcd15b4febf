package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The edits and [FormatEntries] take values of these types: string, int, int64, bool, []string, [Block], [Entries] and [Raw].
// Any text reads back as itself.

// Raw is a value that is written as it is.
type Raw string

// A Block is a list that is written with an item on each line, where the layout allows it.
type Block []string

// Entries is a mapping to write, with an entry on each line where the layout allows it.
type Entries []Entry

// An Entry is one key of [Entries].
type Entry struct {
	Key   string
	Value any
}

// FormatEntries writes a block mapping whose keys stand after indent spaces. Each line ends in a line feed.
func FormatEntries(entries Entries, indent int) string {
	var out strings.Builder
	for _, entry := range entries {
		out.WriteString(strings.Repeat(" ", indent) + style{newline: "\n", step: 2}.entry(entry, indent) + "\n")
	}
	return out.String()
}

// A style is how values are written in one place.
type style struct {
	json, inFlow bool
	newline      string
	step         int // Of indentation.
}

// entry writes a key that stands in the given column, and its value.
func (s style) entry(entry Entry, column int) string {
	text := s.inline(entry.Key) + ":"
	if s.inFlow {
		return text + " " + s.inline(entry.Value)
	}
	below, lines := s.newline+strings.Repeat(" ", column+s.step), ""
	switch value := entry.Value.(type) {
	case Block:
		for _, item := range value {
			lines += below + "- " + s.inline(item)
		}
	case Entries:
		for _, inner := range value {
			lines += below + s.entry(inner, column+s.step)
		}
	}
	if lines == "" {
		return text + " " + s.inline(entry.Value)
	}
	return text + lines
}

func (s style) inline(value any) string {
	inner := s
	inner.inFlow = true
	var parts []string
	switch value := value.(type) {
	case string:
		return s.text(value)
	case Block:
		return s.inline([]string(value))
	case []string:
		for _, item := range value {
			parts = append(parts, inner.text(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Entries:
		for _, entry := range value {
			parts = append(parts, inner.entry(entry, 0))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func (s style) text(text string) string {
	switch {
	case s.json:
		quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
		return string(quoted)
	case isPlain(text, s.inFlow):
		return text
	}
	return quote(text)
}

// isPlain reports whether text reads back as itself without quotes. Numerals do, since nodes keep their spelling.
func isPlain(text string, inFlow bool) bool {
	switch strings.ToLower(text) {
	case "", "~", "null", "true", "false", "<<", "-":
		return false
	}
	negative := len(text) > 1 && text[0] == '-' && text[1] >= '0' && text[1] <= '9'
	return (negative || !strings.ContainsAny(text[:1], "-?:,[]{}#&*!|>'\"%@` ")) && !strings.HasPrefix(text, "...") &&
		!strings.HasSuffix(text, " ") && !strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") &&
		(!inFlow || !strings.ContainsAny(text, ",[]{}?")) && isPrintable(text)
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// quote uses single quotes where they spare escapes. Go's escapes are all YAML's too.
func quote(text string) string {
	if strings.ContainsAny(text, `\"`) && isPrintable(text) {
		return singleQuote(text)
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
}

func singleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
