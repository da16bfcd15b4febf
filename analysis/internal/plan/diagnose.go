package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/diagnostics"
)

// maxFixed is the most diagnostics that get fixes, as each may compare a name with all the others.
const maxFixed = 100

func isError(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error }

// diagnose returns the findings of the reader and the resolver, as diagnostics of the document itself.
func (e *evaluation) diagnose() []diagnostics.Diagnostic {
	findings := slices.Clone(e.findings)
	for _, problem := range e.plan.Problems {
		at, span := locate(problem.At)
		if edited := e.fitPlace(problem); !edited.absent() {
			at, span = edited, edited.span()
		}
		d := problem.Code.At(span, "%s", problem.Message)
		d.Hint = problem.Hint
		findings = append(findings, finding{d, at, problem})
	}
	var all []diagnostics.Diagnostic
	lines := map[*file]*diagnostics.Lines{}
	for i, group := range groupCopies(findings) {
		first := group[0]
		d := first.Diagnostic
		if first.problem != nil {
			for _, note := range first.problem.Related {
				at, span := locate(note.At)
				d = d.WithRelated(diagnostics.Related{Path: at.file.path, Span: span, Message: note.Message})
			}
			if i < maxFixed && first.at.file == e.root {
				d = e.withFixes(d, group)
			}
		}
		d.Message += describeCopies(group)
		if f := first.at.file; f != e.root {
			if lines[f] == nil {
				lines[f] = diagnostics.NewLines(f.tree.Text)
			}
			d = e.atInclude(d, f, lines[f])
		}
		d.Related = slices.Clone(d.Related)
		for i := range d.Related {
			if d.Related[i].Path == e.root.path {
				d.Related[i].Path = ""
			}
		}
		all = append(all, d)
	}
	return document.Distinct(all)
}

// groupCopies gathers the findings that are one mistake, seen in several copies of a block.
func groupCopies(findings []finding) (groups [][]finding) {
	type mistake struct {
		file *file
		span diagnostics.Span
		code string
		nth  int // Among those of its copy that are alike in the other fields.
	}
	type sighting struct {
		mistake
		copy *scope
	}
	numbers, counts := map[mistake]int{}, map[sighting]int{}
	for _, f := range findings {
		m := mistake{file: f.at.file, span: f.Span, code: f.Code}
		seen := sighting{m, f.at.scope}
		m.nth = counts[seen]
		counts[seen]++
		if number, ok := numbers[m]; ok && f.at.scope != nil && f.at.scope.repeat != nil {
			groups[number] = append(groups[number], f)
		} else {
			numbers[m], groups = len(groups), append(groups, []finding{f})
		}
	}
	return groups
}

// describeCopies says which copies of a block a group of findings is in, or returns "" if the block is not repeated.
func describeCopies(group []finding) string {
	scopes := make([]*scope, len(group))
	for i, f := range group {
		scopes[i] = f.at.scope
	}
	all := describeIndices(scopes)
	switch {
	case all == "":
		return ""
	case slices.ContainsFunc(group, func(f finding) bool { return f.Message != group[0].Message }):
		return fmt.Sprintf(" (%s; shown for %d)", all, scopes[0].index)
	}
	return " (" + all + ")"
}

// describeIndices writes "i = 0..3, 7" for copies of one block, and "" for one that is not repeated.
func describeIndices(scopes []*scope) string {
	if scopes[0] == nil || scopes[0].repeat == nil {
		return ""
	}
	indices := make([]uint64, len(scopes))
	for i, s := range scopes {
		indices[i] = s.index
	}
	slices.Sort(indices)
	indices = slices.Compact(indices)
	const mostRuns = 16
	var runs []string
	for start, end := 0, 0; start < len(indices); start = end + 1 {
		if len(runs) == mostRuns {
			runs = append(runs, fmt.Sprintf("and %d more", len(indices)-start))
			break
		}
		for end = start; end+1 < len(indices) && indices[end+1] == indices[end]+1; {
			end++
		}
		if runs = append(runs, fmt.Sprint(indices[start])); end > start {
			runs[len(runs)-1] += fmt.Sprint("..", indices[end])
		}
	}
	return scopes[0].repeat.Text + " = " + strings.Join(runs, ", ")
}

// atInclude moves a diagnostic of an included file to the line that includes it. Its fixes are offered in that file itself.
func (e *evaluation) atInclude(d diagnostics.Diagnostic, f *file, lines *diagnostics.Lines) diagnostics.Diagnostic {
	included := e.includes[slices.IndexFunc(e.includes, func(i *include) bool { return i.file == f })]
	related := []diagnostics.Related{{Path: f.path, Span: d.Span, Message: d.Message}}
	for _, place := range d.Related {
		place.Path = cmp.Or(place.Path, f.path)
		related = append(related, place)
	}
	d.Message = fmt.Sprintf("%s:%d: %s", included.written, lines.Line(d.Span.Start)+1, d.Message)
	d.Span, d.Related, d.Fixes = included.via.span(), related, nil
	return d
}
