// Package dependency builds the dependency graph of a rank: what each piece of host and device work waited for.
// Following what each node waited for last gives the critical path. Running the edges forwards with some weights changed
// predicts what that change would gain.
//
// The host is one chain of points, called the lane: the starts and ends of its operators, annotations and calls.
// Device work is a chain of items on each stream. Launch edges lead from the lane to items, and waits lead back.
// Only the points that such an edge or a step touches are nodes, so a replay takes time in proportion to the device work.
package dependency

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Graph is the dependency graph of one process in one file. It is immutable.
type Graph struct {
	*Events
	Rank tables.Packed
	// Windows has one for each step, in order. A process without steps has one for all of its time.
	Windows []Window

	process process
	lane
	items   []item // By stream, and on each by time.
	streams []stream

	nodes []node // Every edge leads from an earlier node to a later one. A last node only marks the end of the edges.
	edges []edge // By target. The binding edge is a node's first.

	waits []Wait
}

// A node is a point of the lane, or the start or the end of an item.
type node struct {
	time      int64
	firstEdge int32
	point     int32 // None for device work.
	event     Event // The device work; for a point, the call that waits until it, or None.
	fixed     bool  // It came before the first step, so a replay leaves it where it is.
}

// An edge says that its target came no sooner than its weight after its source.
type edge struct {
	weight int64
	source int32
	kind   Kind
	role   role
}

// A role says what a change does to an edge.
type role uint8

const (
	gapRole      role = iota // The time before an item starts, which no change affects.
	laneRole                 // The host's slices since its previous node.
	launchRole               // The part of a launch call before its work began. It is host time too.
	workRole                 // An item's own time.
	waitRole                 // A call's wait for device work.
	copyWaitRole             // A call's wait during a copy that outlasts it. It shrinks with the copy.
)

// edgesInto returns a node's edges. The first is the binding one: the last thing that the node waited for.
func (g *Graph) edgesInto(n int32) []edge {
	return g.edges[g.nodes[n].firstEdge:g.nodes[n+1].firstEdge]
}

// A Kind says what the time of a segment of the critical path went to.
type Kind uint8

// The kinds.
const (
	Compute Kind = iota
	Comm
	Copy
	HostOp
	HostOther
	Runtime
	Sync
	LaunchDelay
	QueueGap
	Stall
	KindCount
)

// KindNames names each Kind.
var KindNames = [KindCount]string{
	Compute: "compute", Comm: "comm", Copy: "copy", HostOp: "host_op", HostOther: "host_other", Runtime: "runtime",
	Sync: "sync", LaunchDelay: "launch_delay", QueueGap: "queue_gap", Stall: "stall",
}

func (k Kind) String() string { return KindNames[k] }

// OnHost reports whether the kind is the host's own work.
func (k Kind) OnHost() bool { return k == HostOp || k == HostOther || k == Runtime }

// The limits of the model, in nanoseconds unless they say otherwise.
const (
	// longestGap is the most that a device takes to start work that is ready. More is a stall that the trace does not explain.
	longestGap = 50_000
	// unexplainedDelay is how late an item must start before another stream's timing is taken as its cause.
	unexplainedDelay = 10_000
	// nominalWait is what a synchronising call costs when it has nothing to wait for.
	nominalWait = 5_000
	// defaultQueueGap stands in for the time between two queued items, if none was measured.
	defaultQueueGap = 1_000
	// A launch that lasts over slowLaunch while fullQueue items are unfinished was waiting for room in the queue.
	slowLaunch = 50_000
	fullQueue  = 256
)

// build builds the graph of the process that has these of the file's threads.
func build(events *Events, of process) *Graph {
	g := &Graph{Events: events, Rank: of.rank, process: of}
	b := &builder{Graph: g}
	b.buildLane()
	b.buildStreams()
	if len(g.points) > 0 {
		b.findWaits()
		b.findWindows()
		b.orderNodes()
		b.addEdges()
		b.measureWindows()
	}
	return g
}

// A builder holds what is needed only while a graph is built.
type builder struct {
	*Graph

	calls      []call  // The lane's runtime and driver calls, in order.
	callIndex  []int32 // By event: its place in calls, plus one. 0 for any other event.
	steps      []stepPoints
	pointNodes []int32           // By point: its node. Until the nodes are ordered, any value but 0 asks for one.
	itemNodes  [][2]int32        // By item: the nodes of its start and its end.
	streamWait map[int32][]int32 // By item: the items of other streams that it was told to wait for.
	hostWaits  map[Event]hostWait
}

// needNode makes a point a node.
func (b *builder) needNode(point int32) { b.pointNodes[point] = 1 }
