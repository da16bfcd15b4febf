package evidence

import (
	"cmp"
	"slices"
)

// attributeMemory fills in the memory figures of the spans and operations.
// If the lifetimes are all that there were, a span without any has 0 bytes, and otherwise an unknown number.
func (g *Graph) attributeMemory(spans, ops []*Node, lifetimes []Lifetime, all bool) {
	type opName struct{ span, name string }
	namesakes := map[opName][]*Node{}
	for _, n := range ops {
		key := opName{*n.ParentID, n.Name}
		namesakes[key] = append(namesakes[key], n)
	}
	charge := func(n *Node, bytes uint64) {
		n.Allocated = cmp.Or(n.Allocated, new(uint64))
		*n.Allocated = add(*n.Allocated, bytes)
	}
	own := map[*Node][]*Lifetime{}
	for l := range pointers(lifetimes) {
		if span := g.Node(l.Span); span != nil {
			own[span] = append(own[span], l)
			charge(span, l.Bytes)
		}
		if l.OpName != nil {
			if candidates := namesakes[opName{l.Span, *l.OpName}]; len(candidates) == 1 {
				charge(candidates[0], l.Bytes)
			}
		}
	}

	// In the order of the walk, the lifetimes begun in a subtree lie side by side.
	ordered := make([]*Lifetime, 0, len(lifetimes))
	first, size := map[*Node]int{}, map[*Node]int{}
	for _, n := range g.Walk {
		first[n] = len(ordered)
		ordered = append(ordered, own[n]...)
	}
	for _, n := range slices.Backward(g.Walk) {
		size[n] += len(own[n])
		size[n.Parent] += size[n]
	}
	for _, n := range spans {
		if all && !n.Open {
			charge(n, 0)
		}
		if subtree := ordered[first[n]:][:size[n]]; !n.Open && (all || len(subtree) > 0) {
			peak, residual := liveWithin(n.interval(), subtree)
			n.Peak, n.Residual = &peak, &residual
		}
	}
}

// liveWithin returns the most bytes that the lifetimes hold at once in a window, and those that outlast it.
// As in the crate, an instant's frees come first and stop at 0, so a storage that lives for no time can still count.
func liveWithin(window interval, lifetimes []*Lifetime) (peak, residual uint64) {
	if window.length() == 0 {
		return 0, 0
	}
	type change struct{ time, freed, allocated uint64 }
	var changes []change
	for _, l := range lifetimes {
		life := l.interval()
		if life.start >= window.end || life.end <= window.start {
			continue
		}
		changes = append(changes, change{time: max(life.start, window.start), allocated: l.Bytes})
		if life.end < window.end {
			changes = append(changes, change{time: life.end, freed: l.Bytes})
		} else if life.end > window.end {
			residual = add(residual, l.Bytes)
		}
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.allocated, b.allocated))
	})
	var live uint64
	for _, c := range changes {
		live = add(subtract(live, c.freed), c.allocated)
		peak = max(peak, live)
	}
	return peak, residual
}
