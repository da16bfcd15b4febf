package nsys

import "veloq-lsp/analysis/internal/source/gpu/tables"

// Options implements ingest.Format.
func (Format) Options() map[tables.Option]string {
	const (
		stacks = "torch.profiler and with_stack=True instead, since nsys profile records no Python call as an event"
		memory = "torch.profiler and profile_memory=True instead, since nsys profile does not see the allocations of tensors"
		steps  = "nsys profile --trace=cuda,nvtx and an NVTX range around each step, and name those ranges in the trace's `steps`"
	)
	return map[tables.Option]string{
		tables.DeviceOption:       "nsys profile --trace=cuda,nvtx",
		tables.OperatorsOption:    "nsys profile --trace=cuda,nvtx --pytorch=autograd-nvtx",
		tables.ShapesOption:       "nsys profile --pytorch=autograd-shapes-nvtx",
		tables.ElementTypesOption: "torch.profiler and record_shapes=True instead, since nsys profile records no element types of operators",
		tables.StacksOption:       stacks,
		tables.ModulesOption:      stacks,
		tables.MemoryOption:       memory,
		tables.AddressesOption:    memory,
		tables.StepsOption:        steps,
		tables.MoreStepsOption:    steps,
		tables.HardwareOption:     "nsys profile, and keep the table TARGET_INFO_GPU in its export",
		tables.MemoryKindsOption:  "a newer nsys profile, whose export has srcKind and dstKind",
	}
}
