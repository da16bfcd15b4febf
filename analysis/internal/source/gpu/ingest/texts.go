package ingest

import (
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Text stands for a name, an argument or a label that a Builder has been given. The zero value is no text.
type Text int32

// texts interns a file's names, shapes and labels, and keeps what each says of the events that it names.
type texts struct {
	list   []textInfo
	byText map[string]Text
	bytes  int64 // The length of them all.
}

type textInfo struct {
	text string
	id   int64

	backward, comm bool
	kind           tables.CommKind
	// These say of a runtime's or a driver's call that it launches kernels, and that it concerns the capture of a graph.
	launchesKernel, capture bool

	// referred says that a table refers to it by its id, so that the table of names must have it.
	referred bool
	// nests says that device work can lie under two events of this name at once.
	nests bool
	// calling counts the open frames of this name while a track is nested.
	calling int32
}

const evaluateFunction = "autograd::engine::evaluate_function"

func (t *texts) intern(s string) Text {
	if t.list == nil {
		t.list, t.byText = []textInfo{{}}, map[string]Text{}
	}
	index, ok := t.byText[s]
	if !ok {
		index = Text(len(t.list))
		t.byText[s] = index
		t.bytes += int64(len(s))
		t.list = append(t.list, describeText(s))
	}
	return index
}

func describeText(s string) textInfo {
	info := textInfo{text: s, id: tables.TextID(s)}
	head := s[:min(len(s), 512)] // What tells is at the start, and a kernel's name can run to megabytes.
	if strings.TrimLeft(head, "[],0123456789") == "" {
		return info // Most texts are shapes and strides.
	}
	info.launchesKernel, info.capture = mentions(head, kernelLaunchMarks), strings.Contains(head, "Capture")
	head = strings.ToLower(head)
	info.backward = strings.HasPrefix(s, evaluateFunction) || strings.HasSuffix(s, "AccumulateGrad")
	info.comm, info.kind = isComm(head), commKindOf(head)
	return info
}

func (t *texts) at(index Text) *textInfo { return &t.list[index] }

// refer returns the id of a text that a table refers to.
func (t *texts) refer(index Text) int64 {
	t.list[index].referred = true
	return t.list[index].id
}
