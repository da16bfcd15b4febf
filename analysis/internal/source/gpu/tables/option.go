package tables

// An Option is something that a profiler can be told to record. Its text completes "capture with", for a format
// that has no words of its own for it.
type Option string

// The options that each profiler spells in its own way.
const (
	DeviceOption       Option = "the device's work and the calls that launch it"
	OperatorsOption    Option = "the operators"
	ShapesOption       Option = "the operators' shapes"
	ElementTypesOption Option = "the operators' shapes and element types"
	StacksOption       Option = "Python stacks"
	ModulesOption      Option = "Python stacks, around eager nn.Module calls"
	MemoryOption       Option = "allocations"
	AddressesOption    Option = "allocations and their addresses"
	StepsOption        Option = "steps, or name the trace's `steps`"
	MoreStepsOption    Option = "two or more steps"
	HardwareOption     Option = "the devices' properties"
	MemoryKindsOption  Option = "the kinds of memory that copies use"
)
