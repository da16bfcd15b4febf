package evidence

import (
	"cmp"
	"slices"

	"veloq-lsp/diagnostics"
)

const graphSchema = "candle-graph/graph/5"

// The kinds of node that have a meaning here. A span's may also be "function" or "module".
const (
	RootNode   = "root"
	OpNode     = "op" // An operation, or a span whose span_kind is op.
	TensorNode = "tensor"
)

// NodeKinds lists the kinds of node.
var NodeKinds = []string{RootNode, "function", "module", OpNode, TensorNode}

// The kinds of edge.
const (
	Call = "call"
	Data = "data"
)

// EdgeKinds lists the kinds of edge.
var EdgeKinds = []string{Call, Data}

// maxDepth bounds the nesting of spans, since a span's memory is found from all that lies below it.
const maxDepth = 1000

// A Graph is what ran, and what it cost.
type Graph struct {
	Schema    string     `json:"schema"`
	Nodes     []*Node    `json:"-"` // The spans by id, the operations in file order, the tensors by id.
	Edges     []Edge     `json:"-"` // By their ends and kind.
	Tensors   []Tensor   `json:"tensors"`
	Gradients []Gradient `json:"gradients"`
	Summary   *Summary   `json:"summary"` // Nil unless there is one measured span, and it has ended.

	// Walk has every node once, each before its children, and siblings in order of start.
	Walk    []*Node `json:"-"`
	byID    map[string]*Node
	tooDeep *Node
}

// A Node is a span, an operation or a tensor. A figure that is nil is unknown.
type Node struct {
	Place
	ID         string         `json:"id"`
	ParentID   *string        `json:"parent_id"`
	Name       string         `json:"name"`
	Kind       string         `json:"kind"`
	Start      uint64         `json:"start_ns"`
	Self       uint64         `json:"host_self_time_ns"`
	Total      uint64         `json:"host_total_time_ns"`
	Timings    []DeviceTiming `json:"device_timings" default:""`
	Shape      *[]uint64      `json:"shape"`
	DType      *string        `json:"dtype"`
	Device     *string        `json:"device"`
	Allocated  *uint64        `json:"allocated_bytes"`
	Peak       *uint64        `json:"peak_live_bytes"`
	Residual   *uint64        `json:"residual_bytes"`
	DenseBytes *uint64        `json:"dense_bytes"`

	// Open marks a span that never ended: its times are unknown. SelfUnknown also marks the parent of one.
	Open, SelfUnknown bool `json:"-"`
	// Parent is nil at a root, and where ParentID names no node, closes a cycle or nests too deep.
	Parent   *Node   `json:"-"`
	Children []*Node `json:"-"`
	Depth    int     `json:"-"`
}

// A DeviceTiming is how long one device was busy for a span. Different clocks are never added.
type DeviceTiming struct {
	Device string `json:"device"`
	Clock  string `json:"clock_id"`
	Busy   uint64 `json:"busy_ns"`
}

// An Edge is a call or a flow of data between two nodes.
type Edge struct {
	From     string  `json:"from"`
	To       string  `json:"to"`
	Kind     string  `json:"kind"`
	Label    *string `json:"label"`
	Duration *uint64 `json:"host_duration_ns,omitzero"` // Of a call that has ended.
}

// Node returns the node with an id, or nil.
func (g *Graph) Node(id string) *Node { return g.byID[id] }

func (n *Node) interval() interval { return lasting(n.Start, n.Total) }

// isScope reports whether n is a span that the crate counts as more than an operation.
func (n *Node) isScope() bool { return n.Kind != OpNode && n.Kind != TensorNode }

// link makes a forest of the nodes, whatever their parents' ids are.
func (g *Graph) link() {
	g.byID = make(map[string]*Node, len(g.Nodes))
	for _, n := range slices.Backward(g.Nodes) {
		g.byID[n.ID] = n
	}
	byStart := slices.SortedStableFunc(slices.Values(g.Nodes), func(a, b *Node) int { return cmp.Compare(a.Start, b.Start) })
	claimed := map[*Node][]*Node{}
	for _, n := range byStart {
		var parent *Node
		if n.ParentID != nil {
			parent = g.byID[*n.ParentID]
		}
		claimed[parent] = append(claimed[parent], n)
	}

	// Whatever the true roots leave unvisited hangs from a cycle, or lies too deep.
	roots := slices.Concat(claimed[nil], byStart)
	visited := make(set[*Node], len(g.Nodes))
	g.Walk = make([]*Node, 0, len(g.Nodes))
	var visit func(*Node)
	visit = func(n *Node) {
		g.Walk = append(g.Walk, n)
		for _, child := range claimed[n] {
			if n.Depth == maxDepth {
				g.tooDeep = cmp.Or(g.tooDeep, child)
			} else if !visited.again(child) {
				child.Parent, child.Depth, n.Children = n, n.Depth+1, append(n.Children, child)
				visit(child)
			}
		}
	}
	for _, root := range roots {
		if !visited.again(root) {
			visit(root)
		}
	}
}

func (g *Graph) limitFaults() []diagnostics.Diagnostic {
	if g.tooDeep == nil {
		return nil
	}
	return []diagnostics.Diagnostic{
		codeTooDeep.At(g.tooDeep.At, "`%s` is nested more than %d deep, so it is taken for a root", g.tooDeep.ID, maxDepth),
	}
}
