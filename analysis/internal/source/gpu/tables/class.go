package tables

// A Class is the kind of work that a kernel or an operator does. Its numbers are stored in the cache.
type Class uint8

// The built-in classes.
const (
	OtherClass Class = iota
	CommClass
	AttentionClass
	ConvClass
	GemmClass
	NormClass
	ReduceClass
	MemoryClass
	ElementwiseClass
)

// Classes names each Class.
var Classes = []string{"other", "comm", "attention", "conv", "gemm", "norm", "reduce", "memory", "elementwise"}
