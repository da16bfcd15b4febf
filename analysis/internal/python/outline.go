package python

import (
	"regexp"
	"strings"

	"veloq-lsp/diagnostics"
)

// A function is one def. Its lines count from 1, as a trace's do.
type function struct {
	name  diagnostics.Span
	first int // Python's own first line: that of the first decorator, if there is one.
	def   int
}

// An outline is what matching needs of a Python file.
type outline struct {
	text      string
	lines     *diagnostics.Lines
	functions map[string][]function // By name, in the order of the text.
}

var (
	defStart   = regexp.MustCompile(`^(?:async[ \t]+)?def[ \t]+([\pL\pN\pM_]+)`)
	classStart = regexp.MustCompile(`^class[ \t]`)
)

// newOutline finds the functions of any text, however broken. It knows just enough of Python's tokens
// to tell the start of a statement from the inside of a string, a comment or a bracket.
func newOutline(text string) *outline {
	o := &outline{text: text, lines: diagnostics.NewLines(text), functions: map[string][]function{}}
	var state lexer
	decorated := 0 // The line of the first decorator that still awaits its definition.
	for number := 1; number <= o.lines.Count(); number++ {
		span := o.code(number)
		line := text[span.Start:span.End]
		if state.quote == "" && line != "" && line[0] != '#' {
			name := defStart.FindStringSubmatchIndex(line)
			switch {
			case name != nil:
				f := function{name: diagnostics.Span{Start: span.Start + name[2], End: span.Start + name[3]}, first: number, def: number}
				if decorated > 0 {
					f.first = decorated
				}
				o.functions[line[name[2]:name[3]]] = append(o.functions[line[name[2]:name[3]]], f)
				fallthrough
			case classStart.MatchString(line):
				// These words cannot stand in a bracket, so any that is open is being typed.
				state, decorated = lexer{}, 0
			case state.depth > 0 || state.continued:
			case line[0] != '@':
				decorated = 0
			case decorated == 0:
				decorated = number
			}
		}
		state.read(line)
	}
	return o
}

// code returns the span of a line without the blanks around it.
func (o *outline) code(number int) diagnostics.Span {
	span := o.lines.Span(number - 1)
	line := o.text[span.Start:span.End]
	span.Start += len(line) - len(strings.TrimLeft(line, " \t\f"))
	span.End = span.Start + len(strings.Trim(line, " \t\f"))
	return span
}

// A lexer holds what is open at the end of a line.
type lexer struct {
	quote     string // What would close the open string.
	depth     int    // Of brackets.
	continued bool   // By a backslash.
}

func (l *lexer) read(line string) {
	l.continued = false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
			l.continued = i == len(line)
		case l.quote != "":
			if strings.HasPrefix(line[i:], l.quote) {
				i += len(l.quote) - 1
				l.quote = ""
			}
		case c == '"' || c == '\'':
			l.quote = line[i : i+1]
			if triple := strings.Repeat(l.quote, 3); strings.HasPrefix(line[i:], triple) {
				l.quote = triple
				i += 2
			}
		case c == '#':
			return
		case c == '(' || c == '[' || c == '{':
			l.depth++
		case c == ')' || c == ']' || c == '}':
			l.depth = max(l.depth-1, 0)
		}
	}
	if len(l.quote) == 1 && !l.continued {
		l.quote = ""
	}
}
