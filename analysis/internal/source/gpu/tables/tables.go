// Package tables describes the cached tables of one trace file, and reads and writes them.
// They are the same whatever format the file had.
package tables

// Version names the layout of a cache entry and the rules that fill it. Change it whenever either changes.
// The rules include those behind an index's digests: a device's windows, the collectives' parts and the findings.
const Version = "gpu-3"

// The files of a cache entry. Each holds only what follows from the one trace file.
const (
	MetaFile        = "meta.json"
	EventsFile      = "events.parquet"
	WorkFile        = "work.parquet"
	MemoryFile      = "memory.parquet"
	FlowsFile       = "flows.parquet"
	NamesFile       = "names.parquet"
	PathsFile       = "paths.parquet"
	SumsFile        = "sums.parquet"
	SignaturesFile  = "signatures.parquet"
	CollectivesFile = "collectives.parquet"
	SyncsFile       = "syncs.parquet"
)

// Files lists them.
var Files = []string{MetaFile, EventsFile, NamesFile, PathsFile, SumsFile, WorkFile, MemoryFile, FlowsFile, SignaturesFile, CollectivesFile, SyncsFile}

// No column is nullable, since plain integers are the quickest to write and read. Instead:
//   - a text, a call path or a signature is its id, and 0 is none;
//   - another event is its index, and -1 is none;
//   - an integer that may be absent is Packed.

// An EventRow is an event with its relations. Rows are in the order of the file.
type EventRow struct {
	Event    int32 `parquet:"event"`
	Type     int32 `parquet:"type"`
	Name     int64 `parquet:"name,dict"`
	Start    int64 `parquet:"start"`
	Duration int64 `parquet:"duration"`
	Self     int64 `parquet:"self"`
	Flags    int32 `parquet:"flags"`
	Class    int32 `parquet:"builtin_class"`

	// GPU is the time of the device work that the event is, or that was launched under it.
	GPU int64 `parquet:"gpu"`
	// GPUOffset is the offset of that work in the concatenation of all device work, in launch order.
	// The device time of any set of events is therefore the length of a union of ranges, however the events nest.
	GPUOffset int64 `parquet:"gpu_offset"`
	// StepGPU is, for a step, the device work that has this step, whatever thread launched it.
	StepGPU int64 `parquet:"step_gpu"`

	Thread int32  `parquet:"thread"` // An index of Meta.Threads.
	Rank   Packed `parquet:"rank"`
	Device Packed `parquet:"device"`
	Stream Packed `parquet:"stream"`
	Step   Packed `parquet:"step"`

	External    Packed `parquet:"external"`
	Correlation Packed `parquet:"correlation"`
	Bytes       Packed `parquet:"bytes"`

	StepEvent int32 `parquet:"step_event"`
	Parent    int32 `parquet:"parent"` // For a frame its caller; for device work its launch call.
	Frame     int32 `parquet:"frame"`
	// An event belongs to the step that contains its anchor. That is its launch call for device work, and otherwise
	// mostly the event itself; work without a launch call borrows an anchor from the work around it.
	// These are the times from the anchor's start to the event's, and from its end to the event's.
	// An event without an anchor has one that ends after every step.
	SinceAnchorStart int64 `parquet:"since_anchor_start"`
	SinceAnchorEnd   int64 `parquet:"since_anchor_end"`

	Path            int64 `parquet:"path,dict"`             // In the operator tree, itself included; for device work, its launch call's.
	AttributedStack int64 `parquet:"attributed_stack,dict"` // The Python frames that it is charged to.
	CallStack       int64 `parquet:"call_stack,dict"`       // The frames and operators that were running.

	// Signature is the id of its arguments. Queries group by its shape, which has a column of its own as well.
	Signature int64 `parquet:"signature,dict"`
	Shape     int64 `parquet:"shape,dict"`
	CommKind  int32 `parquet:"comm_kind"` // What kind it is, if it is communication.

	// These are its Origin.
	Position int64 `parquet:"position"`
	Offset   int64 `parquet:"text_offset"`
	Length   int32 `parquet:"text_length"`
}

// NoAnchor is the SinceAnchorEnd of an event without an anchor. It puts the anchor's end a year later, past every step.
const NoAnchor int64 = -366 * 24 * 3600 * 1e9

// Flags are facts about an event, a bit each.
type Flags uint8

