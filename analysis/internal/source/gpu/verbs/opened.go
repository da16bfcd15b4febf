package verbs

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// Opened is a trace as the query engine sees it. It implements source.Trace and source.Annotator.
type Opened struct{ Trace *trace.Trace }

// Headline implements source.Trace.
func (o Opened) Headline() string {
	t := o.Trace
	var runs, ranks, steps string
	if len(t.Runs) > 1 {
		runs = human.Plural(len(t.Runs), "run")
	}
	if t.MultiRank() {
		ranks = human.Plural(len(t.Ranks), "rank")
	} else if len(t.Files) > len(t.Runs) {
		ranks = human.Plural(len(t.Files), "file")
	}
	if count := t.CountSteps(trace.Filter{}).Usual(); count > 0 {
		steps = human.Plural(count, "step")
	}
	return human.Join(shortDeviceName(t), runs, ranks, steps, human.Plural(t.EventCount(), "event"))
}

// Span implements source.Trace.
func (o Opened) Span() *result.TraceSpan {
	if o.Trace.Span == nil {
		return nil
	}
	return &result.TraceSpan{Origin: o.Trace.Span.Start, Span: o.Trace.Span.Length()}
}

// Warnings implements source.Trace.
func (o Opened) Warnings() []source.Problem { return o.Trace.Warnings }

// Close implements source.Trace.
func (o Opened) Close() { o.Trace.Close() }
