package evidence

import (
	"cmp"
	"slices"
	"strconv"
)

// buildGraph derives the graph. For a complete, valid capture it is the crate's.
// The logical memory may be nil.
func (s *stream) buildGraph(logical *Logical) *Graph {
	g := &Graph{Schema: graphSchema, Tensors: s.tensors, Gradients: s.observedGradients()}
	g.Nodes = slices.Concat(s.spanNodes(), s.opNodes(), s.tensorNodes())
	g.link()
	spans, ops := g.Nodes[:len(s.spans)], g.Nodes[len(s.spans):][:len(s.ops)]
	for _, n := range spans {
		n.Self = subtract(n.Total, n.coveredByChildren(everything))
		n.SelfUnknown = n.Open || slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Open })
	}
	if logical != nil {
		// Only a promise to record everything makes "none seen" mean 0.
		g.attributeMemory(spans, ops, logical.Lifetimes, s.meta.Contract.LogicalMemory == Complete && !s.mayLack(kindMemory))
	}
	g.Edges = s.buildEdges(spans, ops)
	if measured := s.measured(); len(measured) == 1 && measured[0].closing != nil {
		g.Summary = g.summarize(s.meta.Entrypoint, g.Node(measured[0].ID))
	}
	return g
}

func (s *stream) measured() []*span {
	return slices.DeleteFunc(slices.Clone(s.spans), func(s *span) bool { return !s.Measured })
}

// coveredByChildren returns the time within a window in which at least one child ran.
func (n *Node) coveredByChildren(window interval) uint64 {
	var intervals []interval
	for _, child := range n.Children {
		if i := child.interval().clip(window); i.length() > 0 {
			intervals = append(intervals, i)
		}
	}
	return covered(intervals)
}

func (s *stream) spanNodes() []*Node {
	timings := s.deviceTimings()
	nodes := make([]*Node, len(s.spans))
	for i, span := range s.spans {
		n := &Node{
			Place: span.Place, ID: span.ID, ParentID: span.Parent, Name: span.Name, Kind: span.Kind,
			Start: span.Start, Timings: timings[span.ID], Open: span.closing == nil,
		}
		if span.Parent == nil {
			n.Kind = RootNode
		}
		if !n.Open {
			n.Total = span.closing.Duration
		}
		nodes[i] = n
	}
	return nodes
}

// deviceTimings returns each span's own busy time, by device and clock. Streams that overlap count once.
func (s *stream) deviceTimings() map[string][]DeviceTiming {
	type key struct{ span, device, clock string }
	groups := map[key][]interval{}
	for i := range pointers(s.intervals) {
		k := key{i.Span, i.Device, i.Clock}
		groups[k] = append(groups[k], lasting(i.Start, i.Duration))
	}
	timings := map[string][]DeviceTiming{}
	for k, intervals := range groups {
		timings[k.span] = append(timings[k.span], DeviceTiming{k.device, k.clock, covered(intervals)})
	}
	for _, list := range timings {
		slices.SortFunc(list, func(a, b DeviceTiming) int {
			return cmp.Or(cmp.Compare(a.Device, b.Device), cmp.Compare(a.Clock, b.Clock))
		})
	}
	return timings
}

// opIDs returns the node id of each operation.
func (s *stream) opIDs() []string {
	counts := map[string]int{}
	ids := make([]string, len(s.ops))
	for i := range s.ops {
		span := s.ops[i].Span
		ids[i] = span + "/op/" + strconv.Itoa(counts[span])
		counts[span]++
	}
	return ids
}

func (s *stream) opNodes() []*Node {
	nodes := make([]*Node, len(s.ops))
	for i, id := range s.opIDs() {
		o := &s.ops[i]
		nodes[i] = &Node{
			Place: o.Place, ID: id, ParentID: &o.Span, Name: o.Name, Kind: OpNode,
			Start: o.Start, Self: o.Duration, Total: o.Duration,
			Shape: nonEmpty(o.Shape), DType: &o.DType, Device: &o.Device, DenseBytes: o.DenseBytes,
		}
	}
	return nodes
}

func nonEmpty(shape []uint64) *[]uint64 {
	if len(shape) == 0 {
		return nil
	}
	return &shape
}

// tensorIDs returns the tensors that were observed, or that an operation read or wrote.
func (s *stream) tensorIDs() set[string] {
	ids := set[string]{}
	for t := range pointers(s.tensors) {
		ids[t.ID] = true
	}
	for o := range pointers(s.ops) {
		for _, input := range o.Inputs {
			ids[input] = true
		}
		if o.Output != nil {
			ids[*o.Output] = true
		}
	}
	return ids
}

func tensorNodeID(tensor string) string { return "tensor/" + tensor }

func (s *stream) tensorNodes() []*Node {
	// A tensor's first observation with a label describes it, or else its first.
	best := map[string]*Tensor{}
	for t := range pointers(s.tensors) {
		if known := best[t.ID]; known == nil || known.Label == nil && t.Label != nil {
			best[t.ID] = t
		}
	}
	var nodes []*Node
	for _, id := range sortedKeys(s.tensorIDs()) {
		n := &Node{ID: tensorNodeID(id), Name: id, Kind: TensorNode}
		if t := best[id]; t != nil {
			n.Place, n.ParentID, n.Name = t.Place, &t.Span, *cmp.Or(t.Label, &id)
			n.Shape, n.DType, n.Device, n.DenseBytes = nonEmpty(t.Shape), &t.DType, &t.Device, t.DenseBytes
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// buildEdges returns the recorded edges, and those that the nodes imply and the recorded ones do not repeat.
func (s *stream) buildEdges(spans, ops []*Node) []Edge {
	var edges []Edge
	for _, e := range s.edges {
		if e.call != nil {
			edges = append(edges, Edge{From: e.call.From, To: e.call.To, Kind: Call, Duration: &e.call.Duration})
		} else {
			edges = append(edges, Edge{From: tensorNodeID(e.data.From), To: tensorNodeID(e.data.To), Kind: Data})
		}
	}
	known := set[[3]string]{}
	for _, e := range edges {
		known[[3]string{e.From, e.To, e.Kind}] = true
	}
	imply := func(e Edge) {
		if !known.again([3]string{e.From, e.To, e.Kind}) {
			edges = append(edges, e)
		}
	}
	for _, n := range spans {
		if n.ParentID != nil && n.isScope() {
			e := Edge{From: *n.ParentID, To: n.ID, Kind: Call}
			if !n.Open {
				e.Duration = &n.Total
			}
			imply(e)
		}
	}
	input, output := "input", "output"
	for i, n := range ops {
		imply(Edge{From: *n.ParentID, To: n.ID, Kind: Call, Label: &n.Name, Duration: &n.Total})
		for _, tensor := range s.ops[i].Inputs {
			imply(Edge{From: tensorNodeID(tensor), To: n.ID, Kind: Data, Label: &input})
		}
		if tensor := s.ops[i].Output; tensor != nil {
			imply(Edge{From: n.ID, To: tensorNodeID(*tensor), Kind: Data, Label: &output})
		}
	}
	slices.SortStableFunc(edges, func(a, b Edge) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Kind, b.Kind))
	})
	return edges
}
