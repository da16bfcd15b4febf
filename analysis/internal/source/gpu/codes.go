package gpu

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// The codes of loading files, whatever their format.
var codes explain.Catalog

var (
	codeSkipped = codes.Add(diagnostics.Warning, "pytorch.trace.skipped", "A file in the trace's folder is no profiler trace, and was left out.",
		"Execution traces and memory timelines are often written beside traces. "+
			"The other files were loaded. Name the traces with a glob, such as `run/*.pt.trace.json*`, to say nothing of it.")
	codeTooManyEvents = codes.Add(diagnostics.Error, "pytorch.trace.event-count-overflow", "The trace cannot be read within the memory limit.",
		"Reading takes about 100 bytes for each event, and several hundred for each distinct name, call path and set of arguments. "+
			"The message says which took the most. Record fewer steps with a `schedule`, keep counters and ids out of the names of annotations, "+
			"or raise the limit with `VELOQ_MEMORY_LIMIT` or the editor's setting `memoryLimit`.")
	codeRead = codes.Add(diagnostics.Error, "io.read", "A trace file could not be read.",
		"The message has the system's reason. Check the file's permissions, and that its disk is mounted.")
)
