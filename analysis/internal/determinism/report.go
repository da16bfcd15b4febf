package determinism

import (
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
)

// A report is the JSON output of run. What could not be read is left out.
type report struct {
	CaseID      string             `json:"case_id,omitempty"`
	Executions  []executionReport  `json:"executions"`
	Comparisons []comparisonReport `json:"comparisons"`
}

type executionReport struct {
	ID            string `json:"execution_id,omitempty"`
	Mode          string `json:"mode,omitempty"`
	Commands      int    `json:"physical_commands"`
	Segments      int    `json:"replayed_segments"`
	EagerNodes    int    `json:"eager_nodes"`
	ReplayedNodes int    `json:"replayed_nodes"`
	Witnesses     int    `json:"witnesses"`
}

type comparisonReport struct {
	Kind          string `json:"kind,omitempty"`
	Ordinal       *int64 `json:"ordinal,omitempty"`
	Left          string `json:"left_execution_id,omitempty"`
	Right         string `json:"right_execution_id,omitempty"`
	Result        string `json:"result"`
	Witnesses     *int64 `json:"witnesses,omitempty"`
	Differing     *int64 `json:"differing,omitempty"`
	FirstNode     string `json:"first_diverging_node,omitempty"`
	FirstMismatch string `json:"first_mismatch,omitempty"`
}

// Report implements [document.Reporter].
func (d *evidence) Report() any {
	r := report{Executions: pluck(d.executions, (*execution).report), Comparisons: pluck(d.outcomes, outcome.report)}
	if d.testCase != nil {
		r.CaseID = ifKnown(d.testCase.id)
	}
	return r
}

func (e *execution) report() executionReport {
	r := executionReport{
		ID: ifKnown(e.id), Mode: ifKnown(e.mode),
		Commands: len(e.commands.items), Segments: len(e.segments.items), Witnesses: len(e.witnesses.items),
	}
	for _, c := range e.commands.items {
		if c.computes(pathEager) && c.node.set() {
			r.EagerNodes++
		}
	}
	for _, s := range e.segments.items {
		r.ReplayedNodes += len(s.commands.items)
	}
	return r
}

func (o outcome) report() comparisonReport {
	r := comparisonReport{Kind: ifKnown(o.kind), Left: ifKnown(o.left), Right: ifKnown(o.right), Result: o.result()}
	if ordinal := int64(o.ordinal.v); o.ordinal.known && ordinal >= 0 {
		r.Ordinal = &ordinal
	}
	if o.decided && o.compared > 0 {
		r.Witnesses, r.Differing = new(int64(o.compared)), new(int64(o.differing))
	}
	if o.differing > 0 {
		r.FirstNode, r.FirstMismatch = o.earliest.left.node.v, o.first.left.String()
	}
	return r
}

// result is "equal", "unknown", or the last word of the code of the step that failed.
func (o outcome) result() string {
	switch {
	case !o.decided:
		return "unknown"
	case o.equal():
		return "equal"
	}
	_, step, _ := strings.Cut(o.failure.Name, ".")
	return step
}

func ifKnown(t text) string {
	if !t.known {
		return ""
	}
	return t.v
}

var comparisonColumns = []result.Column{
	{Name: "kind", Type: result.Text, Doc: "The modes of the two executions."},
	{Name: "ordinal", Type: result.ID, Doc: "The comparison's number within its kind."},
	{Name: "left", Type: result.Text, Doc: "The left execution's id."},
	{Name: "right", Type: result.Text, Doc: "The right execution's id."},
	{Name: "result", Type: result.Text, Doc: "As recomputed: equal, unknown, or the step that failed."},
	{Name: "witnesses", Type: result.Number, Doc: "The pairs of witnesses compared."},
	{Name: "differing", Type: result.Number, Doc: "The pairs whose digests differ."},
	{Name: "first_diverging_node", Type: result.Text, Doc: "The differing node that ran first in the left execution."},
	{Name: "first_mismatch", Type: result.Text, Doc: "The first differing witness in canonical order.", Detail: true},
}

var executionColumns = []result.Column{
	{Name: "execution_id", Type: result.Text},
	{Name: "mode", Type: result.Text},
	{Name: "physical_commands", Type: result.Number},
	{Name: "replayed_segments", Type: result.Number},
	{Name: "eager_nodes", Type: result.Number, Doc: "Eager compute commands that name a node."},
	{Name: "replayed_nodes", Type: result.Number, Doc: "Logical commands."},
	{Name: "witnesses", Type: result.Number},
}

// answers returns the table of a case's comparisons, if it is a case, and that of the executions.
func (d *evidence) answers() []result.Answer {
	executions := result.Answer{
		Name:     "executions",
		Headline: human.Plural(len(d.executions), "execution"),
		Table: table(executionColumns, pluck(d.executions, func(e *execution) []any {
			r := e.report()
			return []any{human.TextCell(r.ID), human.TextCell(r.Mode), int64(r.Commands), int64(r.Segments), int64(r.EagerNodes), int64(r.ReplayedNodes), int64(r.Witnesses)}
		})),
	}
	if d.testCase == nil {
		executions.Span, executions.Headline = d.executions[0].id.at, d.executions[0].report().headline()
		return []result.Answer{executions}
	}
	executions.Span = d.testCase.executions.key
	return []result.Answer{executions, {
		Name:     "comparisons",
		Span:     d.testCase.id.at, // It is the case's verdict.
		Headline: d.verdict(),
		Table: table(comparisonColumns, pluck(d.outcomes, func(o outcome) []any {
			r := o.report()
			return []any{
				human.TextCell(r.Kind), numberCell(r.Ordinal), human.TextCell(r.Left), human.TextCell(r.Right), r.Result,
				numberCell(r.Witnesses), numberCell(r.Differing), human.TextCell(r.FirstNode), human.TextCell(r.FirstMismatch),
			}
		})),
	}}
}

func table(columns []result.Column, rows [][]any) *result.Table {
	return &result.Table{Columns: columns, Rows: rows, Matched: int64(len(rows))}
}

func numberCell(n *int64) any {
	if n == nil {
		return nil
	}
	return *n
}
