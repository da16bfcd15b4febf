package kineto

import "runtime"

// A ref is the index of an event in its file: its place among the entries that are events.
type ref = int32

const none ref = -1

// An event is what must stay in memory until the relations are known. The rest waits in the spill.
// A 5 GB trace has 20 million, so every field counts.
type event struct {
	start, duration int64
	self            int64

	name, shape text
	thread      int32
	// serial orders events that start and end together: the External id, or a frame's Python id.
	serial int32
	// parent is the enclosing event in the operator tree; a frame's caller; the launch of device work.
	// Until frames are nested, a frame's holds its Python parent id.
	parent ref
	frame  ref // The innermost frame around it.
	path   node

	typ   Type
	kind  CommKind // From its own arguments or an enclosing comm call.
	flags flags
}

func (e *event) end() int64 { return e.start + e.duration }

func (e *event) contains(inner *event) bool { return e.start <= inner.start && inner.end() <= e.end() }

type flags uint8

const (
	instantFlag    flags = 1 << iota // It has no extent: metadata, a counter, or the end of a pair.
	untimedFlag                      // Its time was lost.
	backwardFlag                     // It is a node of the autograd graph.
	repeatedFlag                     // It is a frame inside another call of its function.
	chargedFlag                      // It is the first work of its launch call, which is charged to it.
	tracedBackFlag                   // It is an autograd node whose forward operator is known.
)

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

// An optional is an integer argument that may be absent.
type optional struct {
	value int64
	ok    bool
}

func some(value int64, ok bool) optional { return optional{value, ok} }

func (o optional) or(other optional) optional {
	if o.ok {
		return o
	}
	return other
}

// A thread is the process, thread, rank and worker that events name.
type thread struct {
	threadKey
	track *track
	realm realm
}

type threadKey struct {
	pid, tid, worker text
	rank             optional
}

// A realm is the one process of a job that a thread belongs to. A merged file has several,
// which reuse each other's ids.
type realm struct {
	prefix string // See ProcessOf.
	rank   optional
}

// admits reports whether events of the two realms can be related.
func (r realm) admits(other realm) bool {
	return r.prefix == other.prefix && (!r.rank.ok || !other.rank.ok || r.rank == other.rank)
}

// A recording is one file's events and, as they are derived, their relations.
type recording struct {
	meta    Meta
	texts   texts
	events  paged[event]
	spill   spill
	threads []thread
	tracks  []*track
	nodes   nodes

	launches   []launch
	work       []work
	markers    paged[marker]
	sequenced  []sequenced
	blocks     []block
	groups     map[ref]text // The process groups that events name.
	callStacks map[ref]text

	steps     []step
	stepTimes map[ref]int64 // The device work that has each step.
	flows     []FlowRow
	stacks    []stacks // By event; nil for a file without Python stacks.
	reach     reaches
}

// tidyEvents is the size from which a recording's garbage matters.
const tidyEvents = 1 << 20

// tidy frees the lists that a large recording has outgrown or finished with. Left alone, the collector would wait
// for the heap to double. It has little to mark, since the large lists hold no pointers.
func (r *recording) tidy() {
	if r.events.count >= tidyEvents {
		runtime.GC()
	}
}

func (r *recording) at(i ref) *event { return r.events.at(i) }

func (r *recording) realm(e *event) realm { return r.threads[e.thread].realm }
