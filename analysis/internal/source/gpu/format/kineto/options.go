package kineto

import "veloq-lsp/analysis/internal/source/gpu/tables"

const bothActivities = "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"

// Options implements ingest.Format.
func (Format) Options() map[tables.Option]string {
	return map[tables.Option]string{
		tables.DeviceOption:       bothActivities,
		tables.OperatorsOption:    bothActivities,
		tables.ShapesOption:       "record_shapes=True",
		tables.ElementTypesOption: "record_shapes=True",
		tables.StacksOption:       "with_stack=True",
		tables.ModulesOption:      "with_stack=True, around eager nn.Module calls",
		tables.MemoryOption:       "profile_memory=True",
		tables.AddressesOption:    "profile_memory=True, in PyTorch 1.10 or later",
		tables.StepsOption:        "a schedule and prof.step(), or name the trace's `steps`",
		tables.MoreStepsOption:    "a schedule whose active is at least 2",
		tables.HardwareOption:     "PyTorch 1.9 or later, which records deviceProperties",
		tables.MemoryKindsOption:  "CUDA, since ROCm does not record that",
	}
}
