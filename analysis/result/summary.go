package result

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
)

// A Check is what checking some documents found.
type Check struct {
	Documents []CheckedDocument
	Faults    []string // What kept the check from reading other documents.
	Failed    bool
}

// A CheckedDocument is one document's diagnostics and answers.
type CheckedDocument struct {
	diagnostics.File
	Answers []Answer
}

// maxSummaryItems bounds each list of a summary. GitHub refuses a comment of over 65,536 characters.
const maxSummaryItems = 50

// A placedBudget is a verdict, and the query that it is of.
type placedBudget struct {
	Budget
	query string
}

// WriteSummary writes a check as Markdown for a pull request or a job's summary: its verdict, a table of the budgets
// with those that are not met first, the reason for each of those, and the other errors and warnings.
func WriteSummary(w io.Writer, check Check) error {
	budgets, problems := check.budgets(), check.problems()
	blocks := []string{"## " + check.verdict(budgets, len(problems))}
	if len(budgets) > 0 {
		blocks = append(blocks, budgetTable(budgets))
	}
	for _, b := range budgets[:min(len(budgets), maxSummaryItems)] {
		if b.Outcome != BudgetMet {
			blocks = append(blocks, b.details())
		}
	}
	if len(problems) > 0 {
		blocks = append(blocks, "### Errors and warnings", strings.Join(problems[:min(len(problems), maxSummaryItems)], "\n"), andMore(len(problems)))
	}
	_, err := fmt.Fprintln(w, paragraphs(blocks...))
	return err
}

// budgets lists the verdicts, the worst first.
func (c Check) budgets() (all []placedBudget) {
	several := 0
	for _, document := range c.Documents {
		if slices.ContainsFunc(document.Answers, func(a Answer) bool { return len(a.Budgets) > 0 }) {
			several++
		}
	}
	for _, document := range c.Documents {
		for _, answer := range document.Answers {
			query := answer.Name
			if several > 1 {
				query = document.Path + ": " + query
			}
			for _, b := range answer.Budgets {
				all = append(all, placedBudget{b, query})
			}
		}
	}
	order := []BudgetOutcome{BudgetMissed, BudgetUnproven, BudgetInconclusive, BudgetMet}
	slices.SortStableFunc(all, func(a, b placedBudget) int {
		return cmp.Compare(slices.Index(order, a.Outcome), slices.Index(order, b.Outcome))
	})
	return all
}

// problems returns a list item for each fault, error and warning that is no budget's verdict, the errors first.
func (c Check) problems() (items []string) {
	for _, fault := range c.Faults {
		items = append(items, "- ✗ "+human.Markdown(fault))
	}
	var files []diagnostics.File
	for _, document := range c.Documents {
		files = append(files, document.File)
	}
	records := diagnostics.Records(files)
	for _, level := range []struct {
		severity diagnostics.Severity
		mark     string
	}{{diagnostics.Error, "✗"}, {diagnostics.Warning, "⚠"}} {
		for _, r := range records {
			if r.Severity == level.severity && !IsBudgetCode(r.Code) {
				place := fmt.Sprint(r.Path, ":", r.Line)
				items = append(items, fmt.Sprintf("- %s %s %s (%s)", level.mark, human.Code(place), human.Markdown(r.Message), human.Code(r.Code)))
			}
		}
	}
	return items
}

func (c Check) verdict(budgets []placedBudget, problems int) string {
	counts := map[BudgetOutcome]int{}
	for _, b := range budgets {
		counts[b.Outcome]++
	}
	var parts []string
	for _, outcome := range []BudgetOutcome{BudgetMissed, BudgetUnproven, BudgetInconclusive, BudgetMet} {
		switch n := counts[outcome]; {
		case n > 0 && parts == nil:
			parts = append(parts, human.Plural(n, "budget")+" "+string(outcome))
		case n > 0:
			parts = append(parts, human.Count(n)+" "+string(outcome))
		}
	}
	if len(budgets) == 0 {
		parts = append(parts, "no budget was judged")
	}
	if problems > 0 {
		parts = append(parts, human.Plural(problems, "other problem"))
	}
	lead := "✓ The check passed: "
	switch {
	case c.Failed:
		lead = "✗ The check failed: "
	case counts[BudgetInconclusive] > 0:
		lead = "? The check passed: "
	}
	return lead + strings.Join(parts, ", ")
}

func budgetTable(budgets []placedBudget) string {
	lines := []string{"| | Query | Budget | Measured | Trace | Baseline |", "|:-:|:--|:--|--:|--:|--:|"}
	for _, b := range budgets[:min(len(budgets), maxSummaryItems)] {
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s | %s |",
			b.Outcome.Mark(), human.Markdown(b.query), human.Markdown(b.Item), markdownFigure(b.Figure()), markdownFigure(b.Trace), markdownFigure(b.Baseline)))
	}
	return paragraphs(strings.Join(lines, "\n"), andMore(len(budgets)))
}

func (b placedBudget) details() string {
	var rows []string
	for _, row := range b.Rows {
		rows = append(rows, strings.TrimSpace("- "+human.Code(row.Name)+" "+markdownFigure(row.Figure)))
	}
	return paragraphs(fmt.Sprintf("**%s %s**: %s", b.Outcome.Mark(), human.Markdown(b.query), human.Markdown(b.Reason)), strings.Join(rows, "\n"))
}

// markdownFigure is human.Markdown for a figure that does not begin its line, where a sign is no markup.
func markdownFigure(figure string) string {
	number := strings.TrimLeft(figure, "+-")
	return strings.TrimSuffix(figure, number) + human.Markdown(number)
}

// andMore ends a list of so many items that shows only the first.
func andMore(items int) string {
	if items <= maxSummaryItems {
		return ""
	}
	return "And " + human.Count(items-maxSummaryItems) + " more."
}
