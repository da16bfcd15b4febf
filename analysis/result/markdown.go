package result

import (
	"fmt"
	"io"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// WriteMarkdown writes the answers as a report: for each a heading, its headline, its table and its error.
func WriteMarkdown(w io.Writer, answers []Answer, layout Layout) error {
	var blocks []string
	for _, a := range answers {
		if a.Name != "" {
			blocks = append(blocks, "## "+human.Markdown(a.Name))
		}
		blocks = append(blocks, human.Markdown(a.wideHeadline()), a.Markdown(layout))
		if a.Error != nil {
			blocks = append(blocks, "**✗** "+human.Markdown(a.Error.Message))
		}
	}
	_, err := fmt.Fprintln(w, paragraphs(blocks...))
	return err
}

// Markdown returns the answer's table, with its bars or sparklines, its scope and its budgets, as a hover shows it.
// It is empty for an answer without a table or data.
func (a Answer) Markdown(layout Layout) string {
	table := a.markdownTable(layout)
	if table == "" {
		return ""
	}
	return paragraphs(table, human.Markdown(a.scopeLine()), markdownBudgets(a.Budgets))
}

func (a Answer) markdownTable(layout Layout) string {
	var blocks []string
	if records, footer := a.records(layout); records != nil {
		for _, fields := range records {
			blocks = append(blocks, markdownRecord(fields, layout))
		}
		return paragraphs(append(blocks, human.Markdown(footer), a.markdownRemarks())...)
	}
	if a.Table == nil {
		return ""
	}
	for _, line := range a.sparklines(layout.width()/2, layout.Rows) {
		blocks = append(blocks, fmt.Sprintf("`%s` %s, %s", line.line, human.Markdown(line.title), line.remark))
	}
	if !a.listsRows() {
		return paragraphs(append(blocks, human.Markdown(a.timelineFooter(layout.Rows)), a.markdownRemarks())...)
	}
	g := newGrid(a, layout)
	var legend []string
	for i, part := range a.Table.Chart.parts() {
		legend = append(legend, "`"+shade(i)+"` "+human.Markdown(title(part)))
	}
	if len(g.rows) > 0 {
		blocks = append(blocks, markdownGrid(g), strings.Join(legend, " "))
	}
	return paragraphs(append(blocks, human.Markdown(g.footer(a.Table)), a.markdownRemarks())...)
}

func (a Answer) markdownRemarks() string {
	blocks := make([]string, len(a.Remarks))
	for i, remark := range a.Remarks {
		blocks[i] = human.Markdown(remark)
		if topic, rest, ok := cutTopic(remark); ok {
			blocks[i] = "**" + human.Markdown(topic) + ":** " + human.Markdown(rest)
		}
	}
	return paragraphs(blocks...)
}

func markdownGrid(g grid) string {
	lines := make([]string, 2+len(g.rows))
	for _, column := range g.columns {
		lines[0] += "| " + human.Markdown(column.Title) + " "
		if column.bars == nil && !column.isText() {
			lines[1] += "|--:"
		} else {
			lines[1] += "|:--"
		}
		for i := range g.rows {
			lines[2+i] += "| " + markdownCell(column, i) + " "
		}
	}
	return strings.Join(lines, "|\n") + "|"
}

// noBreakSpace keeps a number with its unit, and an indent from being dropped.
const noBreakSpace = "\u00a0"

func markdownCell(column gridColumn, i int) string {
	switch {
	case column.bars != nil:
		if bar := strings.Join(column.bars[i].runs, ""); bar != "" {
			return "`" + bar + "`"
		}
		return ""
	case column.isText():
		name := strings.TrimLeft(column.cells[i], " ")
		return strings.Repeat(noBreakSpace, 2*(len(column.cells[i])-len(name))) + human.Markdown(name)
	}
	// A sign is no markup inside a cell.
	number := strings.TrimLeft(column.cells[i], "+-")
	return strings.TrimSuffix(column.cells[i], number) + human.Markdown(number)
}

func markdownRecord(fields []field, layout Layout) string {
	lines := []string{"| field | value |", "|:--|:--|"}
	for _, f := range fields {
		lines = append(lines, fmt.Sprintf("| %s%s | %s |", strings.Repeat(noBreakSpace, 2*f.depth),
			human.Markdown(f.name), human.Markdown(human.Name(f.value, layout.width()*2/3))))
	}
	return strings.Join(lines, "\n")
}

func paragraphs(blocks ...string) string {
	var kept []string
	for _, block := range blocks {
		if block != "" {
			kept = append(kept, block)
		}
	}
	return strings.Join(kept, "\n\n")
}
