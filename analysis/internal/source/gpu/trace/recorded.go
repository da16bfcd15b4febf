package trace

import (
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Recorded is something that a capture may or may not have recorded. Without it, some answers would be zeros.
type Recorded int

// What can be recorded. The zero value stands for nothing in particular, which every trace has.
const (
	DeviceWork   Recorded = iota + 1
	Launches              // The calls that launched the device work.
	Operators             // Operators, or at least launch calls.
	Shapes                // The operators' input shapes.
	Stacks                // Python stacks, as frames or as an argument of operators.
	Frames                // Python frames as events.
	Modules               // Frames of nn.Module calls.
	MemoryEvents          // Allocations and frees.
	Addresses             // The addresses that match frees with allocations.
	Steps
	Flows
	StepKinds // An inference server's annotations of what its steps do.
)

// Has reports whether the trace recorded something.
func (t *Trace) Has(what Recorded) bool {
	anyFile := func(test func(*File) bool) bool { return slices.ContainsFunc(t.Files, test) }
	if t.capture != nil && slices.Contains([]Recorded{Operators, Shapes, Stacks}, what) && t.capture.Has(what) {
		return true
	}
	switch what {
	case StepKinds:
		found, _ := t.batches()
		return found != nil && t.Has(Steps)
	case DeviceWork:
		return t.Counts[tables.Kernel]+t.Counts[tables.Memcpy]+t.Counts[tables.Memset] > 0
	case Launches:
		return anyFile(func(f *File) bool { return f.HasLaunches })
	case Operators:
		return t.Counts[tables.Operator] > 0 || t.Has(Launches)
	case Shapes:
		return anyFile(func(f *File) bool { return f.HasShapes })
	case Stacks:
		return anyFile(func(f *File) bool { return f.HasPythonStack })
	case Frames:
		return t.Counts[tables.Python] > 0
	case Modules:
		return t.Names.Any((*Name).IsModule)
	case MemoryEvents:
		return anyFile(func(f *File) bool { return len(f.Pools) > 0 })
	case Addresses:
		return anyFile(func(f *File) bool {
			return slices.ContainsFunc(f.Pools, func(p tables.Pool) bool { return p.Addressed })
		})
	case Steps:
		return len(t.Steps) > 0
	case Flows:
		return anyFile(func(f *File) bool { return f.HasFlows })
	}
	return true
}

// HasOperatorEvents reports whether the trace, or the capture of its graphs, has operators proper. Has(Operators) is content with launch calls.
func (t *Trace) HasOperatorEvents() bool {
	return t.Counts[tables.Operator] > 0 || t.capture != nil && t.capture.HasOperatorEvents()
}
