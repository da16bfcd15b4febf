package result

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"veloq-lsp/analysis/internal/human"
)

var (
	bold  = ansi.Style{}.Bold()
	faint = ansi.Style{}.Faint()
	worse = ansi.Style{}.ForegroundColor(ansi.Red)
	// better is the colour of a decrease: every compared figure is a cost.
	better     = ansi.Style{}.ForegroundColor(ansi.Green)
	partColors = []ansi.BasicColor{ansi.Cyan, ansi.Yellow, ansi.Magenta, ansi.BrightBlack, ansi.Blue, ansi.Green}
)

// WriteText writes the answers for a terminal: each one's name and headline, and then its table or its error.
func WriteText(w io.Writer, answers []Answer, layout Layout) error {
	out := textWriter{Layout: layout}
	for i, a := range answers {
		if i > 0 {
			out.line("")
		}
		out.answer(a)
	}
	_, err := io.WriteString(w, out.text.String())
	return err
}

type textWriter struct {
	Layout
	text strings.Builder
}

func (w *textWriter) line(parts ...string) {
	w.text.WriteString(strings.TrimRight(strings.Join(parts, strings.Repeat(" ", columnGap)), " ") + "\n")
}

func (w *textWriter) paint(style ansi.Style, text string) string {
	if !w.Color || text == "" || style == nil {
		return text
	}
	return style.Styled(text)
}

func (w *textWriter) note(style ansi.Style, text string) {
	if text != "" {
		w.line(w.paint(style, ansi.Wrap(text, w.width(), "")))
	}
}

func (w *textWriter) answer(a Answer) {
	if wide := a.wideHeadline(); ansi.StringWidth(a.Name+wide)+columnGap <= w.width() {
		a.Headline = wide
	}
	switch {
	case a.Name != "":
		w.line(w.paint(bold, human.Plain(a.Name)), human.Plain(a.Headline))
	case a.Headline != "":
		w.line(w.paint(bold, human.Plain(a.Headline)))
	}
	if records, footer := a.records(w.Layout); records != nil {
		w.records(records)
		w.note(faint, footer)
	} else if a.Table != nil {
		w.sparklines(a)
		if a.listsRows() {
			g := newGrid(a, w.Layout)
			w.grid(a.Table, g)
			w.note(faint, g.footer(a.Table))
		} else {
			w.note(faint, a.timelineFooter(w.Rows))
		}
	}
	w.note(faint, a.scopeLine())
	w.budgets(a.Budgets)
	for _, remark := range a.Remarks {
		w.remark(human.Plain(remark))
	}
	if a.Error != nil {
		w.note(worse, "✗ "+human.Plain(a.Error.Message))
	}
}

// remark writes a remark faintly. One with a topic is what the reader came for, and stands out as a paragraph.
func (w *textWriter) remark(text string) {
	const readableWidth = 120
	topic, rest, ok := cutTopic(text)
	if !ok {
		w.note(faint, text)
		return
	}
	w.line("")
	w.line(w.paint(bold, topic))
	for line := range strings.SplitSeq(ansi.Wrap(rest, min(w.width(), readableWidth)-columnGap, ""), "\n") {
		w.line("", line)
	}
}

// cutTopic splits a remark that begins with one word and a colon.
func cutTopic(remark string) (topic, rest string, ok bool) {
	topic, rest, ok = strings.Cut(remark, ": ")
	return topic, rest, ok && !strings.Contains(topic, " ")
}

func (w *textWriter) sparklines(a Answer) {
	const labels = 32 // The room for a title and a peak.
	lines := a.sparklines(w.width()-labels, w.Rows)
	width := 0
	for _, line := range lines {
		width = max(width, ansi.StringWidth(line.title))
	}
	for i, line := range lines {
		w.line(pad(line.title, width, false), w.paint(partStyle(i), line.line), w.paint(faint, line.remark))
	}
}

func (w *textWriter) grid(t *Table, g grid) {
	if len(g.rows) == 0 {
		return
	}
	parts := make([]string, len(g.columns))
	for j, column := range g.columns {
		parts[j] = pad(w.paint(faint, column.Title), column.width, !column.isText())
	}
	w.line(parts...)
	for i := range g.rows {
		for j, column := range g.columns {
			parts[j] = pad(w.cell(column, i), column.width, column.bars == nil && !column.isText())
		}
		w.line(parts...)
	}
	if t.Chart.isStacked() {
		var legend []string
		for i, part := range t.Chart.parts() {
			legend = append(legend, w.paint(partStyle(i), shade(i))+" "+w.paint(faint, title(part)))
		}
		w.note(nil, strings.Join(legend, "  "))
	}
}

func (w *textWriter) cell(column gridColumn, i int) string {
	if column.bars != nil {
		var text strings.Builder
		for part, run := range column.bars[i].runs {
			style := partStyle(part)
			if change := column.bars[i].change; change > 0 {
				style = worse
			} else if change < 0 {
				style = better
			}
			text.WriteString(w.paint(style, run))
		}
		return text.String()
	}
	switch cell := column.cells[i]; {
	case isChange(column.Name) && strings.HasPrefix(cell, "+"):
		return w.paint(worse, cell)
	case isChange(column.Name) && strings.HasPrefix(cell, "-"):
		return w.paint(better, cell)
	default:
		return cell
	}
}

func (w *textWriter) records(records [][]field) {
	const valueLines = 8 // Enough for most kernels' whole signatures.
	for i, fields := range records {
		if i > 0 {
			w.line("")
		}
		width := 0
		for _, f := range fields {
			width = min(max(width, 2*f.depth+ansi.StringWidth(f.name)), w.width()/3)
		}
		for _, f := range fields {
			name := ansi.Truncate(fmt.Sprintf("%*s%s", 2*f.depth, "", f.name), width, "…")
			room, lines := max(w.width()-width-columnGap, narrowedText), valueLines
			if f.digest {
				lines = 1
			}
			for line := range strings.SplitSeq(ansi.Hardwrap(ansi.Truncate(f.value, lines*room, "…"), room, true), "\n") {
				w.line(pad(w.paint(faint, name), width, false), line)
				name = ""
			}
		}
	}
}

func partStyle(part int) ansi.Style {
	return ansi.Style{}.ForegroundColor(partColors[part%len(partColors)])
}

func pad(text string, width int, right bool) string {
	space := strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
	if right {
		return space + text
	}
	return text + space
}
