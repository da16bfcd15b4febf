package verbs

import (
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var typeField = schema.Field{
	Name: "type", Kind: schema.List, Default: "all", Doc: "The types of event to take.",
	Choices: []schema.Choice{
		{Value: "kernel", Doc: "A kernel on a device."},
		{Value: "cpu-op", Doc: "An operator on the host, such as `aten::mm`."},
		{Value: "annotation", Doc: "A `record_function` range or an NVTX range on the host."},
		{Value: "step", Doc: "A `ProfilerStep` on the host."},
		{Value: "runtime", Doc: "A call of the CUDA, HIP or another runtime."},
		{Value: "driver", Doc: "A call of the device's driver."},
		{Value: "memcpy", Doc: "A copy on a device."},
		{Value: "memset", Doc: "A fill on a device."},
		{Value: "memory", Doc: "An allocation or a free."},
		{Value: "python", Doc: "A Python frame."},
		{Value: "comm", Doc: "Communication, of any type."},
		{Value: "nvtx", Doc: "Whatever an NVTX range can be: an `annotation`, a `cpu-op` or a `step`."},
		{Value: "all", Doc: "Every type but `other`."},
		{Value: "other", Doc: "What is not the program's time: metadata, the profiler's own spans, device-side waits and annotations."},
	},
}

// readTypes reads the key type, from left to right. "all" ends the reading, as it does in VeloQ,
// except that "other" may still be added to it.
func (q *boundQuery) readTypes() {
	if !q.args.Has("type") {
		return
	}
	words := q.args.List("type")
	if len(words) == 0 {
		q.report(source.NewProblem(codeEmptyTypes, "type", "`type` names no type").
			WithHint("use one or more of %s", choiceList(typeField.Choices)).WithFix("Take all types", source.Set("type", []string{"all"})))
	}
	q.filter.Types = 0
	for _, word := range words {
		typ := typeNamed(strings.Replace(word, "cpu_op", "cpu-op", 1))
		switch {
		case word == "all" || len(words) == 1 && strings.EqualFold(word, "all"):
			q.filter.Types |= trace.AllTypes
		case word == "nvtx":
			q.filter.Types |= trace.TypesOf(tables.Annotation, tables.Operator, tables.Step)
		case word == "comm":
			q.filter.Types |= trace.AnyComm
		case typ != tables.NoEvent:
			q.filter.Types |= trace.TypesOf(typ)
		case q.filter.Types&trace.AllTypes != trace.AllTypes:
			q.report(unknownWord(codeUnknownType, "type", word, "an event type", typeField.Choices))
		}
	}
}

func typeNamed(word string) tables.Type {
	for typ := range tables.NoEvent {
		if typ.String() == word {
			return typ
		}
	}
	return tables.NoEvent
}
