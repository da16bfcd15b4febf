package verbs

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var codeNoStepKinds = Codes.Add(diagnostics.Error, "gpu.step-kinds-missing", "The question needs the steps of an inference server, and the trace has none.",
	"`step-kind` comes from the annotations that vLLM (`execute_context_…`) and SGLang (`step[DECODE bs=8]`) put around each run of the model. "+
		"Name them as the trace's `steps`, as `veloq-lsp init` does.")

// tokenFields are the columns that stats gains for the steps of an inference server.
func tokenFields(tokens map[analyze.GroupKey]int64) relation.Fields[statsRow] {
	perToken := func(r statsRow, time int64) any {
		if tokens[r.Key] == 0 {
			return nil
		}
		return float64(time) / float64(tokens[r.Key])
	}
	return relation.Fields[statsRow]{
		relation.Of(relation.Col("tokens", result.Number, "The tokens of the steps that the row has events in, where a server's annotations give them.").Summed(),
			func(r statsRow) any { return orNil(tokens[r.Key]) }),
		relation.Of(relation.Col("gpu_per_token_ns", result.Duration, "`gpu_ns` for each of those tokens.").Floating(),
			func(r statsRow) any { return perToken(r, r.GPU) }),
		relation.Of(relation.Col("total_per_token_ns", result.Duration, "`total_ns` for each of those tokens. A step's is the host's time, which may run ahead of the device.").Floating().Detailed(),
			func(r statsRow) any { return perToken(r, r.Total) }),
	}
}

// withTokens adds the tokens to the fields of a query that is about steps or their kinds, if the trace has any.
func (q *boundQuery) withTokens(ctx context.Context, fields relation.Fields[statsRow], axes []trace.Axis) (relation.Fields[statsRow], error) {
	if !q.groupsBy("step-kind") && q.filter.Types != trace.TypesOf(tables.Step) || !q.trace.Has(trace.StepKinds) {
		return fields, nil
	}
	tokens, err := analyze.TokensByGroup(ctx, q.trace, q.filter, axes)
	more := tokenFields(tokens)
	if !q.trace.Has(trace.DeviceWork) {
		more = more.Without("gpu_per_token_ns")
		more[len(more)-1].Detail = false
	}
	return slices.Concat(fields, more), err
}

// ProposedSteps implements source.StepProposer.
func (o Opened) ProposedSteps() string { return o.Trace.ProposedSteps() }
