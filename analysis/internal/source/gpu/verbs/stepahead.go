package verbs

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var codeHostAhead = Codes.Add(diagnostics.Warning, "gpu.host-runs-ahead", "A budget is on the host's time in steps that take longer on the device.",
	"A step's duration is the time that the host spent in it. With CUDA graphs, or without a synchronization, the host queues the work and goes on, "+
		"so the kernels can get slower while that duration stays the same. Put the budget on `gpu`, or on `span` of the verb `breakdown`.")

// hostRunsAhead reports whether some rows are steps that kept a device busy for longer than they lasted on the host.
func (q *boundQuery) hostRunsAhead(ctx context.Context, rows []*analyze.StatsRow) (bool, error) {
	var host, work int64
	for _, row := range rows {
		host, work = host+row.Total, work+row.GPU
	}
	if q.filter.Types != trace.TypesOf(tables.Step) || work <= host {
		return false, nil
	}
	// The work of several streams can sum to more than a step without making it longer.
	scope := q.filter
	scope.InSteps = false
	windows, err := analyze.Breakdown(ctx, q.trace, scope)
	busy := map[trace.Device]int64{}
	for _, w := range windows {
		if w.Step.Present() {
			busy[w.Device] += w.Busy
		}
	}
	steps := map[*trace.File]int64{}
	for _, s := range q.trace.WholeSteps(scope) {
		steps[s.File] += s.Length()
	}
	for device, time := range busy {
		if onHost := steps[device.File] / int64(max(len(device.File.Ranks), 1)); time > onHost+onHost/100 {
			return true, err
		}
	}
	return false, err
}

// warnOfHostBudget warns of budgets on steps of which none looks at the device.
func (q *boundQuery) warnOfHostBudget() []result.Note {
	budgets := q.args.List("expect")
	onTime := func(item string) bool { return !strings.Contains(item, "rows") && !strings.Contains(item, "count") }
	if !slices.ContainsFunc(budgets, onTime) || slices.ContainsFunc(budgets, func(item string) bool { return strings.Contains(item, "gpu") }) {
		return nil
	}
	return []result.Note{source.NewProblem(codeHostAhead, "", "these steps take longer on the device than on the host, and the budget sees only the host's time").
		WithHint("put it on gpu, or on the span of breakdown").Note}
}

// stepsAheadHeadline is the headline of steps for which hostRunsAhead holds.
func stepsAheadHeadline(q *boundQuery, table *result.Table) string {
	facts := human.Join("device "+q.time(total(table, "gpu_ns")), "host "+human.Duration(total(table, "total_ns")))
	if q.perStep() {
		return facts
	}
	return human.Join(facts, human.Plural(total(table, "count"), "step"))
}
