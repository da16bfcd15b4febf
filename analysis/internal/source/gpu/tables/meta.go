package tables

import (
	"encoding/json"
	"slices"
)

// Meta is what a trace file holds, in brief. Its times are the file's own, without BaseTime.
type Meta struct {
	Format string // The name of the format that the file has.
	Rank   Packed
	// RanksUnstated says that the file may be part of a larger job without saying so. Any ranks of its threads count from 0.
	RanksUnstated bool
	WorldSize     int64
	Worker        string
	BaseTime      int64
	SchemaVersion string
	CUDAVersion   string
	CUPTIVersion  string
	CaptureFlags  map[string]json.RawMessage
	TopLevelKeys  []string

	Timed      bool // It has an event that is the program's time. Start and End span those.
	Start, End int64

	Hardware []Hardware // The devices that the file describes, whether or not they did work.

	Steps   []StepSpan
	Threads []Thread
	Streams []Stream
	Devices []Device // The devices that did work.
	Pools   []Pool

	LeadingGaps []LeadingGap

	HasLaunches, HasPythonStack, HasFlows, HasShapes, HasDeviceProperties, HasComm bool

	Survey  Survey
	Faults  Faults
	Repairs []Repair
	// LostDurations counts, by type, the events that count with a duration of 0 because theirs was not recorded.
	LostDurations [NoEvent]int64
	Caveats       []Caveat
}

// A StepSpan is a numbered step event.
type StepSpan struct {
	Name       string
	Number     int64
	Rank       Packed
	Start, End int64
	Empty      bool // It holds no operator, and launched nothing.
}

// A LeadingGap is a long time before a device's first real work, in which the host was blocked in one call though that work
// had been queued. The device was probably busy with work that was launched before the recording, and so is not in it.
type LeadingGap struct {
	DeviceIndex int64 // An index of Meta.Devices.
	Start, End  int64
	Call        string
}

// A Thread is where events ran, as they name it.
type Thread struct {
	PID, TID, Worker string
	Process          string // Tells apart the processes of a merged file.
	Rank             Packed
}

// A Stream is a rank, device and stream that device work names.
type Stream struct{ Rank, Device, Stream Packed }

// A Device is one device of one process.
type Device struct {
	Rank    Packed
	ID      Packed // Its number within its process.
	Process string // Tells apart the processes of a merged file.
}

// Hardware describes a device. What a file does not say is zero.
type Hardware struct {
	ID              int64
	Name            string
	Major, Minor    int64 // The compute capability.
	Multiprocessors int64
	Memory          int64 // In bytes.
	WarpSize        int64 // It is 32 on NVIDIA's devices and mostly 64 on AMD's, whose compute capabilities overlap.
}

// HardwareOf returns the description of a device. A process that sees only some of a host's devices may number them
// differently from its events, so the first one stands in for a device that is not listed.
func (m *Meta) HardwareOf(device Packed) (Hardware, bool) {
	if len(m.Hardware) == 0 {
		return Hardware{}, false
	}
	return m.Hardware[max(slices.IndexFunc(m.Hardware, func(h Hardware) bool { return Pack(h.ID) == device }), 0)], true
}

// A Pool is the memory of one device.
type Pool struct {
	Device
	DeviceType int32 // 0 is the host.
	Relative   bool  // The file has no totals, so they are counted from the start of the recording.
	Addressed  bool  // Frees can be matched with allocations.
}

// A Survey counts what the file's entries have.
type Survey struct {
	Raw, Events, Markers        int64
	Phases, Categories, ArgKeys map[string]int64
	Types                       [NoEvent]int64
	Coverage                    map[string]int64 // The events that have each typed argument.
}

// Faults count what shows that a capture may mislead.
type Faults struct {
	LostWork      int64 // The calls with LostWorkFlag.
	CollidingWork int64 // The device work with CollidingFlag.
	EarlyWork     int64 // The device work that starts before its launch call does.
	// UnknownKinds counts the events that have a duration but are of no known kind, by what the file calls them.
	UnknownKinds map[string]int64
}

// A Repair is one kind of damage that was mended or stepped over.
type Repair struct {
	What     string
	LostData bool // Events were dropped, so totals may be too low.
	Tally
}

// A Caveat is a limit of the way in which the file was recorded, in the words of its format.
type Caveat struct{ Code, Message, Hint string }

// EachRank yields every rank that the meta holds, so that they can be changed together.
func (m *Meta) EachRank(yield func(*Packed) bool) {
	ranks := []*Packed{&m.Rank}
	for i := range m.Steps {
		ranks = append(ranks, &m.Steps[i].Rank)
	}
	for i := range m.Threads {
		ranks = append(ranks, &m.Threads[i].Rank)
	}
	for i := range m.Streams {
		ranks = append(ranks, &m.Streams[i].Rank)
	}
	for i := range m.Devices {
		ranks = append(ranks, &m.Devices[i].Rank)
	}
	for i := range m.Pools {
		ranks = append(ranks, &m.Pools[i].Rank)
	}
	slices.Values(ranks)(yield)
}

// A Tally counts repairs, and has the offset in the file of the first, or NoOffset.
type Tally struct{ Count, First int64 }

// Add counts repairs that were made later in the file.
func (t *Tally) Add(later Tally) {
	if t.Count == 0 {
		t.First = later.First
	}
	t.Count += later.Count
}

// Repaired notes a kind of repair, if any was made.
func (m *Meta) Repaired(what string, tally Tally) {
	if tally.Count > 0 {
		m.Repairs = append(m.Repairs, Repair{What: what, Tally: tally})
	}
}

// Lost notes a kind of repair that dropped events, if any was made.
func (m *Meta) Lost(what string, tally Tally) {
	if tally.Count > 0 {
		m.Repairs = append(m.Repairs, Repair{What: what, LostData: true, Tally: tally})
	}
}
