package trace

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// Codes lists the warnings that opening a trace can raise.
var Codes explain.Catalog

var (
	codeRepaired = Codes.Add(diagnostics.Warning, "pytorch.trace.repaired", "The trace was damaged, and was read with a repair.",
		"The profiler fills in text templates and escapes very little, and a job that is killed leaves half a file. "+
			"Each kind of repair is said once, with how often it was made and at which byte of the (inflated) text first. "+
			"The message says when totals may be too low; every other repair loses no event.")
	codeNoEvents = Codes.Add(diagnostics.Warning, "pytorch.trace.no-events", "The trace has no timed events.",
		"Nothing ran while the profiler was recording, so every answer is empty. "+
			"With a `schedule`, call `prof.step()` often enough to reach its `active` phase.")
	codeDuplicateRank = Codes.Add(diagnostics.Warning, "pytorch.trace.duplicate-rank", "Several files of the trace have the same rank.",
		"A folder holds several cycles of the profiler's schedule, or several runs. "+
			"All were kept, so totals are their sum, and row ids end in the file's name. Use a glob to choose one cycle.")
	codeNoStepMatch = Codes.Add(diagnostics.Warning, "pytorch.trace.steps-unmatched", "No event matches the trace's `steps`.",
		"`steps` is a glob on the whole name of the operators, annotations or Python frames that stand in for "+
			"`ProfilerStep`. A frame's name begins with its file, so write `*: run_batch`.")
)
