package candle

import (
	"cmp"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

const edgeTime = "host_duration_ns"

var edgesVerb = newVerb(source.Verb{
	Name: "edges",
	Doc:  "The calls between spans and operations, and the tensors that flow in and out of them.",
	Fields: []schema.Field{
		{Name: keyName, Doc: "A glob on the name or the id of either end."},
		{Name: keyKind, Kind: schema.List, Choices: choices(evidence.EdgeKinds), Doc: "The kinds of edge."},
	},
	Limit:   defaultLimit,
	Filters: []string{keyName, keyKind},
}, source.Funcs{
	Headline: func(_ schema.Args, _ source.Trace, table *result.Table) string {
		edges := human.Plural(table.Matched, "edge")
		if row := largest(table, edgeTime); row >= 0 {
			return fitted(edges+" · longest ", table.Cell(row, "to_name"), " "+human.Duration(human.Float(table.Cell(row, edgeTime))))
		}
		return edges
	},
}, planEdges)

type edgeRow struct {
	evidence.Edge
	fromName, toName string
}

var edgeColumns = []column[edgeRow]{
	{relation.Col("from_name", result.Text, "The name of the node that it leaves."), func(r edgeRow) any { return r.fromName }},
	{relation.Col("to_name", result.Text, "The name of the node that it enters."), func(r edgeRow) any { return r.toName }},
	{relation.Col("kind", result.Text, "`call` or `data`."), func(r edgeRow) any { return r.Kind }},
	{relation.Col(edgeTime, result.Duration, "The host time of a call."), func(r edgeRow) any { return r.Duration }},
	{relation.Col("from", result.Text, "The id of the node that it leaves."), func(r edgeRow) any { return r.From }},
	{relation.Col("to", result.Text, "The id of the node that it enters."), func(r edgeRow) any { return r.To }},
	{relation.Col("label", result.Text, "The operation that is called, or `input` or `output`."), func(r edgeRow) any { return r.Label }},
}

func planEdges(t *trace, args schema.Args) (relation.Relation, error) {
	graph, err := t.graph()
	if err != nil {
		return relation.Relation{}, err
	}
	var rows []edgeRow
	for _, e := range graph.Edges {
		row := edgeRow{e, t.spanName(e.From), t.spanName(e.To)}
		if listed(args, keyKind, e.Kind) && matches(args, keyName, row.fromName, row.toName, e.From, e.To) {
			rows = append(rows, row)
		}
	}
	identities := t.identities()
	end := func(id string) string {
		if n := graph.Node(id); n != nil && n.Kind == evidence.TensorNode && n.ID == "tensor/"+n.Name {
			return "tensor" // Without a label it has only its id, which is this run's alone.
		}
		return cmp.Or(identities[graph.Node(id)], id)
	}
	rel, err := tabulate(edgeColumns, rows, func(r edgeRow) string { return end(r.From) + " " + r.Kind + " " + end(r.To) })
	rel.Main = edgeTime
	return rel, err
}
