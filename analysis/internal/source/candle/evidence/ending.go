package evidence

import (
	"fmt"

	"veloq-lsp/diagnostics"
)

// checkEnding checks the terminal record, given the last line that was read.
func (r *streamReader) checkEnding(last diagnostics.Span) {
	latest := r.latestTime()
	end := r.terminal
	if end == nil {
		r.reportCut(last, latest)
		return
	}
	if end.Outcome == Complete && end.Reason != nil {
		r.fault(codeCompleteWithReason.At(r.binder.narrow(end.At, "reason"), "a complete capture has no reason for failing"))
	}
	if end.Outcome != Complete && (end.Reason == nil || blank(*end.Reason)) {
		r.fault(codeFailedWithoutReason.At(r.binder.narrow(end.At, "outcome"), "a failed capture must give its reason"))
	}
	if end.Time < latest {
		r.fault(codeTerminalPrecedes.At(r.binder.narrow(end.At, "timestamp_ns"),
			"the trace ends at %d ns, but its records reach %d ns", end.Time, latest))
	}
}

// reportCut says once that a trace has no terminal record, whether it stops in a line or after one.
func (r *streamReader) reportCut(last diagnostics.Span, latest uint64) {
	// A trace that stops before its first span is no capture even with an end.
	end := func(at diagnostics.Span, before string) []diagnostics.Edit {
		if !r.hasMeta || len(r.spans) == 0 {
			return nil
		}
		const closing = `{"kind":"terminal","outcome":"failed","timestamp_ns":%d,"reason":"the trace was cut off"}`
		return []diagnostics.Edit{{Span: at, Text: before + fmt.Sprintf(closing, latest)}}
	}
	n := len(r.faults)
	switch lastIsFaulty := n > 0 && r.faults[n-1].Span.Start >= last.Start; {
	case lastIsFaulty && r.faults[n-1].Code == codeTruncated.Name && r.ending == nil:
		r.faults[n-1] = codeTruncated.At(last, "the trace is cut off in this record, and has no terminal record").
			WithHint("the records before it can still be queried").
			WithFix("Drop the partial record, and end the trace as a failed capture", end(last, "")...)
	case r.ending == nil && (!lastIsFaulty || !r.lost[""]):
		r.fault(codeMissingTerminal.At(last, "the trace stops here, without a terminal record").
			WithHint("its process was killed or is still running; the records so far can be queried").
			WithFix("End the trace as a failed capture", end(diagnostics.Span{Start: last.End, End: last.End}, "\n")...))
	}
}

// latestTime returns the last instant that the records reach on the host's clock.
func (s *stream) latestTime() uint64 {
	var latest uint64
	for _, span := range s.spans {
		latest = max(latest, span.interval().end)
	}
	for i := range s.ops {
		latest = max(latest, add(s.ops[i].Start, s.ops[i].Duration))
	}
	for i := range s.memory {
		latest = max(latest, s.memory[i].Time)
	}
	for _, sample := range s.samples {
		latest = max(latest, sample.Time)
	}
	return latest
}
