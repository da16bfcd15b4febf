package spec

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/result"
)

// hoverLayout is what fits a hover without scrolling.
var hoverLayout = result.Layout{Width: 100, Rows: 15}

// hint returns a hint at the end of the line that holds offset.
func (s *spec) hint(offset int, label, tooltip string) result.Hint {
	return result.Hint{Offset: s.lineEnd(offset), Label: human.Cut(human.Plain(label), human.HintWidth), Tooltip: tooltip}
}

// queryHints returns the answer for the query's own line, and a verdict for each item of its expect.
func (s *spec) queryHints(q *queryDecl, a answer) []result.Hint {
	if !hasResult(a.Answer) {
		return nil // Its diagnostic says why.
	}
	hints := []result.Hint{s.hint(q.Key.Span.End, a.Answer.Headline, a.tooltip)}
	expect, given := a.reading.keys[keyExpect]
	if !given || !q.Span().Contains(expect.Key.Span.Start) {
		return hints
	}
	for _, verdict := range a.Answer.Budgets {
		node, _ := findItem(expect.Value, verdict.Item)
		if node == nil || !q.Span().Contains(node.Span.Start) {
			continue
		}
		tooltip := fmt.Sprintf("Met: %s, measured %s", human.Code(verdict.Item), human.Markdown(verdict.Figure()))
		switch verdict.Outcome {
		case result.BudgetMissed:
			tooltip = "Missed: " + human.Markdown(verdict.Reason)
		case result.BudgetInconclusive, result.BudgetUnproven:
			tooltip = "Not proven: " + human.Markdown(verdict.Reason)
		}
		for _, row := range verdict.Rows {
			tooltip += "\n- " + human.Code(row.Name) + " " + human.Markdown(row.Figure)
		}
		label := verdict.Outcome.Mark() + " " + cmp.Or(verdict.Figure(), "no rows")
		hints = append(hints, s.hint(s.tree.Part(node, verdict.Item).End, label, tooltip))
	}
	return hints
}

// describeAnswer returns the whole of an answer as Markdown.
func describeAnswer(a result.Answer) string {
	var blocks []string
	if a.Headline != "" {
		blocks = append(blocks, "**"+human.Markdown(a.Headline)+"**")
	}
	if table := a.Markdown(hoverLayout); table != "" {
		blocks = append(blocks, table)
	}
	if a.Error != nil {
		blocks = append(blocks, "✗ "+human.Markdown(a.Error.Message))
	}
	for _, warning := range a.Warnings {
		blocks = append(blocks, "⚠ "+human.Markdown(warning.Message))
	}
	return strings.Join(blocks, "\n\n")
}

// describeTrace returns what a trace holds, and its first files, as Markdown.
func describeTrace(trace query.Trace) string {
	const shown = 8
	files := trace.Files()
	text := fmt.Sprintf("**%s**\n\nA %s trace of %s:\n", human.Markdown(trace.Headline()), trace.Source().Name(), human.Plural(len(files), "file"))
	for _, file := range files[:min(len(files), shown)] {
		text += "\n- " + human.Code(filepath.Base(file))
	}
	if len(files) > shown {
		text += fmt.Sprintf("\n- and %s more", human.Count(len(files)-shown))
	}
	for _, warning := range trace.Warnings() {
		text += "\n\n⚠ " + human.Markdown(warning.Message)
	}
	return text
}
