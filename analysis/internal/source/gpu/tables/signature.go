package tables

// An Arg is an argument of events that is kept in their signatures.
// To keep another, add it here and have a format fill it in.
type Arg uint8

// The arguments. Each is a text, and a list is written in brackets with commas: [[2,3],[]].
const (
	// An operator's inputs, one list item for each. Device work has those of its operator.
	ArgShapes Arg = iota
	ArgTypes      // A tensor's ElementType, or empty for what is no tensor.
	ArgStrides
	ArgScalars // The values of the inputs that are not tensors.

	// A collective's arguments. They pass down to the calls and the device work under it.
	ArgCollective // Its kind, such as allreduce.
	ArgGroup      // The name of its process group.
	ArgGroupRanks
	ArgGroupSize
	ArgInElements
	ArgOutElements
	ArgPeer        // The global rank that a send goes to, or that a receive comes from.
	ArgElementType // An ElementType.

	// How device work was launched.
	ArgGrid
	ArgBlock
	ArgRegisters // For each thread.
	ArgOccupancy // As a percentage.
	ArgKernel    // For a launch call, the name of the kernel that it launched.

	// What the compiler says of one of its operators.
	ArgKernelFLOPs
	ArgKernelGB

	ArgCount
)

// A Signature is the arguments of an event. One that was not recorded is empty.
// A program repeats itself, so a file has far fewer signatures than events, and holds each once.
type Signature [ArgCount]string

// A SignatureRow is one argument of one signature.
type SignatureRow struct {
	ID   int64  `parquet:"id,plain"`
	Arg  int32  `parquet:"arg"`
	Text string `parquet:"text,dict,snappy"`
}
