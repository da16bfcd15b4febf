package trace

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

var codeMemoryLimit = Codes.Add(diagnostics.Error, "gpu.memory-limit", "An analysis of the trace would not fit in the memory limit.",
	"The message says what is too large. Record fewer steps, or raise the limit with `VELOQ_MEMORY_LIMIT` or the editor's setting `memoryLimit`.")

// CheckMemory returns a problem if an analysis cannot hold so many things within the memory limit. Call it before they are allocated.
func (t *Trace) CheckMemory(count int64, things string, bytesEach int64) error {
	if limit := t.Store.MemoryLimit(); count*bytesEach > limit {
		return source.NewProblem(codeMemoryLimit, "", "%s %s need %s, and the memory limit is %s",
			human.Count(count), things, human.Bytes(count*bytesEach), human.Bytes(limit)).WithHint(RaiseMemoryLimit)
	}
	return nil
}

// RaiseMemoryLimit is the hint of a problem with the memory limit.
const RaiseMemoryLimit = "record fewer steps, or raise the limit with VELOQ_MEMORY_LIMIT or the editor's setting memoryLimit"
