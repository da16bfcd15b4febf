package result

import (
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// This file shows each of an answer's budgets with its verdict.

// finding says what was measured: "+7.4% (152 ms → 163 ms)". For a budget that could not be judged, it says why.
func (b Budget) finding() string {
	finding := b.Figure()
	if b.Baseline != "" && b.Trace != "" {
		finding += " (" + b.Baseline + " → " + b.Trace + ")"
	}
	switch b.Outcome {
	case BudgetInconclusive:
		finding = human.Join(finding, "inconclusive")
	case BudgetUnproven:
		finding = human.Join(finding, "not proven")
	}
	return human.Plain(finding)
}

func (w *textWriter) budgets(budgets []Budget) {
	for _, b := range budgets {
		style := worse
		if b.Outcome == BudgetMet {
			style = better
		}
		w.line(w.paint(style, b.Outcome.Mark())+" "+human.Plain(b.Item), w.paint(faint, b.finding()))
	}
}

func markdownBudgets(budgets []Budget) string {
	lines := make([]string, len(budgets))
	for i, b := range budgets {
		lines[i] = "- " + b.Outcome.Mark() + " " + human.Code(b.Item) + " " + human.Markdown(b.finding())
	}
	return strings.Join(lines, "\n")
}

func htmlBudgets(budgets []Budget) (shown []report.Budget) {
	for _, b := range budgets {
		shown = append(shown, report.Budget{Met: b.Outcome == BudgetMet, Mark: b.Outcome.Mark(), Item: human.Plain(b.Item), Finding: b.finding()})
	}
	return shown
}
