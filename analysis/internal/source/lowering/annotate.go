package lowering

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// Annotate implements [source.Annotator]. A line that calls one of the user's modules gets all that the module became.
func (t *trace) Annotate(_ context.Context, baseName string, baseline source.Trace) (notes []document.SourceNote, _ error) {
	before, compared := baseline.(*trace)
	earlier := map[string][]*record{}
	if compared {
		for at, records := range before.byLine(baseName) {
			earlier[before.identify(at)] = records
		}
	}
	lines := t.byLine(baseName)
	for _, at := range slices.SortedFunc(maps.Keys(lines), func(a, b result.SourceLine) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Code, b.Code))
	}) {
		markdown := describeLine(lines[at])
		if was := earlier[t.identify(at)]; len(was) > 0 {
			markdown += fmt.Sprintf("\nIn the baseline it became %s: %s.\n", human.Plural(len(was), "operator"), human.Markdown(list(operators(was), wholeList)))
		}
		notes = append(notes, document.SourceNote{At: at, Label: human.Plain(list(operators(lines[at]), human.HintWidth)), Markdown: markdown})
	}
	return notes, nil
}

// identify names a line in any export in which it has the same place and code.
func (t *trace) identify(at result.SourceLine) string {
	return fmt.Sprintf("%s:%d:%s", t.names[at.File], at.Line, at.Code)
}

// byLine returns the records under each of the user's lines in files of a base name.
func (t *trace) byLine(baseName string) map[result.SourceLine][]*record {
	lines := map[result.SourceLine][]*record{}
	for _, r := range t.records {
		for _, f := range r.stack {
			if f.Role != userRole || path.Base(slashed(f.File)) != baseName {
				continue
			}
			// A module that calls itself has one line several times in a stack.
			if under := lines[f.sourceLine()]; len(under) == 0 || under[len(under)-1] != r {
				lines[f.sourceLine()] = append(under, r)
			}
		}
	}
	return lines
}

// describeLine returns a table of the operators that a line became.
func describeLine(records []*record) string {
	const cellWidth = 80
	var out strings.Builder
	fmt.Fprintf(&out, "Lowered to **%s**\n\n| Operator | Count | From | Modules | Passes |\n|---|--:|---|---|---|\n", human.Plural(len(records), "TOSA operator"))
	for _, op := range operators(records) {
		of := slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return cmp.Or(r.tosaOp(), none) != op.value })
		cell := func(value func(*record) string) string {
			return human.Markdown(list(byCount(tallyBy(of, value)), cellWidth))
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", human.Markdown(op.value), human.Count(op.count),
			cell((*record).atenOp), cell((*record).modulePath), cell(func(r *record) string { return strings.Join(r.stack.passes(), " > ") }))
	}
	return out.String()
}