// The flags.
const (
	InstantFlag    Flags = 1 << iota // It has no extent: metadata, a counter, or the end of a pair.
	UntimedFlag                      // Its time was lost.
	BackwardFlag                     // It is a node of the autograd graph.
	RepeatedFlag                     // It is a frame inside another call of its function.
	ChargedFlag                      // It is the first work of its launch call, which is charged to it.
	TracedBackFlag                   // It is an autograd node whose forward operator is known.
	LostWorkFlag                     // It is a call that launched a kernel, which the file does not have.
	CollidingFlag                    // It is device work whose launch call is a guess, since several processes have its correlation id.
)

// An Origin says where a file holds an event. Only the file's format knows how to read it from there.
type Origin struct {
	Position       int64 // Its place among the file's entries.
	Offset, Length int64 // Of its text. With NoOffset, the format may give Length a meaning of its own.
}

// NoOffset is the offset of what lies in a file that is no text.
const NoOffset = -1

// An Original is an event as its file has it.
type Original struct {
	Category, Phase, PID, TID any // Nil if the file does not say.
	Args                      map[string]any
	Whole                     map[string]any
}

// A WorkRow is device work that has a time, and the idle time before it. Rows are ordered by device and start.
// Columns that an EventRow has too mean the same.
type WorkRow struct {
	Event            int32  `parquet:"event"`
	DeviceIndex      int32  `parquet:"device_index"` // An index of Meta.Devices.
	Type             int32  `parquet:"type"`
	Name             int64  `parquet:"name,dict"`
	Class            int32  `parquet:"builtin_class"`
	Start            int64  `parquet:"start"`
	Duration         int64  `parquet:"duration"`
	Step             Packed `parquet:"step"`
	SinceAnchorStart int64  `parquet:"since_anchor_start"`
	SinceAnchorEnd   int64  `parquet:"since_anchor_end"`

	// The rest is 0 unless the device was idle when the work began.
	Gap        int64 `parquet:"gap"`
	Cause      int32 `parquet:"cause"`
	HostOp     int64 `parquet:"host_op,dict"`
	Before     int32 `parquet:"before_event"`
	BeforeType int32 `parquet:"before_type"`
	BeforeName int64 `parquet:"before_name,dict"`
}

// A Cause is why a device was idle. Its numbers are stored in the cache.
type Cause int32

// The causes.
const (
	NoGap        Cause = iota
	HostCause          // The next launch call ended after the gap's midpoint: the device was waiting for work.
	DeviceCause        // The work had been queued by then.
	UnknownCause       // The next work has no launch call.
)

// Causes names each Cause.
var Causes = []string{NoGap: "", HostCause: "host", DeviceCause: "device", UnknownCause: "unknown"}

// A MemoryRow is an allocation or a free. Rows are in order of time.
type MemoryRow struct {
	Position        int32  `parquet:"position"`
	Event           int32  `parquet:"event"`
	Pool            int32  `parquet:"pool"` // An index of Meta.Pools.
	Start           int64  `parquet:"start"`
	Step            Packed `parquet:"step"`
	Path            int64  `parquet:"path,dict"`
	AttributedStack int64  `parquet:"attributed_stack,dict"`
	Bytes           int64  `parquet:"bytes"`
	Allocated       int64  `parquet:"allocated"` // The pool's total afterwards.
	Reserved        int64  `parquet:"reserved"`
	Freed           int32  `parquet:"freed"` // The position of its free; the largest int32 if there is none.
}

// A FlowRow is an arrow from one event to another.
type FlowRow struct {
	Source int32 `parquet:"source"`
	Target int32 `parquet:"target"`
}

// A NameRow is a text, and the events of one type that it names.
type NameRow struct {
	ID    int64  `parquet:"id,plain"`
	Text  string `parquet:"text,snappy"`
	Type  int32  `parquet:"type"` // NoEvent for a text that names none.
	Count int64  `parquet:"count"`
	Total int64  `parquet:"total"`
	// Nests says that device work can lie under two events of this name at once.
	Nests bool `parquet:"nests"`
}

// A SumRow sums up the durations of the events of one name and type.
type SumRow struct {
	Name  int64 `parquet:"name,plain"`
	Type  int32 `parquet:"type"`
	Count int64 `parquet:"count"`
	Total int64 `parquet:"total"`
	Min   int64 `parquet:"min"`
	Max   int64 `parquet:"max"`
	Self  int64 `parquet:"self"`
	GPU   int64 `parquet:"gpu"` // The device work that they are or launched, each kernel once.
	P50   int64 `parquet:"p50"`
	P95   int64 `parquet:"p95"`
	P99   int64 `parquet:"p99"`
}
