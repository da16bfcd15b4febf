package ingest

import (
	"runtime"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An eventIndex is the index of an event in its file: its place among the entries that are events.
type eventIndex = int32

const none eventIndex = -1

// An event is what must stay in memory until the relations are known. The rest waits in packedArgs.
// A 5 GB trace has 20 million, so every field counts.
type event struct {
	start, duration int64
	self            int64

	name      Text
	signature signature
	thread    int32
	// serial orders events that start and end together: the External id, or a frame's Python id.
	serial int32
	// parent is the enclosing event in the operator tree; a frame's caller; the launch of device work.
	// Until frames are nested, a frame's holds its Python parent id.
	parent eventIndex
	frame  eventIndex // The innermost frame around it.
	path   node

	typ   tables.Type
	kind  tables.CommKind // From its own arguments or an enclosing comm call.
	class tables.Class
	flags tables.Flags
}

func (e *event) end() int64 { return e.start + e.duration }

func (e *event) contains(inner *event) bool { return e.start <= inner.start && inner.end() <= e.end() }

// encloses is contains, but allows for files before PyTorch 2.4. They cut starts and durations to whole microseconds,
// each on its own, so a child can seem to end one microsecond after its parent.
func (e *event) encloses(inner *event) bool {
	const microsecond = 1000
	if e.contains(inner) {
		return true
	}
	return inner.end() == e.end()+microsecond && e.start < inner.start && inner.start < e.end() &&
		e.start%microsecond == 0 && e.duration%microsecond == 0 && inner.start%microsecond == 0
}

// paged is a list that grows without copying, so that growing never needs twice its memory.
type paged[T any] struct {
	pages [][]T
	count int32
}

const pageBits = 12

func (p *paged[T]) at(i int32) *T { return &p.pages[i>>pageBits][i&(1<<pageBits-1)] }

func (p *paged[T]) add(item T) {
	if int(p.count>>pageBits) == len(p.pages) {
		p.pages = append(p.pages, make([]T, 1<<pageBits))
	}
	*p.at(p.count) = item
	p.count++
}

// take returns the items as one list, and lets go of each page as it is copied.
func (p *paged[T]) take() []T {
	list := make([]T, 0, p.count)
	for i, page := range p.pages {
		list, p.pages[i] = append(list, page[:min(len(page), cap(list)-len(list))]...), nil
	}
	*p = paged[T]{}
	return list
}

// A thread is a Thread with the track and the process that it turns out to have.
type thread struct {
	Thread
	track   *track
	process process

	runsBackward bool // The format says that it is an autograd thread.
}

// A process is the process of a job that a thread belongs to. A merged file has several,
// which reuse each other's ids.
type process struct {
	name Text
	rank tables.Packed
}

// admits reports whether events of the two processes can be related.
func (r process) admits(other process) bool {
	return r.name == other.name && (!r.rank.Present() || !other.rank.Present() || r.rank == other.rank)
}

// A recording is one file's events and, as they are derived, their relations.
type recording struct {
	memoryLimit int64 // 0 for none.
	allocations int   // Counts the blocks, also while they are pending.

	meta       tables.Meta
	texts      texts
	events     paged[event]
	args       packedArgs
	signatures signatures
	threads    []thread
	tracks     []*track
	nodes      nodes

	launches    []launch
	work        []work
	flowPoints  paged[FlowPoint]
	sequenced   []sequenced
	blocks      []block
	stepNumbers map[eventIndex]tables.Packed
	callStacks  map[eventIndex]*CallStack

	collectiveNumbers map[eventIndex]tables.Packed
	collectives       []tables.CollectiveRow

	pendingSyncs []Sync
	syncs        []tables.SyncRow

	borrowedAnchors map[eventIndex]interval.Interval // For the device work without a launch call.

	steps     []step
	stepTimes map[eventIndex]int64 // The device work that has each step.
	flows     []tables.FlowRow
	stacks    []stacks // By event; nil for a file without Python stacks.
	gpuRanges gpuRanges
	paths     []tables.PathRow
}

// largeRecording is the size from which a recording's garbage matters.
const largeRecording = 1 << 20

// forceGC frees the lists that a large recording has outgrown or finished with. Left alone, the collector would wait
// for the heap to double. It has little to mark, since the large lists hold no pointers.
func (r *recording) forceGC() {
	if r.events.count >= largeRecording {
		runtime.GC()
	}
}

func (r *recording) at(i eventIndex) *event { return r.events.at(i) }

func (r *recording) process(e *event) process { return r.threads[e.thread].process }
