package result

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
	"veloq-lsp/diagnostics"
)

// reportNotes returns the errors and warnings about no one answer, such as a damaged trace's, and those of each answer.
// A report is read without its document, so a note quotes the text that it is about.
func reportNotes(file diagnostics.File, answers []Answer) (general []report.Note, own [][]report.Note) {
	own = make([][]report.Note, len(answers))
	lines := diagnostics.NewLines(file.Text)
	for _, d := range file.Diagnostics {
		if d.Severity != diagnostics.Error && d.Severity != diagnostics.Warning {
			continue
		}
		note := Note{Code: d.Code, Message: d.Message, Hint: d.Hint}.reported(d.Severity == diagnostics.Error)
		if 0 <= d.Span.Start && d.Span.Start <= d.Span.End && d.Span.End <= len(file.Text) {
			quote, _, _ := strings.Cut(file.Text[d.Span.Start:d.Span.End], "\n")
			note.Line, note.Quote = lines.Line(d.Span.Start)+1, human.Cut(human.Plain(strings.TrimSpace(quote)), htmlNameWidth)
		}
		if i := slices.IndexFunc(answers, func(a Answer) bool { return a.Span.Start <= d.Span.Start && d.Span.Start < a.Span.End }); i >= 0 {
			own[i] = append(own[i], note)
		} else {
			general = append(general, note)
		}
	}
	for i, a := range answers {
		add := func(note report.Note) {
			if !slices.ContainsFunc(own[i], func(n report.Note) bool { return n.Code == note.Code }) {
				own[i] = append(own[i], note)
			}
		}
		if a.Error != nil {
			add(a.Error.reported(true))
		}
		for _, warning := range a.Warnings {
			add(warning.reported(false))
		}
	}
	return general, own
}

func (n Note) reported(isError bool) report.Note {
	return report.Note{Error: isError, Code: n.Code, Message: human.Plain(n.Message), Hint: human.Plain(n.Hint)}
}
