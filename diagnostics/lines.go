package diagnostics

import (
	"sort"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// A Unit is what a column counts.
type Unit int

// Reports count code points; the Language Server Protocol counts UTF-16 code units.
const (
	CodePoints Unit = iota
	UTF16
)

func (u Unit) width(r rune) int {
	if u == UTF16 {
		return utf16.RuneLen(r)
	}
	return 1
}

func (u Unit) widthOf(text string) (width int) {
	for _, r := range text {
		width += u.width(r)
	}
	return width
}

// A Position is a line and a column, both counted from 0.
type Position struct{ Line, Column int }

// Lines converts between byte offsets and positions in one text. A line ends at LF, CRLF or CR.
// Arguments outside the text are clamped to it.
type Lines struct {
	text   string
	starts []int
	// checkpoints spare a long line a scan from its start for each position. They are made when one is first needed.
	checkpoints func() []checkpoint
}

// A checkpoint is the offset of a character, and the width of all the text before it in each unit.
type checkpoint struct {
	offset int
	width  [UTF16 + 1]int
}

const checkpointBytes = 1024

func findCheckpoints(text string) []checkpoint {
	var next checkpoint
	points := []checkpoint{next}
	for offset, r := range text {
		if next.offset = offset; offset-points[len(points)-1].offset >= checkpointBytes {
			points = append(points, next)
		}
		next.width[CodePoints]++
		next.width[UTF16] += UTF16.width(r)
	}
	return points
}

// widthBefore returns the width of the text before an offset.
func (l *Lines) widthBefore(offset int, unit Unit) int {
	points := l.checkpoints()
	from := points[sort.Search(len(points), func(i int) bool { return points[i].offset > offset })-1]
	if unit != UTF16 {
		unit = CodePoints
	}
	return from.width[unit] + unit.widthOf(l.text[from.offset:offset])
}

// NewLines indexes text.
func NewLines(text string) *Lines {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return &Lines{text: text, starts: starts, checkpoints: sync.OnceValue(func() []checkpoint { return findCheckpoints(text) })}
}

// Count returns the number of lines. An empty text has one.
func (l *Lines) Count() int { return len(l.starts) }

// Line returns the number of the line that holds offset.
func (l *Lines) Line(offset int) int { return max(sort.SearchInts(l.starts, offset+1)-1, 0) }

// Span returns the span of a line, without its line break.
func (l *Lines) Span(line int) Span {
	if line >= len(l.starts) {
		return Span{len(l.text), len(l.text)}
	}
	line = max(line, 0)
	span := Span{l.starts[line], len(l.text)}
	if line+1 < len(l.starts) {
		span.End = l.starts[line+1]
	}
	for span.End > span.Start && (l.text[span.End-1] == '\n' || l.text[span.End-1] == '\r') {
		span.End--
	}
	return span
}

// Position returns the position of a byte offset.
func (l *Lines) Position(offset int, unit Unit) Position {
	position := Position{Line: l.Line(offset)}
	span := l.Span(position.Line)
	offset = min(max(offset, span.Start), span.End)
	if offset-span.Start <= checkpointBytes {
		position.Column = unit.widthOf(l.text[span.Start:offset])
	} else {
		position.Column = l.widthBefore(offset, unit) - l.widthBefore(span.Start, unit)
	}
	return position
}

// Offset returns the byte offset of a position. A column inside a character means that character's start.
func (l *Lines) Offset(position Position, unit Unit) int {
	span := l.Span(position.Line)
	offset, left := span.Start, position.Column
	for offset < span.End {
		r, size := utf8.DecodeRuneInString(l.text[offset:])
		if left -= unit.width(r); left < 0 {
			break
		}
		offset += size
	}
	return offset
}
