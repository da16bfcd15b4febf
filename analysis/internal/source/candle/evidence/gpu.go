package evidence

import "github.com/go-json-experiment/json/jsontext"

// GPU is what the crate took from the reports of Nsight Systems. Its times are on Nsight's clock.
type GPU struct {
	Place
	Status           string     `json:"status"`
	Reason           *string    `json:"reason"`
	Diagnostics      []string   `json:"diagnostics" default:""`
	Kernels          []GPUTotal `json:"kernels" default:""`
	RuntimeCalls     []GPUTotal `json:"runtime_calls" default:""`
	MemoryOperations []GPUTotal `json:"memory_operations" default:""`
	Phases           []GPUPhase `json:"phase_attribution" default:""`

	// Members has all of the object as it was written, the parts above included.
	Members map[string]jsontext.Value `json:"-"`
}

// A GPUTotal is the time of all the calls of one name.
type GPUTotal struct {
	Name  string  `json:"name"`
	Total uint64  `json:"total_ns"`
	Count *uint64 `json:"count"`
}

// A GPUPhase is the device work of one labelled span.
type GPUPhase struct {
	Label      string `json:"semantic_key"`
	Busy       uint64 `json:"gpu_busy_ns"`
	Operations uint64 `json:"gpu_operation_count"`
}

const noNsight = "Nsight capture was not requested"

const noGPUText = `{
	"status": "unavailable", "reason": "` + noNsight + `", "source_csv": [],
	"provenance": {"binding": "partial", "diagnostics": [
		"No capture manifest was loaded", "Trace binding cannot be verified without capture-manifest.json"]},
	"coverage": {"kernel_summary": false, "runtime_summary": false, "memory_summary": false,
		"nvtx_projection": false, "gpu_timeline": false},
	"correlation": {"mode": "none", "clock_aligned": false, "complete": false,
		"ledger": {"expected": [], "observed": [], "matched": [], "missing_expected": [], "unexpected_observed": [], "duplicates": []},
		"reason": "No projected NVTX ranges were normalized"},
	"diagnostics": [], "limits": {}, "kernels": [], "runtime_calls": [], "memory_operations": [],
	"nvtx_ranges": [], "gpu_timeline": [], "phase_attribution": []
}`

// noGPU returns the GPU evidence of a trace that is read alone.
func noGPU() GPU {
	return GPU{Status: Unavailable, Reason: new(noNsight), Members: membersOf([]byte(noGPUText))}
}

// membersOf returns the members of an object that are whole.
func membersOf(object []byte) map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	if len(object) > 0 {
		(&binder{text: object}).salvage(content(object), &members)
	}
	return members
}
