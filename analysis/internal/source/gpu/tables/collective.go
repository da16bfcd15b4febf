package tables

import "strings"

// A CollectiveRow says that an event is part of a collective: its call on the host, or one of its kernels.
// A kernel of communication that belongs to no call is a collective by itself. Rows are in no particular order.
type CollectiveRow struct {
	Event int32 `parquet:"event"`
	// Collective is the event that stands for the whole collective: its call, or else its kernel.
	Collective int32 `parquet:"collective"`

	// The rest is the same in all rows of one collective.
	Tie          int32  `parquet:"tie"`
	Kind         int32  `parquet:"kind"`
	PointToPoint bool   `parquet:"point_to_point"` // It is a send, a receive, or a batch of them.
	Size         Packed `parquet:"size"`           // Its bytes, as nccl-tests count them.
	GroupSize    Packed `parquet:"group_size"`
	GroupName    int64  `parquet:"group_name,dict"`
	GroupRanks   int64  `parquet:"group_ranks,dict"`
	Sequence     Packed `parquet:"sequence"` // Its number within its process group, on which all members agree.
	Peer         Packed `parquet:"peer"`     // The other rank of a send or a receive.
}

// A Tie is how a collective's kernels were tied to its call. Its numbers are stored in the cache.
type Tie int32

// The ties.
const (
	KernelOnly Tie = iota
	CallOnly
	TiedByLink  // They were launched under it, or share its id.
	TiedByOrder // The kernel is the next one of its kind that has no call.
)

// A CommKind is a kind of collective. Its numbers are stored in the cache.
type CommKind uint8

// The kinds. A name has the first kind that it mentions, so the short names come last.
const (
	UnknownKind CommKind = iota
	AllReduce
	AllGather
	ReduceScatter
	AllToAll
	Broadcast
	Barrier
	Send
	Receive
	Reduce
	Gather
	Scatter
)

// CommKinds names each CommKind.
var CommKinds = []string{
	"unknown", "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "barrier", "send", "recv", "reduce", "gather", "scatter",
}

func (k CommKind) String() string { return CommKinds[k] }

// RunsOnHost reports whether a call with this name does its communication itself, without kernels, as gloo and MPI do.
func RunsOnHost(name string) bool {
	return strings.HasPrefix(name, "gloo:") || strings.HasPrefix(name, "mpi:")
}
