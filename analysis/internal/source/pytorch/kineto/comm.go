package kineto

import (
	"slices"
	"strings"
)

// commMarks are the parts of a lower-cased name that make it communication: the libraries and their
// host calls, then the custom all-reduce kernels of PyTorch, vLLM, SGLang, AITER and TensorRT-LLM, then DeepEP.
var commMarks = []string{
	"nccl", "rccl", "msccl", "gloo:", "c10d::", "c10d_functional::", "record_param_comms",
	"multimem_all_reduce", "multimem_all_gather", "one_shot_all_reduce", "two_shot_all_reduce",
	"cross_device_reduce", "allreduce_fusion", "quickreduce::", "oneshotallreduce", "twoshotallreduce",
	"deep_ep::",
}

// isComm reports whether an event of this lower-cased name is communication.
func isComm(name string) bool { return mentions(name, commMarks) }

// A CommKind is a kind of collective: an index of CommKinds. Its numbers are stored in the cache.
type CommKind uint8

// CommKinds names each CommKind.
var CommKinds = []string{"unknown", "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "barrier", "send", "recv"}

// kindMarks are the parts of a name, lower-cased and without underscores, that tell each of CommKinds.
var kindMarks = [][]string{
	nil, {"allreduce", "crossdevicereduce"}, {"allgather"}, {"reducescatter"}, {"alltoall"}, {"broadcast"}, {"barrier"}, {"send"}, {"recv", "receive"},
}

// commKindOf returns the first kind that a lower-cased name mentions.
func commKindOf(name string) CommKind {
	name = strings.ReplaceAll(name, "_", "")
	return CommKind(max(slices.IndexFunc(kindMarks, func(marks []string) bool { return mentions(name, marks) }), 0))
}

func mentions(name string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(name, mark) })
}
