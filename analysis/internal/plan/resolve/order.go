package resolve

// linkDependencies gives each node the nodes that must run before it: the producers of its inputs,
// the last writer of each state that it uses and, if it writes a state, the readers since that write.
func linkDependencies(nodes []*NodePlan) {
	type history struct{ writer, readers []int }
	states := map[*Value]history{}
	for _, node := range nodes {
		var before []int
		for _, b := range node.Bindings {
			switch {
			case b.Role == Out || b.Value == nil:
			case b.Value.Producer != nil:
				before = append(before, b.Value.Producer.Index)
			case b.Value.Usage == StateUsage:
				past := states[b.Value]
				before = append(before, past.writer...)
				if b.Contract.Access == Read {
					states[b.Value] = history{past.writer, append(past.readers, node.Index)}
				} else {
					before = append(before, past.readers...)
					states[b.Value] = history{writer: []int{node.Index}}
				}
			}
		}
		node.dependencies = without(Set(before...), []int{node.Index})
	}
}

// An order answers whether one node precedes another: whether the other depends on it, directly or not.
type order struct {
	nodes         []*NodePlan
	lastDependent []int // By node; 0 if it has none.
}

func newOrder(nodes []*NodePlan) *order {
	o := &order{nodes, make([]int, len(nodes))}
	for _, node := range nodes {
		for _, dependency := range node.dependencies {
			o.lastDependent[dependency] = node.Index
		}
	}
	return o
}

// A wake is the nodes that one node precedes. It is worked out only as far as it is asked about,
// which keeps a chain of nodes linear where a full closure would be quadratic.
type wake struct {
	order   *order
	source  int
	reached []uint64 // Bit i stands for node source+i; bit 0 is set.
	next    int      // The first node not yet worked out.
	horizon int      // No later node depends on one reached so far.
}

func (o *order) wake(source int) *wake {
	return &wake{order: o, source: source, reached: []uint64{1}, next: source + 1, horizon: o.lastDependent[source]}
}

// has reports whether the source strictly precedes a node.
func (w *wake) has(node int) bool {
	for ; w.next <= min(node, w.horizon); w.next++ {
		for _, dependency := range w.order.nodes[w.next].dependencies {
			if w.marked(dependency) {
				w.mark(w.next)
				break
			}
		}
	}
	return node != w.source && w.marked(node)
}

func (w *wake) marked(node int) bool {
	i := node - w.source
	return i >= 0 && i/64 < len(w.reached) && w.reached[i/64]&(1<<(i%64)) != 0
}

func (w *wake) mark(node int) {
	i := node - w.source
	for len(w.reached) <= i/64 {
		w.reached = append(w.reached, 0)
	}
	w.reached[i/64] |= 1 << (i % 64)
	w.horizon = max(w.horizon, w.order.lastDependent[node])
}
