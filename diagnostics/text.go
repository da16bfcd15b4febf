package diagnostics

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

var severityStyles = map[Severity]ansi.Style{
	Error:   ansi.Style{}.Bold().ForegroundColor(ansi.Red),
	Warning: ansi.Style{}.Bold().ForegroundColor(ansi.Yellow),
	Info:    ansi.Style{}.Bold().ForegroundColor(ansi.Blue),
	Hint:    ansi.Style{}.Bold().ForegroundColor(ansi.Cyan),
}

// WriteText writes each diagnostic as "path:line:column: severity: message [code]",
// followed by its source line with carets under the span, its hint, its related places and its fixes.
func WriteText(w io.Writer, files []File, color bool) error {
	paint := func(style ansi.Style, text string) string {
		if !color {
			return text
		}
		return style.Styled(text)
	}
	faint := ansi.Style{}.Faint()
	out := bufio.NewWriter(w)
	for i, found := range findings(files) {
		if i > 0 {
			fmt.Fprintln(out)
		}
		style := severityStyles[found.Severity]
		fmt.Fprintf(out, "%s: %s: %s %s\n", paint(ansi.Style{}.Bold(), found.place.start()),
			paint(style, string(found.Severity)), Printable(found.Message), paint(faint, "["+found.Code+"]"))

		number := strconv.Itoa(found.place.Line)
		margin := strings.Repeat(" ", len(number)+1)
		if before, marked, after := found.excerpt(); before+marked+after != "" {
			carets := strings.Repeat("^", max(ansi.StringWidth(marked), 1))
			fmt.Fprintf(out, " %s %s\n", paint(faint, number+" |"), before+marked+after)
			fmt.Fprintf(out, "%s %s %*s%s\n", margin, paint(faint, "|"), ansi.StringWidth(before), "", paint(style, carets))
		}
		note := func(label, text string) {
			fmt.Fprintf(out, "%s %s %s\n", margin, paint(faint, "= "+label+":"), Printable(text))
		}
		if found.Hint != "" {
			note("hint", found.Hint)
		}
		for _, related := range found.related {
			note("see", related.start()+": "+related.message)
		}
		for _, fix := range found.Fixes {
			note("fix", fix.Title)
		}
	}
	return out.Flush()
}

func (p Place) start() string { return fmt.Sprintf("%s:%d:%d", Printable(p.Path), p.Line, p.Column) }

// excerpt splits the span's first line around the span. Each part is bounded, since a line of JSON can be a whole file.
func (f finding) excerpt() (before, marked, after string) {
	const context = 72 // Bytes.
	text, line := f.lines.text, f.lines.Span(f.place.Line-1)
	start := min(max(f.Span.Start, line.Start), line.End)
	end := min(max(f.Span.End, start), line.End, start+context)
	from, to := max(line.Start, start-context), min(line.End, end+context)
	for _, offset := range []*int{&from, &start, &end, &to} {
		for *offset < line.End && !utf8.RuneStart(text[*offset]) {
			*offset++
		}
	}
	show := func(s string) string { return Printable(strings.ReplaceAll(s, "\t", "    ")) }
	before, marked, after = show(text[from:start]), show(text[start:end]), show(text[end:to])
	if from > line.Start {
		before = "…" + before
	}
	if to < line.End {
		after += "…"
	}
	return before, marked, after
}
