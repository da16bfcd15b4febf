package kineto

import "strings"

// commMarks are the parts of a lower-cased name that make it communication: the libraries and their
// host calls, then the custom all-reduce kernels of PyTorch, vLLM, SGLang, AITER and TensorRT-LLM, then DeepEP.
var commMarks = []string{
	"nccl", "rccl", "msccl", "gloo:", "c10d::", "c10d_functional::", "record_param_comms",
	"multimem_all_reduce", "multimem_all_gather", "one_shot_all_reduce", "two_shot_all_reduce",
	"cross_device_reduce", "allreduce_fusion", "quickreduce::", "oneshotallreduce", "twoshotallreduce",
	"deep_ep::",
}

// IsComm reports whether an event of this name is communication.
func IsComm(name string) bool {
	name = strings.ToLower(name)
	for _, mark := range commMarks {
		if strings.Contains(name, mark) {
			return true
		}
	}
	return false
}

// A CommKind is a kind of collective: an index of CommKinds. Its numbers are stored in the cache.
type CommKind uint8

// CommKinds names each CommKind.
var CommKinds = []string{"unknown", "all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "barrier", "send", "recv"}

var kindSynonyms = strings.NewReplacer("receive", "recv", "crossdevicereduce", "allreduce")

// commKindOf returns the first kind that a name mentions.
func commKindOf(name string) CommKind {
	name = kindSynonyms.Replace(strings.ReplaceAll(strings.ToLower(name), "_", ""))
	for kind, label := range CommKinds[1:] {
		if strings.Contains(name, strings.ReplaceAll(label, "_", "")) {
			return CommKind(kind + 1)
		}
	}
	return 0
}
