package nsys

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A label is what the text of an NVTX range says. PyTorch's emit_nvtx writes each operator as a range, with arguments after its name:
//
//	aten::mm, seq = 12, op_id = 345, sizes = [[8, 16], [16, 4]], input_op_ids = [(343,0), (344,0)]
type label struct {
	name, shapes string
	typ          tables.Type
	sequence     tables.Packed
	number       tables.Packed // A step's number, or an operator's id.
	backward     bool
}

var (
	// operatorPrefixes tell the operators that older versions of PyTorch wrote without any argument.
	operatorPrefixes = []string{"aten::", "autograd::", "torch::autograd::"}
	// annotationPrefixes tell the annotations that PyTorch itself makes. Like all others, they get arguments just as operators do.
	annotationPrefixes = []string{
		"Optimizer.", "enumerate(DataLoader)", "DistributedDataParallel.", "FullyShardedDataParallel.", "FSDP::", "nccl:", "gloo:",
	}
)

func readLabel(text string) label {
	l := label{name: text, typ: tables.Annotation}
	// The arguments are cut from the end, so that a name may hold anything.
	cut := func(separator string, valid func(value string) bool) string {
		at := strings.LastIndex(l.name, separator)
		if at < 0 || !valid(l.name[at+len(separator):]) {
			return ""
		}
		value := l.name[at+len(separator):]
		l.name = l.name[:at]
		return value
	}
	if strings.Contains(text, " = ") {
		cut(", input_op_ids = ", isList)
		l.shapes = strings.ReplaceAll(cut(", sizes = ", isList), " ", "")
		l.number = wholeNumber(cut(", op_id = ", isNumber))
		l.sequence = wholeNumber(cut(", seq = ", isNumber))
	}

	begins := func(prefix string) bool { return strings.HasPrefix(l.name, prefix) }
	if digits, ok := strings.CutPrefix(l.name, "ProfilerStep#"); ok && isNumber(digits) {
		l.typ, l.number = tables.Step, wholeNumber(digits)
	} else if slices.ContainsFunc(operatorPrefixes, begins) || l.name != text && !slices.ContainsFunc(annotationPrefixes, begins) {
		l.typ = tables.Operator
		// A node of the autograd graph has the sequence number of its forward operator, and a name such as MmBackward0.
		l.backward = l.sequence.Present() && strings.HasSuffix(strings.TrimRight(l.name, "0123456789"), "Backward")
	}
	return l
}

func isList(value string) bool { return strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") }

func isNumber(value string) bool { return wholeNumber(value).Present() }

func wholeNumber(digits string) tables.Packed {
	if digits == "" {
		return 0
	}
	number, err := strconv.ParseInt(digits, 10, 64)
	return tables.PackIf(number, err == nil)
}
