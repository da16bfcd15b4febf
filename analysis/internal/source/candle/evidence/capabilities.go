package evidence

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// A Capability says how far one kind of evidence can be trusted, and why.
type Capability struct {
	Level  Level  `json:"level"`
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// The keys of a packet's capabilities.
const (
	canStructure      = "structural_trace"
	canWallTime       = "outer_wall_time"
	canHostTime       = "nested_host_time"
	canDeviceTime     = "nested_device_time"
	canOperations     = "operation_coverage"
	canActivations    = "activation_coverage"
	canTensors        = "tensor_coverage"
	canGradients      = "gradient_coverage"
	canLogicalMemory  = "logical_memory_coverage"
	canPhysicalMemory = "physical_memory_coverage"
	canCorrelate      = "gpu_correlation"
	canBind           = "provenance_binding"
)

func (c Capability) available() bool { return c.Level == Partial || c.Level == Complete }

func unavailable(reason string) Capability { return Capability{Unavailable, "none", reason} }

// assess rates each kind of evidence of a trace that comes without reports from Nsight.
func (s *stream) assess(health Health, activations int) map[string]Capability {
	const validation = traceSchema + " validation"
	declared := &s.meta.Contract
	deviceTiming := declared.DeviceTiming
	if deviceTiming != Complete && len(s.intervals) > 0 {
		deviceTiming = Partial
	}
	can := map[string]Capability{
		canStructure:      {Complete, validation, "span and event invariants passed"},
		canWallTime:       {Complete, "measured span", "one closed measured region was observed"},
		canHostTime:       {Complete, "span wall intervals", "measured-subtree and concurrent-overlap host intervals are structurally valid"},
		canDeviceTime:     observed(deviceTiming, len(s.intervals), "device intervals", "device timing"),
		canOperations:     observed(declared.Operations, len(s.ops), "trace op events", "operation coverage"),
		canActivations:    assessActivations(declared, activations),
		canTensors:        observed(declared.Tensors, len(s.tensors), "trace tensor events", "tensor coverage"),
		canGradients:      s.assessGradients(health),
		canLogicalMemory:  observed(declared.LogicalMemory, len(s.memory), "storage lifetime events", "logical memory coverage"),
		canPhysicalMemory: observed(declared.PhysicalMemory, len(s.samples), "device memory samples", "physical memory coverage"),
		canCorrelate:      s.assessCorrelation(),
		canBind:           unavailable("no Nsight artifacts were supplied"),
	}
	if !health.Complete {
		can[canWallTime] = unavailable("capture did not complete")
		can[canHostTime] = unavailable("measured-scope host attribution requires a complete, valid capture")
	}
	linked := []string{canDeviceTime, canOperations, canActivations, canTensors, canGradients, canLogicalMemory}
	if !health.Valid {
		can[canStructure] = Capability{Invalid, validation, "one or more structural invariants failed"}
		can[canWallTime] = Capability{Invalid, validation, "outer wall time is not qualified for a structurally invalid trace"}
		can[canHostTime] = Capability{Invalid, validation, "nested host attribution requires a structurally valid trace"}
		for _, key := range linked {
			if can[key].available() {
				can[key] = Capability{Invalid, validation, "structurally invalid trace cannot qualify trace-linked evidence"}
			}
		}
	}
	for _, key := range append(linked, canPhysicalMemory) {
		if c := can[key]; !health.Complete && c.Level == Complete {
			can[key] = Capability{Partial, c.Source, c.Reason + "; failed capture means observations are diagnostic only"}
		}
	}
	return can
}

// observed rates evidence by what was promised and how many records came.
func observed(declared Coverage, records int, source, what string) Capability {
	switch promised := declared == Complete || declared == Partial; {
	case promised && records > 0:
		return Capability{Level(declared), source, fmt.Sprintf("producer declared %s %s", declared, what)}
	case records > 0:
		return Capability{Partial, source, "observations exist, but producer did not declare complete " + what}
	case declared == Complete:
		return Capability{Invalid, source, "producer declared complete " + what + ", but emitted no observations"}
	case declared == Partial:
		return unavailable("producer declared partial " + what + ", but this run emitted no observations")
	}
	return unavailable("producer did not declare or emit " + what)
}

func assessActivations(declared *Contract, activations int) Capability {
	const source, requires = "capture contract", "complete activation coverage requires "
	switch {
	case declared.Activations != Complete:
	case declared.Operations != Complete:
		return Capability{Invalid, source, requires + "complete operation coverage"}
	case declared.Tensors == "none" && declared.LogicalMemory == "none":
		return Capability{Invalid, source, requires + "tensor metadata or logical-memory evidence"}
	}
	return observed(declared.Activations, activations, "activation category links", "activation-operation coverage")
}

func (s *stream) assessGradients(health Health) Capability {
	const source = "exact gradient contract"
	declared, contract := s.meta.Contract.Gradients, s.meta.Contract.Manifest
	if declared != Complete {
		return observed(declared, len(s.gradients), "trace gradient events", "gradient coverage")
	}
	if contract == nil {
		return Capability{Invalid, source, "complete gradient coverage requires a digest-bound parameter manifest"}
	}
	if flaw := contract.flaw(); flaw != nil {
		return Capability{Invalid, source, "gradient contract validation failed: " + flaw.message}
	}
	has := func(severity diagnostics.Severity) bool {
		return slices.ContainsFunc(health.Issues, func(i Issue) bool {
			return i.Severity == severity && (strings.HasPrefix(i.Code, "gradient_") || strings.HasSuffix(i.Code, "_gradient_event_id"))
		})
	}
	switch {
	case has(diagnostics.Error):
		return Capability{Invalid, source, "gradient events did not satisfy the exact manifest and family contract"}
	case has(diagnostics.Warning):
		return Capability{Partial, source, "capture ended before every manifest and family expectation could be validated"}
	}
	return Capability{Complete, source, fmt.Sprintf("%d manifest entries and %d family expectations validated against %s",
		len(contract.Expected), len(contract.Families), contract.Digest)}
}

func (s *stream) assessCorrelation() Capability {
	counts, seen := s.spansByName(), set[string]{}
	for _, label := range s.meta.Contract.RequiredLabels {
		if seen.again(label) || counts[label] != 1 {
			return Capability{Invalid, "trace semantic labels", "one or more labels required for GPU correlation are absent from the application trace"}
		}
	}
	return unavailable(noNsight)
}
