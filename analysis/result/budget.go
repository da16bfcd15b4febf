package result

import "strings"

// A Budget is the verdict on one item of a query's expect.
type Budget struct {
	Item    string        `json:"item"` // As it was written: "change(sum(self)) < 5%".
	Outcome BudgetOutcome `json:"outcome"`

	// The figures are for people, and have their units. Each is empty if it does not apply.
	Measured string `json:"measured,omitempty"` // The term's value: "+7.4%".
	Spread   string `json:"spread,omitempty"`   // Half the range of that value over several runs: "±1.2%".
	Trace    string `json:"trace,omitempty"`    // For a change or a delta, the figure of the trace.
	Baseline string `json:"baseline,omitempty"` // And that of its baseline.

	// Reason says in a sentence why the budget is not met. It is empty if it is.
	Reason string `json:"reason,omitempty"`
	// Rows are the few rows that did most to miss it, the worst first.
	Rows []BudgetRow `json:"rows,omitempty"`
}

// A BudgetRow is a row that bears on a missed budget.
type BudgetRow struct {
	Name   string `json:"name"`
	Figure string `json:"figure"` // How far it moved, or without a baseline its value.
}

// A BudgetOutcome says whether a budget is met.
type BudgetOutcome string

// The outcomes. All but BudgetMet and BudgetInconclusive fail a check.
const (
	BudgetMet          BudgetOutcome = "met"
	BudgetMissed       BudgetOutcome = "missed"
	BudgetInconclusive BudgetOutcome = "inconclusive" // The median run misses it, but the best one meets it.
	BudgetUnproven     BudgetOutcome = "unproven"     // It has no rows to judge, or its figure rests on incomplete data.
)

// Mark returns the sign that stands for the outcome.
func (o BudgetOutcome) Mark() string {
	switch o {
	case BudgetMet:
		return "✓"
	case BudgetInconclusive:
		return "?"
	}
	return "✗"
}

// Figure returns the measured value with its spread: "+7.4% ±1.2%".
func (b Budget) Figure() string {
	if b.Spread == "" {
		return b.Measured
	}
	return b.Measured + " " + b.Spread
}

// IsBudgetCode reports whether a diagnostic with this code is the verdict on a budget that is not met.
func IsBudgetCode(code string) bool { return strings.HasPrefix(code, "spec.expect-") }
