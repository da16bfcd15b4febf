package kineto

import (
	"hash/fnv"
	"strings"
)

// A text is an index of a recording's texts; 0 is no text.
type text int32

// texts interns a file's names, shapes and labels, and keeps what each says of the events that it names.
type texts struct {
	list   []textInfo
	byText map[string]text
}

type textInfo struct {
	text string
	id   int64

	step, memory, backward bool // As an event's name.
	comm                   bool
	kind                   CommKind
	category               Type // As a category.
	stack                  node // As a Call stack argument, once it has been split.

	// nests says that device work can lie under two events of this name at once.
	nests bool
	// calling counts the open frames of this name while a track is nested.
	calling int32
}

const evaluateFunction = "autograd::engine::evaluate_function"

func (t *texts) intern(s string) text {
	if t.list == nil {
		t.list, t.byText = []textInfo{{category: Other}}, map[string]text{}
	}
	index, ok := t.byText[s]
	if !ok {
		index = text(len(t.list))
		t.byText[s] = index
		t.list = append(t.list, describeText(s))
	}
	return index
}

func describeText(s string) textInfo {
	info := textInfo{text: s, id: TextID(s), category: Other}
	head := s[:min(len(s), 512)] // What tells is at the start, and a kernel's name can run to megabytes.
	if strings.TrimLeft(head, "[],0123456789") == "" {
		return info // Most texts are shapes.
	}
	head = strings.ToLower(head)
	info.step, info.memory = strings.HasPrefix(head, stepPrefix), s == "[memory]" || s == "[OutOfMemory]"
	info.backward = strings.HasPrefix(s, evaluateFunction) || strings.HasSuffix(s, "AccumulateGrad")
	info.comm, info.kind, info.category = isComm(head), commKindOf(head), categoryType(head)
	return info
}

func (t *texts) at(index text) *textInfo { return &t.list[index] }

// TextID is the number that stands for a text in the cache. It is a hash, so that ranks agree on it, and never 0.
func TextID(s string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(s))
	return int64(hash.Sum64()>>1 | 1)
}
