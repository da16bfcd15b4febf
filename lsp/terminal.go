package lsp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// terminalClients ask for Markdown, but draw no tables: they show a table's source, escapes and all.
// No capability tells them from other clients.
var terminalClients = []string{"Neovim", "helix"}

var (
	markdownTable = regexp.MustCompile(`(?m)^\|.*\|\n\|[-:| ]+\|$(?:\n\|.*\|$)*`)
	markdownCell  = regexp.MustCompile(`((?:\\.|[^\\|])*)\|`)
	// inlineMarkup matches an escape, a code span, bold text or a link, and captures what it shows.
	inlineMarkup = regexp.MustCompile(`\\([[:punct:]])|` + "`([^`]*)`" + `|\*\*|\[((?:\\.|[^\\\]])*)\]\([^ ]*\)`)
	// snakeCase matches a word whose escapes change nothing: inside a word, an underscore is never emphasis.
	snakeCase = regexp.MustCompile(`[[:alnum:]]+(?:\\_[[:alnum:]]+)+`)
)

// forTerminal returns Markdown that reads well as source: its tables are aligned, in code blocks.
func forTerminal(markdown string) string {
	var out strings.Builder
	done := 0
	for _, at := range markdownTable.FindAllStringIndex(markdown, -1) {
		out.WriteString(withBareUnderscores(markdown[done:at[0]]))
		table, fence := alignTable(markdown[at[0]:at[1]]), "```"
		for strings.Contains(table, fence) {
			fence += "`"
		}
		out.WriteString(fence + "text\n" + table + fence)
		done = at[1]
	}
	return out.String() + withBareUnderscores(markdown[done:])
}

func withBareUnderscores(markdown string) string {
	return snakeCase.ReplaceAllStringFunc(markdown, shownText)
}

func alignTable(table string) string {
	var rows [][]string
	for line := range strings.SplitSeq(table, "\n") {
		var cells []string
		for _, cell := range markdownCell.FindAllStringSubmatch(line[1:], -1) {
			cells = append(cells, shownText(strings.Trim(cell[1], " ")))
		}
		rows = append(rows, cells)
	}
	rules := rows[1]
	rows = slices.Delete(rows, 1, 2)
	lines := make([]string, len(rows))
	for column, rule := range rules {
		cells, width := make([]string, len(rows)), 0
		for i, row := range rows {
			if column < len(row) {
				cells[i], width = row[column], max(width, ansi.StringWidth(row[column]))
			}
		}
		for i, cell := range cells {
			if space := strings.Repeat(" ", width-ansi.StringWidth(cell)); strings.HasSuffix(rule, ":") {
				lines[i] += space + cell + "  "
			} else {
				lines[i] += cell + space + "  "
			}
		}
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// shownText returns what a line of Markdown shows.
func shownText(markdown string) string {
	return inlineMarkup.ReplaceAllStringFunc(markdown, func(markup string) string {
		parts := inlineMarkup.FindStringSubmatch(markup)
		return parts[1] + parts[2] + shownText(parts[3])
	})
}
