package tables

// Type is what an event is. Its numbers are stored in the cache.
type Type uint8

// The types. Of two events that start and end together, the one with the lower type encloses the other.
const (
	Step Type = iota
	Annotation
	Python
	Operator
	Comm
	Runtime
	Driver
	Memory
	Kernel
	Memcpy
	Memset
	Other // Not the program's time: metadata, the profiler's own spans, waits and unknown categories.

	// NoEvent marks a text that names no event, and the path node at which an autograd thread joins the step's.
	NoEvent
)

var typeNames = [...]string{
	Step: "step", Annotation: "annotation", Python: "python", Operator: "cpu-op", Comm: "comm",
	Runtime: "runtime", Driver: "driver", Memory: "memory",
	Kernel: "kernel", Memcpy: "memcpy", Memset: "memset", Other: "other", NoEvent: "",
}

func (t Type) String() string { return typeNames[t] }

// OnDevice reports whether t is device work: a kernel, a copy or a fill.
func (t Type) OnDevice() bool { return Kernel <= t && t <= Memset }

// Launches reports whether t is a call that can launch device work.
func (t Type) Launches() bool { return t == Runtime || t == Driver }

// IsCall reports whether t is an operator or a launch call: time that a Python frame spent outside Python.
func (t Type) IsCall() bool { return Operator <= t && t <= Driver }
