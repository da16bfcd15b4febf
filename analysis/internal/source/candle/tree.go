package candle

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

var treeVerb = newVerb(source.Verb{
	Name: "tree",
	Doc:  "Host time and memory by call path, with the calls of one path merged: the data of a flame graph.",
}, source.Funcs{
	Headline: selfTimeHeadline,
	Drill:    drillIntoSpan,
}, planTree)

// A callPath is the nodes that have the same names above them.
type callPath struct {
	id, parentID, path string
	nodes              []*evidence.Node
	children           []*callPath
}

// sum adds up a figure of the nodes. It is unknown if that of any node is.
func (p *callPath) sum(figure func(*evidence.Node) (uint64, bool)) any {
	var total uint64
	for _, n := range p.nodes {
		term, ok := figure(n)
		if !ok {
			return nil
		}
		total = plus(total, term)
	}
	return total
}

func optional(figure *uint64) (uint64, bool) {
	if figure == nil {
		return 0, false
	}
	return *figure, true
}

func (p *callPath) peak() (peak *uint64) {
	for _, n := range p.nodes {
		if n.Peak != nil && (peak == nil || *n.Peak > *peak) {
			peak = n.Peak
		}
	}
	return peak
}

var treeColumns = []column[*callPath]{
	{relation.Col("name", result.Text, "The last name of the path."), func(p *callPath) any { return p.nodes[0].Name }},
	{totalColumn, func(p *callPath) any {
		return p.sum(func(n *evidence.Node) (uint64, bool) { return n.Total, !n.Open })
	}},
	{selfColumn, func(p *callPath) any {
		return p.sum(func(n *evidence.Node) (uint64, bool) { return n.Self, !n.SelfUnknown })
	}},
	{relation.Col("count", result.Number, "The number of calls.").Summed(), func(p *callPath) any { return len(p.nodes) }},
	{allocatedColumn, func(p *callPath) any {
		return p.sum(func(n *evidence.Node) (uint64, bool) { return optional(n.Allocated) })
	}},
	{peakColumn, func(p *callPath) any { return p.peak() }},
	{relation.Col("kind", result.Text, "`root`, `function`, `module` or `op`.").Detailed(), func(p *callPath) any { return p.nodes[0].Kind }},
	{relation.Col("depth", result.ID, "The number of spans above.").Detailed(), func(p *callPath) any { return p.nodes[0].Depth }},
	{relation.Col("path", result.Text, "The names from the root, with / between them, cut at 500 characters.").Detailed(), func(p *callPath) any { return p.path }},
	{relation.Col("id", result.Text, "A name for the path that is the same in every run.").Detailed(), func(p *callPath) any { return p.id }},
	{relation.Col("parent_id", result.Text, "The id of the path above.").Detailed(), func(p *callPath) any { return human.TextCell(p.parentID) }},
}

func planTree(t *trace, _ schema.Args) (relation.Relation, error) {
	const longestPath = 500
	graph, err := t.graph()
	if err != nil {
		return relation.Relation{}, err
	}
	top := &callPath{}
	byID := map[string]*callPath{"": top}
	for _, n := range graph.Walk {
		id, parent := t.paths[n], byID[t.paths[n.Parent]]
		if n.Kind == evidence.TensorNode || parent == nil {
			continue
		}
		if byID[id] == nil {
			path := n.Name
			if parent != top {
				path = parent.path + "/" + path
			}
			byID[id] = &callPath{id: id, parentID: parent.id, path: human.Cut(path, longestPath)}
			parent.children = append(parent.children, byID[id])
		}
		byID[id].nodes = append(byID[id].nodes, n)
	}
	rel, err := tabulate(treeColumns, top.descendants(nil), func(p *callPath) string { return p.id })
	rel.Main = totalTime
	rel.Chart = result.Chart{Kind: result.Flame, Labels: []string{"id", "parent_id", "name"}, Values: []string{totalTime}}
	return rel, err
}

// descendants appends the paths below p, each before its children.
func (p *callPath) descendants(list []*callPath) []*callPath {
	for _, child := range p.children {
		list = child.descendants(append(list, child))
	}
	return list
}
