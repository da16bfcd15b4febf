package human

import (
	"regexp"
	"strings"

	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/shell"
)

// The functions of this file keep text from a trace or a user's file as text, wherever it is shown.

// Plain returns s as one line without control characters, for a terminal or an inlay hint.
func Plain(s string) string { return diagnostics.Printable(s) }

// markdownSyntax matches what could start markup, HTML, an entity, mathematics, an icon or an automatic link.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$@#!]|://|\\bwww\\.|^[-+=]|^\\d+[.)] ")

// Markdown returns s as Markdown that shows exactly s, on one line, in a paragraph or a table's cell.
func Markdown(s string) string {
	return markdownSyntax.ReplaceAllStringFunc(Plain(s), func(match string) string {
		at := max(strings.IndexAny(match, ".)"), 0)
		return match[:at] + `\` + match[at:]
	})
}

// Code returns s as a Markdown code span. In a table's cell use Markdown instead: a bar would end the cell.
func Code(s string) string {
	s = Plain(s)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if s == "" || strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Shell returns s as one word of a shell command.
func Shell(s string) string { return shell.Word(s) }
