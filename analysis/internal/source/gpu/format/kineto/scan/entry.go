package scan

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Symbol stands for a text. It indexes the Symbols of the batch that it came in; 0 is no text.
type Symbol int32

// An Int is an integer argument of events.
type Int uint8

// The integer arguments that are kept.
const (
	ExternalID Int = iota
	Correlation
	Device
	Stream
	Bytes
	Step
	Rank
	PythonID
	PythonParent
	Sequence
	ForwardThread
	TotalAllocated
	TotalReserved
	Address
	DeviceType
	EventStream
	RecordCorrelation
	CollectiveNumber
	intCount
)

// A Text is a text argument of events.
type Text uint8

// The text arguments that are kept. The first tables.ArgCount are those of an event's signature, by their tables.Arg.
const (
	Worker Text = Text(tables.ArgCount) + iota
	CallStack
	TaskType
	MetadataName
	textCount
)

// The spellings of each argument. Of several in one event, the earliest here wins.
var (
	intKeys = [intCount][]string{
		ExternalID:       {"External id", "external id", "external_id", "externalId", "External ID"},
		Correlation:      {"correlation", "Correlation", "correlation id", "Correlation ID", "correlationId"},
		Device:           {"device", "device_id", "Device Id", "device id", "Device", "cuda device", "inDevice"},
		Stream:           {"stream", "stream_id", "Stream Id", "stream id", "sycl queue", "Physic Stream Id"},
		Bytes:            {"bytes", "Bytes", "Num Bytes", "num_bytes"},
		Step:             {"step", "Profiler Step", "profiler_step"},
		Rank:             {"rank", "global rank"}, // Not "Rank", which is local to a process group.
		PythonID:         {"Python id", "Python ID", "python_id"},
		PythonParent:     {"Python parent id", "Python Parent ID", "python_parent_id"},
		Sequence:         {"Sequence number"},
		ForwardThread:    {"Fwd thread id"},
		TotalAllocated:   {"Total Allocated"},
		TotalReserved:    {"Total Reserved"},
		Address:          {"Addr"},
		CollectiveNumber: {"Seq"},
		DeviceType:       {"Device Type"},

		EventStream:       {"wait_on_stream"},
		RecordCorrelation: {"wait_on_cuda_event_record_corr_id"},
	}
	textKeys = [textCount][]string{
		tables.ArgTypes:       {"Input type"},
		tables.ArgStrides:     {"Input Strides"},
		tables.ArgScalars:     {"Concrete Inputs"},
		tables.ArgShapes:      {"Input Dims", "Input dims", "Input Shapes", "Input shapes", "input_shapes", "shape"},
		Worker:                {"worker", "worker_id", "Worker"},
		tables.ArgCollective:  {"Collective name"},
		tables.ArgGroup:       {"Process Group Name"},
		tables.ArgGroupRanks:  {"Process Group Ranks"},
		tables.ArgGroupSize:   {"Group size"},
		tables.ArgInElements:  {"In msg nelems"},
		tables.ArgOutElements: {"Out msg nelems"},
		tables.ArgPeer:        {"Dst Rank", "Src Rank"},
		tables.ArgElementType: {"dtype"},
		tables.ArgGrid:        {"grid"},
		tables.ArgBlock:       {"block"},
		tables.ArgRegisters:   {"registers per thread"},
		tables.ArgOccupancy:   {"est. achieved occupancy %", "theoretical occupancy %"},
		tables.ArgKernel:      {"kernel"},
		tables.ArgKernelFLOPs: {"kernel_flop"},
		tables.ArgKernelGB:    {"kernel_num_gb"},
		TaskType:              {"Task Type"},
		MetadataName:          {"name"},
		CallStack:             {"Call stack"},
	}
)

// An Entry is an element of traceEvents that has a time.
type Entry struct {
	Start, Duration int64 // Nanoseconds, as written: the duration may be negative.
	FlowID          int64 // A number as it is; any other id, hashed.
	HasFlowID       bool

	Offset   int64 // Of its text within the file's, after inflating.
	Length   int32
	Position int32 // Among the elements of its batch, timed or not.

	Name, Category, Phase, PID, TID Symbol

	// Texts holds an array, as a shape is, without white space.
	Texts [textCount]Symbol

	ints [intCount]int64
	// The place of the spelling that gave each argument, from 1; 0 for an argument that is absent.
	intSpelling  [intCount]uint8
	textSpelling [textCount]uint8
}

// Int returns an integer argument.
func (e *Entry) Int(arg Int) (value int64, ok bool) { return e.ints[arg], e.intSpelling[arg] != 0 }

// Packed returns an integer argument as the tables hold it.
func (e *Entry) Packed(arg Int) tables.Packed { return tables.PackIf(e.Int(arg)) }

// A Batch is what one stretch of a file holds. It is valid only until the function that is given it returns.
type Batch struct {
	Entries  []Entry
	Elements int32 // Of traceEvents, timed or not.
	// ProcessNames are what its metadata calls processes. That often has no time, and so is no entry.
	ProcessNames []ProcessName

	// Symbols holds the text of each symbol. Batches with the same Table number them alike,
	// and a later one's list extends an earlier one's.
	Symbols []string
	Table   int

	start, end int64 // The stretch.
	next       state
	properties []property
	repairs    Repairs
	counts     [surveyCount][]int32 // By symbol.
	final      bool
	bare       bool // It begins a file that is a bare array.
}

// A ProcessName is the name of a pid.
type ProcessName struct{ PID, Name Symbol }

// What a survey counts over all elements.
const (
	phases = iota
	categories
	argKeys
	surveyCount
)

func (b *Batch) count(what int, symbol Symbol) {
	for int(symbol) >= len(b.counts[what]) {
		b.counts[what] = append(b.counts[what], 0)
	}
	b.counts[what][symbol]++
}
