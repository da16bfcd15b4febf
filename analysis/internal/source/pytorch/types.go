package pytorch

import (
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// A typeSet is a set of event types.
type typeSet uint16

const (
	allTypes    = typeSet(1<<kineto.Other - 1)
	deviceTypes = typeSet(1<<kineto.Kernel | 1<<kineto.Memcpy | 1<<kineto.Memset)
	// anyComm is in a selection that takes communication of any type.
	anyComm typeSet = 1 << kineto.NoEvent
)

func typesOf(types ...kineto.Type) (set typeSet) {
	for _, typ := range types {
		set |= 1 << typ
	}
	return set
}

func (s typeSet) has(typ kineto.Type) bool { return s&(1<<typ) != 0 }

// test returns the condition that a column's type is in the set.
func (s typeSet) test(column string) store.SQL {
	var types []int64
	for typ := range kineto.NoEvent {
		if s.has(typ) {
			types = append(types, int64(typ))
		}
	}
	// A range lets DuckDB pass over whole row groups.
	if n := len(types); n > 0 && types[n-1]-types[0] == int64(n-1) {
		return store.Q("? BETWEEN ? AND ?", store.Q(column), types[0], types[n-1])
	}
	return among(column, types)
}

// possible returns the types that a selection can yield.
func (s typeSet) possible() typeSet {
	if s&anyComm != 0 {
		return s&^anyComm | allTypes
	}
	return s
}

// typeTexts returns a text for each type, in order.
func typeTexts(text func(kineto.Type) string) []string {
	texts := make([]string, kineto.NoEvent)
	for typ := range kineto.NoEvent {
		texts[typ] = text(typ)
	}
	return texts
}

var typeField = schema.Field{
	Name: "type", Kind: schema.List, Default: "all", Doc: "The types of event to take.",
	Choices: []schema.Choice{
		{Value: "kernel", Doc: "A kernel on a device."},
		{Value: "cpu-op", Doc: "An operator on the host, such as `aten::mm`."},
		{Value: "annotation", Doc: "A `record_function` range on the host."},
		{Value: "step", Doc: "A `ProfilerStep` on the host."},
		{Value: "runtime", Doc: "A call of the CUDA, HIP or another runtime."},
		{Value: "driver", Doc: "A call of the device's driver."},
		{Value: "memcpy", Doc: "A copy on a device."},
		{Value: "memset", Doc: "A fill on a device."},
		{Value: "memory", Doc: "An allocation or a free."},
		{Value: "python", Doc: "A Python frame."},
		{Value: "comm", Doc: "Communication, of any type."},
		{Value: "all", Doc: "Every type but `other`."},
		{Value: "other", Doc: "What is not the program's time: metadata, the profiler's own spans, device-side waits and annotations."},
	},
}

// readTypes reads the key type, from left to right. "all" ends the reading, as it does in VeloQ,
// except that "other" may still be added to it.
func (q *question) readTypes() {
	if !q.args.Has("type") {
		return
	}
	words := q.args.List("type")
	if len(words) == 0 {
		q.report(source.NewProblem(codeEmptyTypes, "type", "`type` names no type").
			WithHint("use one or more of %s", choiceList(typeField.Choices)).WithFix("Take all types", source.Set("type", []string{"all"})))
	}
	q.types = 0
	for _, word := range words {
		typ := typeNamed(strings.Replace(word, "cpu_op", "cpu-op", 1))
		switch {
		case word == "all" || len(words) == 1 && strings.EqualFold(word, "all"):
			q.types |= allTypes
		case word == "comm":
			q.types |= anyComm
		case typ != kineto.NoEvent:
			q.types |= typesOf(typ)
		case q.types&allTypes != allTypes:
			q.report(unknownWord(codeUnknownType, "type", word, "an event type", typeField.Choices))
		}
	}
}

func typeNamed(word string) kineto.Type {
	for typ := range kineto.NoEvent {
		if typ.String() == word {
			return typ
		}
	}
	return kineto.NoEvent
}
