package verbs

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// linkFrame returns a source.Verb's Link for the first of these columns that ends in a frame.
func linkFrame(columns ...string) func(*result.Table, int) (result.SourceLine, bool) {
	return func(table *result.Table, row int) (result.SourceLine, bool) {
		for _, column := range columns {
			for _, name := range slices.Backward(strings.Split(text(table.Cell(row, column)), trace.PathSeparator)) {
				if at, ok := trace.ParseFrame(name); ok {
					return at, true
				}
			}
		}
		return result.SourceLine{}, false
	}
}
