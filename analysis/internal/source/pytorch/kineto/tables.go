package kineto

// Version names the layout of a cache entry and the rules that fill it. Change it whenever either changes.
const Version = "kineto-7"

// The files of a cache entry. Each holds only what follows from the one trace file.
const (
	MetaFile   = "meta.json"
	EventsFile = "events.parquet"
	WorkFile   = "work.parquet"
	MemoryFile = "memory.parquet"
	FlowsFile  = "flows.parquet"
	NamesFile  = "names.parquet"
	PathsFile  = "paths.parquet"
	SumsFile   = "sums.parquet"
)

// Files lists them.
var Files = []string{MetaFile, EventsFile, NamesFile, PathsFile, SumsFile, WorkFile, MemoryFile, FlowsFile}

// No column is nullable, since plain integers are the quickest to write and read. Instead:
//   - a text or a call path is its id, and 0 is none;
//   - another event is its index, and -1 is none;
//   - a column marked packed holds Pack of its value.

// Pack stores an integer that may be absent: as 0 if it is, and otherwise moved up by one unless it is negative.
func Pack(value int64, ok bool) int64 {
	switch {
	case !ok:
		return 0
	case value >= 0 && value+1 > 0:
		return value + 1
	}
	return value
}

func unpack(packed int64) optional {
	if packed > 0 {
		return optional{packed - 1, true}
	}
	return optional{packed, packed != 0}
}

func (o optional) packed() int64 { return Pack(o.value, o.ok) }

func (o optional) pointer() *int64 {
	if !o.ok {
		return nil
	}
	return &o.value
}

// An EventRow is an event with its relations. Rows are in the order of the file.
type EventRow struct {
	Event    int32 `parquet:"event"`
	Type     int32 `parquet:"type"`
	Name     int64 `parquet:"name,dict"`
	Start    int64 `parquet:"start"`
	Duration int64 `parquet:"duration"`
	Self     int64 `parquet:"self"`
	Flags    int32 `parquet:"flags"`

	// GPU is the device time under the event, and Reach where that lies on the line that reaches describes.
	GPU   int64 `parquet:"gpu"`
	Reach int64 `parquet:"reach"`
	// StepGPU is, for a step, the device work that has this step, whatever thread launched it.
	StepGPU int64 `parquet:"step_gpu"`

	Thread int32 `parquet:"thread"` // An index of Meta.Threads.
	Rank   int64 `parquet:"rank"`   // Packed, as are the next six.
	Device int64 `parquet:"device"`
	Stream int64 `parquet:"stream"`
	Step   int64 `parquet:"step"`

	External    int64 `parquet:"external"`
	Correlation int64 `parquet:"correlation"`
	Bytes       int64 `parquet:"bytes"`

	StepEvent int32 `parquet:"step_event"`
	Parent    int32 `parquet:"parent"` // For a frame its caller; for device work its launch call.
	Frame     int32 `parquet:"frame"`
	// The time that decides its step, which for device work is its launch call's, begins Lead before it
	// and ends Trail before its end. If there is none, that end is later than any step's.
	Lead  int64 `parquet:"lead"`
	Trail int64 `parquet:"trail"`

	Path   int64 `parquet:"path,dict"`   // In the operator tree, itself included; for device work, its launch call's.
	Stack  int64 `parquet:"stack,dict"`  // The Python frames that it is charged to.
	Actual int64 `parquet:"actual,dict"` // The frames and operators that were running.
	Shape  int64 `parquet:"shape,dict"`

	CommKind     int32 `parquet:"comm_kind"` // What kind it is, if it is communication.
	ProcessGroup int64 `parquet:"process_group,dict"`

	// Where it is in traceEvents, and in the file's text.
	Position int64 `parquet:"position"`
	Offset   int64 `parquet:"text_offset"`
	Length   int32 `parquet:"text_length"`
}

// The bits of EventRow.Flags.
const (
	UntimedFlag    = int32(untimedFlag)
	ChargedFlag    = int32(chargedFlag)
	TracedBackFlag = int32(tracedBackFlag)
	RepeatedFlag   = int32(repeatedFlag)
)

// A WorkRow is device work that has a time, and the idle time before it. Rows are ordered by unit and start.
type WorkRow struct {
	Event    int32 `parquet:"event"`
	Unit     int32 `parquet:"unit"` // An index of Meta.Units.
	Type     int32 `parquet:"type"`
	Name     int64 `parquet:"name,dict"`
	Start    int64 `parquet:"start"`
	Duration int64 `parquet:"duration"`
	Step     int64 `parquet:"step"` // Packed.
	Lead     int64 `parquet:"lead"`
	Trail    int64 `parquet:"trail"`

	// The rest is 0 unless the device was idle when the work began.
	Gap        int64 `parquet:"gap"`
	Cause      int32 `parquet:"cause"`
	HostOp     int64 `parquet:"host_op,dict"`
	Before     int32 `parquet:"before_event"`
	BeforeType int32 `parquet:"before_type"`
	BeforeName int64 `parquet:"before_name,dict"`
}

// A MemoryRow is an allocation or a free. Rows are in order of time.
type MemoryRow struct {
	Position  int32 `parquet:"position"`
	Event     int32 `parquet:"event"`
	Pool      int32 `parquet:"pool"` // An index of Meta.Pools.
	Start     int64 `parquet:"start"`
	Step      int64 `parquet:"step"` // Packed.
	Path      int64 `parquet:"path,dict"`
	Stack     int64 `parquet:"stack,dict"`
	Bytes     int64 `parquet:"bytes"`
	Allocated int64 `parquet:"allocated"` // The pool's total afterwards.
	Reserved  int64 `parquet:"reserved"`
	Freed     int32 `parquet:"freed"` // The position of its free; the largest int32 if there is none.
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
	Comm  bool   `parquet:"comm"`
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

// A PathRow is a call path. It comes after its parent.
type PathRow struct {
	ID       int64 `parquet:"id,plain"`
	Parent   int32 `parquet:"parent"` // Its row, from 1; 0 for the empty path.
	Name     int64 `parquet:"name,dict"`
	Type     int32 `parquet:"type"`
	Backward bool  `parquet:"backward"`
}
