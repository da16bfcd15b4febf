package tables

import (
	"fmt"
	"hash/fnv"
	"strings"
)

// A PathRow is a call path: a chain of nested events, outermost first. It comes after its parent.
// There are far fewer paths than events, so all that follows from an event's context is worked out once for each path.
type PathRow struct {
	ID     int64 `parquet:"id,plain"`
	Parent int32 `parquet:"parent"` // Its row, from 1; 0 for the empty path.

	// These describe the last event of the chain.
	Name        int64 `parquet:"name,dict"`
	Type        int32 `parquet:"type"`
	GraphLaunch bool  `parquet:"graph_launch"`

	// These are the texts of the innermost of each in the chain, its last event included.
	Op          int64 `parquet:"op,dict"`
	Annotation  int64 `parquet:"annotation,dict"`
	Frame       int64 `parquet:"frame,dict"`
	UserFrame   int64 `parquet:"user_frame,dict"` // A frame in the user's own code.
	ModuleClass int64 `parquet:"module_class,dict"`

	OuterOp int64 `parquet:"outer_op,dict"` // The outermost operator.
	Module  int64 `parquet:"module,dict"`   // All the module instances, with slashes between them.
	Phase   Phase `parquet:"phase"`
}

// A Phase is a part of a training step.
type Phase int32

// The phases. Of several that apply, the last in this order wins.
const (
	OtherPhase Phase = iota
	ForwardPhase
	OptimizerPhase
	BackwardPhase
)

// Phases names each Phase.
var Phases = []string{"other", "forward", "optimizer", "backward"}

const (
	// AnyStep names a step in a call path, so that paths do not multiply with the steps.
	AnyStep = "ProfilerStep*"
	// ModulePrefix begins the name of a frame that is the call of a module.
	ModulePrefix = "nn.Module: "
)

// ExtendPath adds a name to the text of a path. One that grows too long loses its start to a hash of it,
// so that deep paths of long names stay distinct without taking memory by the square.
func ExtendPath(path, separator, name string) string {
	const longest = 16 << 10
	if path != "" {
		name = path + separator + name
	}
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("…%x…%s", TextID(name), strings.ToValidUTF8(name[len(name)-longest/2:], ""))
}

// TextID is the number that stands for a text in the cache. It is a hash, so that ranks agree on it, and never 0.
func TextID(s string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(s))
	return int64(hash.Sum64()>>1 | 1)
}
