package spec

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	sh "mvdan.cc/sh/v3/syntax"
)

var (
	// commandLine matches a line, and those that a backslash joins to it.
	commandLine = regexp.MustCompile(`^(?:\\\r?\n|[^\r\n])*`)
	// These match a backslash with the character that it escapes.
	bareEscape   = regexp.MustCompile(`\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([\"\\\\$`])")
)

// splitCommand splits the command at the start of text into words as a shell does, but expands nothing.
// A pipe, a redirection or a comment ends the words; length reaches to the end of the command's last line.
func splitCommand(text string) (words []string, length int, ok bool) {
	line := commandLine.FindString(text)
	file, err := sh.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, 0, false
	}
	for node := range sh.Preorder(file) {
		if call, isCall := node.(*sh.CallExpr); isCall {
			for _, word := range call.Args {
				words = append(words, unquote(line, word.Parts, bareEscape))
			}
			break
		}
	}
	return words, len(line), true
}

// unquote returns the value of a word of line. Variables and substitutions stay as they are written.
func unquote(line string, parts []sh.WordPart, escape *regexp.Regexp) (value string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *sh.Lit:
			value += escape.ReplaceAllString(part.Value, "$1")
		case *sh.DblQuoted:
			value += unquote(line, part.Parts, quotedEscape)
		case *sh.SglQuoted:
			text, _ := expand.Literal(nil, &sh.Word{Parts: []sh.WordPart{part}}) // Single quotes hold nothing that can fail.
			value += text
		default:
			value += line[part.Pos().Offset():part.End().Offset()]
		}
	}
	return value
}
