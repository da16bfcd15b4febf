package lsp

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// terminalClients ask for Markdown, but draw no tables: they show a table's source, escapes and all.
// No capability tells them from other clients.
var terminalClients = []string{"Neovim", "helix"}

var markdownParser = goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()

// forTerminal returns Markdown that reads well as source: its tables are aligned, in code blocks.
func forTerminal(markdown string) string {
	source := []byte(markdown)
	var out strings.Builder
	done := 0
	for block := markdownParser.Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		table, ok := block.(*tables.Table)
		if !ok {
			continue
		}
		start := strings.LastIndexByte(markdown[:table.FirstChild().Pos()], '\n') + 1
		out.WriteString(withBareUnderscores(markdown[done:start]))
		aligned, fence := alignTable(table, source), "```"
		for strings.Contains(aligned, fence) {
			fence += "`"
		}
		out.WriteString(fence + "text\n" + aligned + fence)
		lines := 1 + table.ChildCount() // The rule below the header is no child.
		done = start + len(strings.Join(strings.SplitN(markdown[start:]+strings.Repeat("\n", lines), "\n", lines+1)[:lines], "\n"))
	}
	return out.String() + withBareUnderscores(markdown[done:])
}

// snakeCase matches a word whose escapes change nothing: inside a word, an underscore is never emphasis.
var snakeCase = regexp.MustCompile(`[[:alnum:]]+(?:\\_[[:alnum:]]+)+`)

func withBareUnderscores(markdown string) string {
	return snakeCase.ReplaceAllStringFunc(markdown, strings.NewReplacer(`\`, "").Replace)
}

func alignTable(table *tables.Table, source []byte) string {
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			shown := shownText(cell, source)
			widths[len(cells)] = max(widths[len(cells)], ansi.StringWidth(shown))
			cells = append(cells, shown)
		}
		rows = append(rows, cells)
	}
	var out strings.Builder
	for _, cells := range rows {
		for column, cell := range cells {
			padding := strings.Repeat(" ", widths[column]-ansi.StringWidth(cell))
			if table.Alignments[column] == tables.AlignRight {
				cells[column] = padding + cell
			} else {
				cells[column] = cell + padding
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return out.String()
}

// shownText returns the text that a node of Markdown shows, without its markup.
func shownText(node ast.Node, source []byte) (shown string) {
	if leaf, ok := node.(*ast.Text); ok && leaf.IsRaw() {
		return string(leaf.Value(source))
	} else if ok {
		return string(util.UnescapePunctuations(leaf.Value(source)))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		shown += shownText(child, source)
	}
	return shown
}
