package verbs

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var codeEarlierWork = Codes.Add(diagnostics.Warning, "gpu.earlier-work-missing", "A device seems idle at the start of the trace, but was probably busy.",
	"The profiler does not record the kernels that were launched before it started. While they run, the device looks idle, and the host "+
		"waits in its first blocking call. Call `torch.cuda.synchronize()` before the profiler starts, or leave that time out "+
		"with `per: step`, `step` or a window.")

// warnOfEarlierWork warns if leading gaps are at least 1% of some windows.
func (q *boundQuery) warnOfEarlierWork(windows []analyze.BreakdownRow) []result.Note {
	var longest tables.LeadingGap
	var span, unseen int64
	for _, w := range windows {
		span += w.Span
		for _, gap := range w.Device.LeadingGaps() {
			if time := (interval.Interval{Start: gap.Start, End: gap.End}); w.Overlaps(time) && (q.filter.Window == nil || q.filter.Window.Overlaps(time)) {
				unseen += time.Length()
				if time.Length() > longest.End-longest.Start {
					longest = gap
				}
			}
		}
	}
	if unseen == 0 || unseen < span/100 {
		return nil
	}
	return []result.Note{source.NewProblem(codeEarlierWork, "", "%s of the idle time is one gap at the start, while the host waits in %s: "+
		"work that was launched before the recording may be missing", human.Duration(longest.End-longest.Start), longest.Call).
		WithHint("synchronize before the profiler starts, or leave that time out with steps or a window").AsLostData().Note}
}
