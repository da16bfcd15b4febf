package plan

import (
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// answers returns the tables. Those of the memory plan are there even when it is not, so that they can always be asked for by name.
func (e *evaluation) answers(found []diagnostics.Diagnostic) []result.Answer {
	if len(e.plan.Nodes) == 0 {
		return nil
	}
	root := e.top
	memory := result.Answer{Name: "memory", Span: root.get("policy").headSpan()}
	pools := result.Answer{Name: "pools", Span: root.get("policy").get("memory").headSpan()}
	fit := result.Answer{Name: "fit", Span: e.sequencesSite().headSpan()}
	nodes := e.nodesAnswer()
	nodes.Span = root.get("program").headSpan()
	if m := e.plan.Memory; m != nil {
		memory.Headline, memory.Table = human.Join(e.memoryVerdict(), "weights "+human.Bytes(m.WeightBytes()), e.fitting()), memoryTable(m)
		pools.Headline, pools.Table = human.Plural(len(m.Pools), "pool"), poolsTable(m)
	} else {
		cause := &result.Note{Message: "there is no memory plan, as an error comes before it"}
		if i := slices.IndexFunc(found, isError); i >= 0 {
			cause.Code = found[i].Code
		}
		memory.Error, pools.Error, fit.Error = cause, cause, cause
	}
	if e.study != nil {
		fit.Headline, fit.Table = e.fitHeadline(), e.study.fitTable()
	} else if fit.Error == nil || e.variable(contextVar).absent() {
		return []result.Answer{memory, pools, nodes}
	}
	return []result.Answer{memory, pools, fit, nodes}
}

// cell returns a number as a table holds it.
func cell(n uint64) any {
	if n > math.MaxInt64 {
		return float64(n)
	}
	return int64(n)
}

func (e *evaluation) nodesAnswer() result.Answer {
	table := &result.Table{Matched: int64(len(e.plan.Nodes)), Columns: []result.Column{
		{Name: "name", Type: result.Text, Doc: "The node's id."},
		{Name: "provider", Type: result.Text, Doc: "The provider selected."},
		{Name: "output", Type: result.Text, Doc: "The dimensions of its outputs."},
		{Name: "rejected", Type: result.Text, Doc: "The providers that something speaks against."},
		{Name: "workspaces", Type: result.Text, Doc: "Bytes for s sequences, t tokens and p pages."},
		{Name: "selection_reason", Type: result.Text, Doc: "Whether a preference was met.", Detail: true},
		{Name: "operation", Type: result.Text, Doc: "The operation that it runs.", Detail: true},
	}}
	var unresolved, fallbacks int
	for _, node := range e.plan.Nodes {
		var rejected []string
		for _, verdict := range node.Verdicts {
			for _, reason := range verdict.Reasons() {
				rejected = append(rejected, strings.TrimPrefix(verdict.Provider.ID, "provider.")+": "+strings.TrimPrefix(reason.Code.Name, "plan.provider."))
			}
		}
		table.Rows = append(table.Rows, []any{
			node.Node.ID, human.TextCell(providerOf(node)), human.TextCell(shapesOf(node)), human.TextCell(strings.Join(rejected, "; ")),
			human.TextCell(workspacesOf(node.Selected)), human.TextCell(node.Reason()), node.Node.OperationID,
		})
		switch node.Reason() {
		case "":
			unresolved++
		case resolve.Fallback:
			fallbacks++
		}
	}
	facts := []string{"", human.Plural(len(e.plan.Nodes), "node"), ""}
	if unresolved > 0 {
		facts[0] = "✗ " + human.Count(unresolved) + " without a provider"
	}
	if fallbacks > 0 {
		facts[2] = human.Plural(fallbacks, "fallback")
	}
	return result.Answer{Name: "nodes", Headline: human.Join(facts...), Table: table}
}

// memoryParts are the columns of breakDown.
var memoryParts = []result.Column{
	{Name: "static_bytes", Type: result.Bytes, Doc: "Weights, and workspaces that last as long as the plan."},
	{Name: "sequence_bytes", Type: result.Bytes, Doc: "What all sequences hold, such as KV caches."},
	{Name: "request_bytes", Type: result.Bytes, Doc: "The inputs and outputs of all requests."},
	{Name: "step_bytes", Type: result.Bytes, Doc: "The activations of one step."},
	{Name: "invocation_bytes", Type: result.Bytes, Doc: "Scratch and binding workspaces at their peak."},
}

func breakDown(m *resolve.Memory, load resolve.Load, sequences uint64) []uint64 {
	return []uint64{m.Static, sequences * load.Sequence, sequences * load.Request, load.Step, load.Invocation}
}

func memoryTable(m *resolve.Memory) *result.Table {
	usable := result.Column{Name: "usable_bytes", Type: result.Bytes, Doc: "The capacity less the reserve."}
	table := &result.Table{
		Columns: append([]result.Column{
			{Name: "load", Type: result.Text, Doc: "The minimum is one token of one request; the full load has every sequence at its longest."},
			{Name: "total_bytes", Type: result.Bytes, Doc: "The sum of the parts."},
			usable,
		}, memoryParts...),
		Main:  "total_bytes",
		Chart: result.Chart{Kind: result.Capacity, Labels: []string{"load"}},
	}
	for _, part := range memoryParts {
		table.Chart.Values = append(table.Chart.Values, part.Name)
	}
	table.Chart.Values = append(table.Chart.Values, usable.Name)
	add := func(name string, total uint64, parts []uint64) {
		row := []any{name, cell(total), cell(m.Usable)}
		for _, part := range parts {
			row = append(row, cell(part))
		}
		table.Rows = append(table.Rows, row)
		table.Matched++
	}
	add("minimum", m.Minimum(), breakDown(m, m.Load, 1))
	add("full load", m.FullLoad, breakDown(m, m.Largest, m.Sequences))
	return table
}

func poolsTable(m *resolve.Memory) *result.Table {
	table := &result.Table{Matched: int64(len(m.Pools)), Main: "full_load_bytes", Columns: []result.Column{
		{Name: "name", Type: result.Text, Doc: "The usage, element type and storage profile that its resources share."},
		{Name: "full_load_bytes", Type: result.Bytes, Doc: "What it holds at full load."},
		{Name: "minimum_bytes", Type: result.Bytes, Doc: "What it holds for one token of one request."},
		{Name: "resources", Type: result.Number, Doc: "The values and workspaces in it."},
		{Name: "pool_id", Type: result.Text, Doc: "Ferrum's id of the pool.", Detail: true},
	}}
	for _, pool := range m.Pools {
		name := human.Join(string(pool.Key.Usage), string(pool.Key.ElementType), pool.Key.Profile.String())
		table.Rows = append(table.Rows, []any{name, cell(pool.FullLoad), cell(pool.Total(1)), int64(len(pool.ResourceIDs)), pool.ID})
	}
	return table
}
