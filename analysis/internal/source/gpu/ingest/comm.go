package ingest

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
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

// kindMarks are, for each of CommKinds, the parts of a name that tell it: lower-cased, and without underscores.
var kindMarks = func() (marks [][]string) {
	others := map[string][]string{"all_reduce": {"crossdevicereduce"}, "recv": {"receive"}}
	for _, kind := range tables.CommKinds {
		marks = append(marks, append(others[kind], strings.ReplaceAll(kind, "_", "")))
	}
	return marks
}()

// commKindOf returns the first kind, other than unknown, that a lower-cased name mentions.
func commKindOf(name string) tables.CommKind {
	name = strings.ReplaceAll(name, "_", "")
	return tables.CommKind(1 + slices.IndexFunc(kindMarks[1:], func(marks []string) bool { return mentions(name, marks) }))
}

func mentions(name string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(name, mark) })
}
