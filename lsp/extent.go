package lsp

import (
	"strings"

	"go.lsp.dev/protocol"
)

// A lineRange is some whole lines, both ends included.
type lineRange struct {
	First uint32 `json:"first"`
	Last  uint32 `json:"last"`
}

// linesOf returns the lines that belong to an answer: those of its range, the comments right above them,
// and what is indented below. A result panel shows the answer while the cursor is on one of them.
func linesOf(lines []string, at protocol.Range) lineRange {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	first, last := min(int(at.Start.Line), len(lines)-1), min(int(at.End.Line), len(lines)-1)
	own := indent(lines[first])
	for next := last + 1; next < len(lines); next++ {
		if strings.TrimSpace(lines[next]) == "" {
			continue
		}
		if indent(lines[next]) <= own {
			break
		}
		last = next
	}
	// A comment that is indented further is a key of the entry above, which its author has turned off.
	for first > 0 && strings.HasPrefix(strings.TrimSpace(lines[first-1]), "#") && indent(lines[first-1]) <= own {
		first--
	}
	return lineRange{uint32(first), uint32(last)}
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func splitLines(text string) []string { return strings.Split(lineBreaks.Replace(text), "\n") }
