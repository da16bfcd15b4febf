package dependency

import (
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A callSort says what the name of a runtime or driver call tells of its waiting.
type callSort uint8

const (
	plainCall callSort = iota
	graphLaunchCall
	copyCall      // It waits for its copy.
	asyncCopyCall // It waits only for a copy of pageable memory.
	deviceSyncCall
	streamSyncCall
	eventSyncCall
	freeCall       // Freeing memory waits for the whole device.
	streamWaitCall // It makes a stream wait for an event, and does not wait itself.
)

// CallTypes are the types of runtime and driver calls.
var CallTypes = trace.TypesOf(tables.Runtime, tables.Driver)

// CallName returns the name of a call without its version or variant, as in cuMemcpyDtoH_v2 or cudaMemcpy_ptds.
func CallName(name string) string {
	name, _, _ = strings.Cut(name, "_")
	return name
}

func sortOfCall(name string) callSort {
	name = CallName(name)
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("Memcpy") && has("Async"):
		return asyncCopyCall
	case has("Memcpy"):
		return copyCall
	case has("Synchronize") && has("Stream"):
		return streamSyncCall
	case has("Synchronize") && has("Event"):
		return eventSyncCall
	case has("Synchronize"):
		return deviceSyncCall
	case name == "cudaFree", name == "hipFree", name == "hipHostFree", strings.HasSuffix(name, "FreeHost"):
		return freeCall
	case has("StreamWaitEvent"):
		return streamWaitCall
	case has("GraphLaunch"):
		return graphLaunchCall
	}
	return plainCall
}

func (s callSort) synchronizes() bool {
	return s == deviceSyncCall || s == streamSyncCall || s == eventSyncCall
}

// MayTakeLong reports whether a call of this name is slow for a reason of its own: it waits, copies, frees or launches a graph.
func MayTakeLong(name string) bool { return sortOfCall(name) != plainCall }

// callSorts returns the sort of each of the file's names.
func (b *builder) callSorts() []callSort {
	return byName(b.Events, func(n *trace.Name) callSort {
		if n.Types&CallTypes == 0 {
			return plainCall
		}
		return sortOfCall(n.Text)
	})
}
