package dependency

import (
	"math"
	"slices"
)

// addEdges gives each node its edges, with the binding one first. That weighs its measured length.
// Any other was not what the node waited for, so it weighs at most what such an edge usually costs.
func (b *builder) addEdges() {
	b.edges = make([]edge, 0, len(b.nodes)+len(b.launches)+len(b.waits)+2*len(b.streamWait))
	var queueGaps []int32
	previousPoint := None
	for i := range b.nodes {
		target, n := int32(i), &b.nodes[i]
		end := itemEnd(n.firstEdge)
		n.firstEdge = int32(len(b.edges))
		switch {
		case n.point != None:
			if previousPoint != None {
				b.addHostEdges(target, previousPoint)
			}
			previousPoint = target
		case end.side() == endSide:
			b.addEdge(b.itemNodes[end.item()][startSide], target, b.workKind(n.event), workRole)
		default:
			if followsPrevious := b.addStartEdges(target, end.item()); followsPrevious && b.edges[n.firstEdge].kind == QueueGap {
				queueGaps = append(queueGaps, int32(b.edges[n.firstEdge].weight))
			}
		}
	}
	b.nodes = append(b.nodes, node{firstEdge: int32(len(b.edges)), point: None, event: None})

	queueGap := medianQueueGap(queueGaps)
	for _, nodes := range b.itemNodes {
		edges := b.edgesInto(nodes[startSide])
		for i := 1; i < len(edges); i++ {
			edges[i].weight = min(edges[i].weight, queueGap)
		}
	}
}

// addEdge adds an edge of its measured length, unless it would lead backwards. It reports whether it did.
func (b *builder) addEdge(source, target int32, kind Kind, role role) bool {
	if source >= target {
		return false
	}
	b.edges = append(b.edges, edge{weight: b.nodes[target].time - b.nodes[source].time, source: source, kind: kind, role: role})
	return true
}

// addStartEdges adds the edges into an item's start. Of those that were ready last, the first to be added binds.
// It reports whether that is the edge from the previous item of the stream.
func (b *builder) addStartEdges(target, index int32) (followsPrevious bool) {
	it, first := &b.items[index], len(b.edges)
	binding, latest := first, int64(math.MinInt64)
	add := func(source int32, ready int64, kind Kind, role role) bool {
		if role == gapRole && it.start-b.nodes[source].time > longestGap {
			kind = Stall
		}
		if !b.addEdge(source, target, kind, role) {
			return false
		}
		if ready > latest {
			binding, latest = len(b.edges)-1, ready
		}
		return true
	}
	after := func(other int32) bool {
		return add(b.itemNodes[other][endSide], b.items[other].end, QueueGap, gapRole)
	}

	hasPrevious := index > b.streams[it.stream].first && after(index-1)
	if len(b.streamWait) > 0 {
		for _, other := range b.streamWait[index] {
			after(other)
		}
	}
	if it.launch != None {
		if c := b.callOf(b.parents[it.event]); it.launch == c.start && !it.blocking {
			add(b.pointNodes[it.launch], it.start, Runtime, launchRole) // The work began while its call was still running.
		} else {
			add(b.pointNodes[it.launch], b.points[it.launch], LaunchDelay, gapRole)
		}
	}
	if latest < it.start-unexplainedDelay {
		// Nothing that is known held it back. If another stream's work ended just before it began, it waited for that.
		other := b.endingLast(b.finishedOn(func(s int32) bool { return s != it.stream }, it.issued+1, it.start))
		if other != None && b.items[other].end > latest && it.start-b.items[other].end <= longestGap {
			after(other)
		}
	}
	if len(b.edges) > first {
		b.edges[first], b.edges[binding] = b.edges[binding], b.edges[first]
	}
	return hasPrevious && binding == first
}

// addHostEdges adds the edge from the lane's previous node, and the waits of the call that ends at the point.
func (b *builder) addHostEdges(target, previous int32) {
	n, first := &b.nodes[target], len(b.edges)
	b.addEdge(previous, target, HostOther, laneRole)
	if n.event == None {
		return
	}
	wait := b.hostWaits[n.event]
	latest := first
	for _, index := range wait.items {
		source, kind, role := b.itemNodes[index][endSide], Sync, waitRole
		if b.items[index].end > n.time { // Only a copy can outlast the call that waits for it.
			source, kind = b.itemNodes[index][startSide], Copy
		}
		if b.addEdge(source, target, kind, role) && (latest == first || source > b.edges[latest].source) {
			latest = len(b.edges) - 1
		}
	}

	lastSlice := n.time - b.points[n.point-1]
	if latest != first && (b.edges[latest].weight < lastSlice || wait.reason == QueueFull) {
		b.edges[first].weight -= max(lastSlice-nominalWait, 0)
		b.edges[first], b.edges[latest] = b.edges[latest], b.edges[first]
		if b.edges[first].kind == Copy {
			b.edges[first].role = copyWaitRole
		}
	}
	for i := first + 1; i < len(b.edges); i++ {
		if b.edges[i].role == waitRole {
			b.edges[i].weight = min(b.edges[i].weight, nominalWait)
		}
	}
}

// medianQueueGap returns the lower median of some gaps, none of which is over longestGap.
func medianQueueGap(gaps []int32) int64 {
	if len(gaps) == 0 {
		return defaultQueueGap
	}
	counts := make([]int32, slices.Max(gaps)+1)
	for _, gap := range gaps {
		counts[gap]++
	}
	gap := 0
	for below := counts[0]; int(below) < (len(gaps)+1)/2; below += counts[gap] {
		gap++
	}
	return int64(gap)
}
