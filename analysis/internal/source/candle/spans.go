package candle

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

const (
	selfTime  = "host_self_time_ns"
	totalTime = "host_total_time_ns"
)

var (
	selfColumn      = relation.Col(selfTime, result.Duration, "Host time in which no child span or operation ran.").Summed()
	totalColumn     = nested(relation.Col(totalTime, result.Duration, "Host time, children included. Unknown for a span that never ended."), selfTime)
	busyColumn      = relation.Col("device_busy_ns", result.Duration, "The union of the span's own device intervals. Unknown if they are on several clocks.").Summed()
	allocatedColumn = relation.Col("allocated_bytes", result.Bytes, "The storages that it allocated itself. A span's include its operations'.")
	peakColumn      = relation.Col("peak_live_bytes", result.Bytes, "The most bytes live at once in the span, of those allocated in or below it.")
)

func nested(c relation.Column, own string) relation.Column {
	c.Additive, c.SumOf = true, own
	return c
}

var spansVerb = newVerb(source.Verb{
	Name: "spans",
	Doc:  "The host time, device time and memory of each span and operation, by self time.",
	Fields: []schema.Field{
		{Name: keyName, Doc: "A glob on the name."},
		{Name: keyUnder, Doc: "A glob on the name of any span above."},
		{Name: keyKind, Kind: schema.List, Choices: choices(evidence.NodeKinds), Doc: "The kinds of node. By default all but `tensor`."},
	},
	Limit:   defaultLimit,
	Filters: []string{keyName, keyUnder, keyKind},
}, source.Funcs{
	Headline: selfTimeHeadline,
	Drill:    drillIntoSpan,
}, planSpans)

type spanRow struct {
	*evidence.Node
	identity string
}

var spanColumns = []column[spanRow]{
	{relation.Col("name", result.Text, "The name of the span or operation."), func(r spanRow) any { return r.Name }},
	{relation.Col("id", result.Text, "The node's id. An operation's is `SPAN/op/N`."), func(r spanRow) any { return r.ID }},
	{selfColumn, func(r spanRow) any { return when(!r.SelfUnknown, r.Self) }},
	{totalColumn, func(r spanRow) any { return when(!r.Open, r.Total) }},
	{busyColumn, func(r spanRow) any { return busyTime(r.Node) }},
	{allocatedColumn, func(r spanRow) any { return r.Allocated }},
	{peakColumn, func(r spanRow) any { return r.Peak }},
	{relation.Col("residual_bytes", result.Bytes, "Of the bytes allocated in or below the span, those that outlive it."), func(r spanRow) any { return r.Residual }},
	{relation.Col("kind", result.Text, "`root`, `function`, `module`, `op` or `tensor`."), func(r spanRow) any { return r.Kind }},
	{relation.Col("parent_id", result.Text, "The id of the span that holds it.").Detailed(), func(r spanRow) any { return r.ParentID }},
	{relation.Col("start_ns", result.Timestamp, "Its start, from that of the capture.").Detailed(), func(r spanRow) any { return r.Start }},
	{relation.Col("device_timings", result.JSON, "Its busy time on each device and clock.").Detailed(), func(r spanRow) any { return r.Timings }},
	{relation.Col("shape", result.JSON, "The shape of an operation's output.").Detailed(), func(r spanRow) any { return r.Shape }},
	{relation.Col("dtype", result.Text, "The type of an operation's output.").Detailed(), func(r spanRow) any { return r.DType }},
	{relation.Col("device", result.Text, "The device of an operation's output.").Detailed(), func(r spanRow) any { return r.Device }},
	{relation.Col("dense_bytes", result.Bytes, "The output's elements times their size, which is no allocation.").Detailed(), func(r spanRow) any { return r.DenseBytes }},
}

// busyTime returns a span's device time if it has just one: times on different clocks do not add up.
func busyTime(n *evidence.Node) *uint64 {
	if len(n.Timings) != 1 {
		return nil
	}
	return &n.Timings[0].Busy
}

// identities names each node by its path, and by its position in time among the nodes of that path.
func (t *trace) identities() map[*evidence.Node]string {
	identities, seen := make(map[*evidence.Node]string, len(t.paths)), namesakes{}
	for _, n := range t.nodes() {
		identities[n] = seen.number(t.paths[n])
	}
	return identities
}

func planSpans(t *trace, args schema.Args) (relation.Relation, error) {
	graph, err := t.graph()
	if err != nil {
		return relation.Relation{}, err
	}
	identities, under := t.identities(), map[*evidence.Node]bool{}
	var rows []spanRow
	for _, n := range graph.Walk {
		under[n] = !args.Has(keyUnder) || n.Parent != nil && (under[n.Parent] || matches(args, keyUnder, n.Parent.Name))
		wanted := listed(args, keyKind, n.Kind) && (n.Kind != evidence.TensorNode || len(args.List(keyKind)) > 0)
		if wanted && under[n] && matches(args, keyName, n.Name) {
			rows = append(rows, spanRow{n, identities[n]})
		}
	}
	slices.SortStableFunc(rows, func(a, b spanRow) int {
		return cmp.Or(cmp.Compare(count(a.SelfUnknown), count(b.SelfUnknown)), cmp.Compare(b.Self, a.Self))
	})
	rel, err := tabulate(spanColumns, rows, func(r spanRow) string { return r.identity })
	rel.Main = selfTime
	return rel, err
}

func selfTimeHeadline(_ schema.Args, _ source.Trace, table *result.Table) string {
	row := largest(table, selfTime)
	switch {
	case table.Cell(0, "status") != nil:
		return "" // A comparison has said what moved most, and its rows need not hold the slowest.
	case row < 0:
		return human.Plural(table.Matched, "span") + " · times unknown"
	}
	self := human.Float(table.Cell(row, selfTime))
	after := " self " + human.Duration(self)
	if total := human.Float(table.Totals[selfTime]); total > 0 && table.Matched > 1 {
		after += " · " + human.Percent(100*self/total)
	}
	return fitted("", table.Cell(row, "name"), after)
}

// drillIntoSpan lists what lies below a row, or for a leaf every node of its name.
func drillIntoSpan(_ schema.Args, from source.Trace, table *result.Table, row int) (source.Starter, bool) {
	name, ok := table.Cell(row, "name").(string)
	if slices.ContainsFunc(from.(*trace).nodes(), func(n *evidence.Node) bool {
		return n.Kind != evidence.TensorNode && n.Parent != nil && n.Parent.Name == name
	}) {
		return source.Starter{Name: "inside", Comment: "What runs inside one span.", Verb: "spans", Args: schema.Args{keyUnder: name}}, ok
	}
	return source.Starter{Name: "calls", Comment: "Every call of one name.", Verb: "spans", Args: schema.Args{keyName: name}}, ok
}
