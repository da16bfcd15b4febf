package ingest

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// commMarks are the parts of a lower-cased name that make an event of any type communication.
// A kernel can also be communication by its arguments, by the call that launched it, or by classRules.
var commMarks = []string{
	// The libraries, and PyTorch's calls of them.
	"nccl", "rccl", "msccl", "hccl", "xccl", "oneccl", "nvshmem", "gloo:", "c10d::", "c10d_functional::", "record_param_comms",
	// The custom all-reduce kernels of PyTorch, vLLM, SGLang, AITER and TensorRT-LLM.
	"multimem_all_reduce", "multimem_all_gather", "one_shot_all_reduce", "two_shot_all_reduce", "custom_ar::all_reduce",
	"cross_device_reduce", "allreduce_fusion", "quickreduce::", "oneshotallreduce", "twoshotallreduce",
	// The exchange of tokens between experts, and Transformer Engine's overlap of tensor-parallel traffic.
	"deep_ep::", "dpsk::ep::", "userbuffers_",
}

// commPrefixes are marks that are too short to tell anywhere but at the start of a name.
var commPrefixes = []string{"mpi:", "ucc:", "hcom_"}

// isComm reports whether an event of this lower-cased name is communication.
func isComm(name string) bool {
	return mentions(name, commMarks) || slices.ContainsFunc(commPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// kindMarks are, for each of CommKinds, the parts of a name that tell it: lower-cased, and without underscores.
var kindMarks = func() (marks [][]string) {
	others := map[string][]string{"all_reduce": {"crossdevicereduce", "quickreduce"}, "all_to_all": {"all2all"}, "recv": {"receive"}}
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

// isCommCall reports whether an event is a host call of communication, or one of the layers of such a call.
func (r *recording) isCommCall(e *event) bool {
	name := r.texts.at(e.name)
	return (e.typ == tables.Operator || e.typ == tables.Annotation) && name.comm && !isLibraryFunction(name.text) || e.typ == tables.Comm
}

// isLibraryFunction reports whether a name is that of a function of NCCL itself, such as ncclGroupEnd or ncclSend.
// NCCL marks each as a range, but one collective takes many of them.
func isLibraryFunction(name string) bool {
	rest, ok := strings.CutPrefix(name, "nccl")
	return ok && rest != "" && 'A' <= rest[0] && rest[0] <= 'Z'
}

// enclosingCall returns the innermost call of communication that an event is part of, or none.
// The annotation of an asynchronous collective stays open while its thread goes on with other work.
// So an annotation counts only if no operator lies in between.
func (r *recording) enclosingCall(e *event) eventIndex {
	pastOperator := e.typ == tables.Operator
	return r.ancestor(e.parent, func(outer *event) bool {
		if r.isCommCall(outer) {
			return outer.typ != tables.Annotation || !pastOperator
		}
		pastOperator = pastOperator || outer.typ == tables.Operator
		return false
	})
}

// inheritComm passes what a call of communication says of its collective down to an event in it.
func (r *recording) inheritComm(i, from eventIndex) {
	e, outer := r.at(i), r.at(from)
	if outer.kind == 0 && !r.isCommCall(outer) && r.signatures.arg(outer.signature, tables.ArgCollective) == 0 {
		return
	}
	if outer.typ == tables.Annotation && e.typ == tables.Operator {
		return // See enclosingCall.
	}
	if e.kind == 0 {
		e.kind = outer.kind
	}
	e.signature = r.signatures.inherit(e.signature, outer.signature, collectiveArgs)
}
