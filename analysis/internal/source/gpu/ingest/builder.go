// Package ingest turns the events of one trace file into its cached tables. It derives how they nest, which call launched
// each piece of device work, their steps and their Python stacks. It knows no file format: each one feeds a Builder.
package ingest

import (
	"cmp"
	"context"
	"runtime/debug"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An Event is what a format knows of one event. Fields that it does not know stay zero.
type Event struct {
	Type            tables.Type
	Name            Text
	Thread          ThreadIndex
	Start, Duration int64 // Nanoseconds. The builder repairs those that cannot be right.
	Extent          Extent
	Origin          tables.Origin

	// Args is its signature.
	Args [tables.ArgCount]Text

	ExternalID  tables.Packed // The profiler's id for an operator, which its launch calls and device work repeat.
	Correlation tables.Packed // Device work has the correlation id of its launch call.
	Device      tables.Packed
	TrackDevice tables.Packed // For device work that names no Device: the one on whose track it was recorded.
	Stream      tables.Packed
	Bytes       tables.Packed
	Step        tables.Packed // A step's number. For another event, the step to give it if it lies in none.

	// CollectiveNumber is the place of a collective among those of its process group, on which all members agree.
	CollectiveNumber tables.Packed

	// These are for Python frames.
	FrameID, CallerID tables.Packed

	// These are for operators.
	Backward  bool          // It ran in the backward pass. The builder also tells that from autograd's names.
	Sequence  tables.Packed // A forward operator shares this number with its backward.
	CallStack *CallStack    // For a file that lists an operator's frames rather than record them as events.

	// Allocation is for a memory event that allocated or freed Bytes.
	Allocation *Allocation
}

// An Extent says how an event's time was recorded.
type Extent uint8

// The extents.
const (
	Whole   Extent = iota // It has a start and a duration.
	Begins                // It lasts until the matching Ends on its thread.
	Ends                  // It only closes the latest Begins on its thread.
	Instant               // It takes no part in nesting, as metadata and counters do not.
)

// A Thread is where events ran: a host thread, or a device's stream.
type Thread struct {
	PID, TID, Worker Text
	Process          Text          // Tells apart the processes of a merged file, which reuse each other's ids.
	Rank             tables.Packed // Absent if it is that of the whole file.
}

// A ThreadIndex stands for a Thread that a Builder has been given.
type ThreadIndex = int32

// A CallStack lists Python frames, outermost first. Events with the same frames should share one.
type CallStack struct {
	Frames []string
	path   node // Set when it is first used.
}

// An Allocation describes a block of memory that was allocated or freed.
type Allocation struct {
	Address             int64         // 0 if it is not known.
	DeviceType          int32         // A c10::DeviceType.
	Allocated, Reserved tables.Packed // The device's totals afterwards.
}

// A Builder collects the events of one file, in any order, and then writes its tables. It is for one goroutine.
type Builder struct {
	*recording
	lastGC int64 // How many events and flow points there were at the last forced collection.

	threadIndexes map[Thread]ThreadIndex
	recentThreads [2]ThreadIndex // Launch calls alternate with their kernels, so most events have one of the last two.

	// The recording's lists, until their lengths are known.
	pending struct {
		launches  paged[launch]
		work      paged[work]
		sequenced paged[sequenced]
		blocks    paged[block]
	}

	timing
}

// NewBuilder returns a builder that may take so many bytes of memory; 0 is no limit.
func NewBuilder(memory int64) *Builder {
	b := &Builder{
		recording: &recording{
			stepNumbers: map[eventIndex]tables.Packed{}, collectiveNumbers: map[eventIndex]tables.Packed{}, callStacks: map[eventIndex]*CallStack{},
		},
		threadIndexes: map[Thread]ThreadIndex{},
	}
	b.memoryLimit = memory
	b.texts.intern("unknown")
	return b
}

// unknownName is the first text of every recording, and names the events that have no name.
const unknownName Text = 1

// Meta returns the file's description, for the format to fill in what the file says of itself. Write adds the rest.
func (b *Builder) Meta() *tables.Meta { return &b.meta }

// Text returns the number that stands for a text.
func (b *Builder) Text(text string) Text { return b.texts.intern(text) }

// Thread returns the number that stands for a thread.
func (b *Builder) Thread(key Thread) ThreadIndex {
	for _, index := range b.recentThreads {
		if len(b.threads) > 0 && b.threads[index].Thread == key {
			return index
		}
	}
	index, ok := b.threadIndexes[key]
	if !ok {
		index = ThreadIndex(len(b.threads))
		b.threadIndexes[key], b.threads = index, append(b.threads, thread{Thread: key})
	}
	b.recentThreads = [2]ThreadIndex{index, b.recentThreads[0]}
	return index
}

// Add adds an event. It does not keep the pointer, so a format can reuse one Event.
func (b *Builder) Add(from *Event) {
	at := placed{b.events.count, from.Origin.Offset}
	e := event{
		start: from.Start, duration: from.Duration, typ: from.Type, name: max(from.Name, unknownName),
		signature: b.signatures.intern(&from.Args), thread: from.Thread, parent: none, frame: none,
	}
	if from.Extent == Begins || from.Extent == Ends {
		b.halves = append(b.halves, at)
	}
	if from.Extent == Ends || from.Extent == Instant {
		e.flags |= tables.InstantFlag
	}
	b.checkTime(&e, at)
	if e.typ != tables.Other {
		b.noteRelations(at.event, &e, from)
	}
	b.events.add(e)
	b.args.write(&eventArgs{from.Origin, [argCount]tables.Packed{
		externalArg: from.ExternalID, correlationArg: from.Correlation, deviceArg: from.Device,
		streamArg: from.Stream, bytesArg: from.Bytes, stepArg: from.Step,
	}})
}

// noteRelations keeps the fields that deriving the event's relations will need.
func (b *Builder) noteRelations(index eventIndex, e *event, from *Event) {
	e.serial = int32(from.ExternalID.Value())
	e.kind = b.texts.at(from.Args[tables.ArgCollective]).kind
	if e.typ.OnDevice() && from.Args[tables.ArgCollective] != 0 {
		e.class = tables.CommClass
	}
	if from.CollectiveNumber.Present() && from.CollectiveNumber.Value() >= 0 {
		b.collectiveNumbers[index] = from.CollectiveNumber
	}
	switch {
	case e.typ == tables.Step && from.Step.Present():
		b.stepNumbers[index] = from.Step
	case e.typ == tables.Python:
		e.serial = int32(from.FrameID.Value())
		if from.CallerID.Present() {
			e.parent = int32(from.CallerID.Value())
		}
		b.meta.HasPythonStack = b.meta.HasPythonStack || from.FrameID.Present()
	case e.typ == tables.Operator:
		b.noteOperator(index, e, from)
	case e.typ.Launches() && from.Correlation.Present():
		b.pending.launches.add(launch{from.Correlation, index})
	case e.typ == tables.Memory && from.Allocation != nil:
		b.allocations++
		b.pending.blocks.add(block{Allocation: *from.Allocation, bytes: from.Bytes.Value(), device: int32(from.Device.Value()), event: index})
	case e.typ.OnDevice():
		b.pending.work.add(work{event: index, correlation: from.Correlation, device: cmp.Or(from.Device, from.TrackDevice)})
	}
}

func (b *Builder) noteOperator(index eventIndex, e *event, from *Event) {
	if from.Backward || b.texts.at(e.name).backward {
		e.flags |= tables.BackwardFlag
	}
	if from.Sequence.Present() && from.Sequence.Value() >= 0 {
		b.pending.sequenced.add(sequenced{from.Sequence.Value(), index})
	}
	if from.CallStack != nil {
		b.callStacks[index], b.meta.HasPythonStack = from.CallStack, true
	}
}

// Write derives the relations between the events, and writes the tables into dir. The builder cannot be used afterwards.
func (b *Builder) Write(ctx context.Context, dir string) error {
	if b.events.count >= largeRecording {
		defer debug.FreeOSMemory() // DuckDB comes next, and cannot use what Go keeps.
	}
	b.launches, b.work = b.pending.launches.take(), b.pending.work.take()
	b.forceGC()
	b.sequenced, b.blocks = b.pending.sequenced.take(), b.pending.blocks.take()
	b.settleTimes()
	b.meta.Survey.Events, b.meta.Survey.Markers = int64(b.events.count), int64(b.flowPoints.count)
	b.args.rewind()
	if err := b.derive(ctx); err != nil {
		return err
	}
	return b.write(ctx, dir)
}
