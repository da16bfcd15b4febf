package candle

import (
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var summaryVerb = newVerb(source.Verb{
	Name: "summary",
	Doc:  "One row on the capture: its wall time, its peak memory and whether it is sound.",
}, source.Funcs{
	Headline: func(_ schema.Args, t source.Trace, _ *result.Table) string { return t.Headline() },
}, planSummary)

var summaryColumns = []column[*evidence.Packet]{
	{relation.Col("entrypoint", result.Text, "The function that was captured."), func(p *evidence.Packet) any { return human.TextCell(p.Provenance.Entrypoint) }},
	{relation.Col("outer_wall_time_ns", result.Duration, "The duration of the measured span. Unknown unless the capture is complete and valid."), func(p *evidence.Packet) any { return p.WallTime() }},
	{relation.Col("logical_peak_live_bytes", result.Bytes, "The most bytes that recorded storages held at once."), func(p *evidence.Packet) any { return p.PeakLiveBytes() }},
	{relation.Col("capture_complete", result.Boolean, "The producer ended the capture as complete."), func(p *evidence.Packet) any { return p.Health.Complete }},
	{relation.Col("structurally_valid", result.Boolean, "No issue is an error."), func(p *evidence.Packet) any { return p.Health.Valid }},
	{relation.Col("phase", result.Text, "`train` or `infer`."), func(p *evidence.Packet) any { return human.TextCell(p.Provenance.Phase) }},
	{relation.Col("device", result.Text, "The device that the run asked for."), func(p *evidence.Packet) any { return human.TextCell(p.Provenance.Device) }},
	{relation.Col("spans", result.Number, "The number of spans."), func(p *evidence.Packet) any { return counted(p, p.Health.Counts.Spans) }},
	{relation.Col("operations", result.Number, "The number of operations."), func(p *evidence.Packet) any { return counted(p, p.Health.Counts.Operations) }},
	{relation.Col("tensors", result.Number, "The number of tensor records.").Detailed(), func(p *evidence.Packet) any { return counted(p, p.Health.Counts.Tensors) }},
	{relation.Col("gradients", result.Number, "The number of gradient records.").Detailed(), func(p *evidence.Packet) any { return counted(p, p.Health.Counts.Gradients) }},
	{relation.Col("errors", result.Number, "The number of issues that are errors.").Detailed(), func(p *evidence.Packet) any { return counted(p, countIssues(p, diagnostics.Error)) }},
	{relation.Col("warnings", result.Number, "The number of issues that are warnings.").Detailed(), func(p *evidence.Packet) any { return counted(p, countIssues(p, diagnostics.Warning)) }},
	{relation.Col("run_id", result.Text, "The producer's name for the run.").Detailed(), func(p *evidence.Packet) any { return human.TextCell(p.Provenance.RunID) }},
}

// counted returns the unknown for a packet that has lost its health, or a trace without a readable record.
func counted(p *evidence.Packet, n any) any { return when(p.Health.Counts != evidence.Counts{}, n) }

func countIssues(p *evidence.Packet, severity diagnostics.Severity) (n int) {
	for _, issue := range p.Health.Issues {
		n += count(issue.Severity == severity)
	}
	return n
}

func planSummary(t *trace, _ schema.Args) (relation.Relation, error) {
	rel, err := tabulate(summaryColumns, []*evidence.Packet{&t.Packet}, func(*evidence.Packet) string { return "capture" })
	rel.Main = "outer_wall_time_ns"
	if graph := t.Packet.Graph; err == nil && graph != nil && graph.Summary != nil {
		rel.Auxiliary, err = rawJSON(graph.Summary)
	}
	return rel, err
}
