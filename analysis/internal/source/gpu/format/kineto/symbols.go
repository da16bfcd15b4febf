package kineto

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A symbol is what one of a file's texts means. Texts repeat, so each part is worked out once, when it is first needed.
type symbol struct {
	text                              ingest.Text
	asTypes, asScalars, asElementType ingest.Text
	label                             *label
	callStack                         *ingest.CallStack
}

// A label is what a text means as an event's name, category or pid.
type label struct {
	step, memory      bool
	category          tables.Type
	forwardToBackward bool          // It is the category of the arrows from forward operators to their backward.
	process           ingest.Text   // What a merged file has put before a pid.
	number            tables.Packed // The number that it spells, or that of the step that it names.
}

const (
	stepPrefix      = "profilerstep#"
	outOfMemoryName = "[OutOfMemory]"
)

func (r *eventReader) text(of scan.Symbol) ingest.Text {
	if of != 0 && r.symbols[of].text == 0 {
		r.symbols[of].text = r.builder.Text(r.batch.Symbols[of])
	}
	return r.symbols[of].text
}

func (r *eventReader) label(of scan.Symbol) *label {
	if r.symbols[of].label == nil {
		r.symbols[of].label = r.readLabel(r.batch.Symbols[of])
	}
	return r.symbols[of].label
}

func (r *eventReader) readLabel(text string) *label {
	head := strings.ToLower(text[:min(len(text), 512)]) // What tells is at the start, and a kernel's name can run to megabytes.
	l := &label{
		step: strings.HasPrefix(head, stepPrefix), memory: text == "[memory]" || text == outOfMemoryName,
		category: categoryType(head), forwardToBackward: text == "fwdbwd" || text == "fwd_bwd" || text == "forward_backward",
	}
	digits := text
	if l.step {
		digits = strings.TrimSpace(text[len(stepPrefix):])
	}
	if number, err := strconv.ParseInt(strings.TrimSuffix(digits, ".0"), 10, 64); err == nil {
		l.number = tables.Pack(number)
	}
	// SGLang's merger tells the ranks apart by a prefix on each pid: TP00 in "[TP00] 83".
	if prefix, _, ok := strings.Cut(text, "]"); ok && len(prefix) > 1 && prefix[0] == '[' {
		l.process = r.builder.Text(prefix[1:])
	}
	return l
}

// callStack reads a Call stack argument, as files of 2021 have: frames between semicolons, innermost first.
func (r *eventReader) callStack(of scan.Symbol) *ingest.CallStack {
	if r.symbols[of].callStack == nil && r.batch.Symbols[of] != "" {
		stack := &ingest.CallStack{}
		for _, frame := range slices.Backward(strings.Split(r.batch.Symbols[of], ";")) {
			if frame = strings.TrimSpace(frame); frame != "" {
				stack.Frames = append(stack.Frames, frame)
			}
		}
		r.symbols[of].callStack = stack
	}
	return r.symbols[of].callStack
}

// ownCategories are those of the profiler's own spans, and of the device's waits and annotations. They are known, but no work.
var ownCategories = []string{"Trace", "overhead", "gpu_user_annotation", syncCategory, "cuda_event", "cuda_profiler_range", "xpu_sync", mtiaCategory}

// categoryType returns the type of a lower-cased category's events, in its present or any older spelling.
func categoryType(category string) tables.Type {
	has := func(part string) bool { return strings.Contains(category, part) }
	switch {
	case category == "cpu_op", category == "operator":
		return tables.Operator
	case category == "user_annotation":
		return tables.Annotation
	case has("kernel"), category == mtiaCategory:
		return tables.Kernel
	case has("memcpy"):
		return tables.Memcpy
	case has("memset"):
		return tables.Memset
	case category == "runtime", strings.HasSuffix(category, "_runtime"):
		return tables.Runtime
	case strings.HasSuffix(category, "_driver"):
		return tables.Driver
	case has("python"):
		return tables.Python
	case has("memory"):
		return tables.Memory
	case category == "collective_comm", has("communication"):
		return tables.Comm
	}
	return tables.Other
}
