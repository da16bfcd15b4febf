package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

type breakdownRow struct {
	rowName
	analyze.BreakdownRow
}

var breakdownFields = relation.Fields[breakdownRow]{
	keyField[breakdownRow](),
	relation.Of(rankColumn, func(r breakdownRow) any { return r.Device.Rank.Cell() }),
	relation.Of(deviceColumn, func(r breakdownRow) any { return r.Device.ID.Cell() }),
	relation.Of(stepColumn, func(r breakdownRow) any { return r.Step.Cell() }),
	relation.Of(relation.Col("partial", result.Boolean, "Present if the window's start is not known: the first step's, or work outside the steps."),
		func(r breakdownRow) any { return orNil(r.Partial) }),
	relation.Of(relation.Col("span_ns", result.Duration, "From the first device work to the last. The next four sum to it.").Summed(),
		func(r breakdownRow) any { return r.Span }),
	relation.Of(relation.Col("compute_ns", result.Duration, "The time in which a compute kernel ran.").Summed(),
		func(r breakdownRow) any { return r.Compute }),
	relation.Of(relation.Col("exposed_comm_ns", result.Duration, "The time in which a communication kernel ran, and no compute kernel.").Summed(),
		func(r breakdownRow) any { return r.ExposedComm() }),
	relation.Of(relation.Col("exposed_memory_ns", result.Duration, "The time in which only copies or fills ran.").Summed(),
		func(r breakdownRow) any { return r.ExposedMemory() }),
	relation.Of(relation.Col("idle_ns", result.Duration, "The time in which nothing ran.").Summed(),
		func(r breakdownRow) any { return r.Idle() }),
	relation.Of(relation.Col("comm_ns", result.Duration, "The time in which a communication kernel ran.").Summed().Detailed(),
		func(r breakdownRow) any { return r.Comm }),
	relation.Of(relation.Col("overlap_ns", result.Duration, "The part of it that compute hid.").Summed().Detailed(),
		func(r breakdownRow) any { return r.Overlap() }),
	relation.Of(relation.Col("compute_pct", result.Percent, "`compute_ns` as a share of the span."),
		func(r breakdownRow) any { return percent(r.Compute, r.Span) }),
	relation.Of(relation.Col("exposed_comm_pct", result.Percent, "`exposed_comm_ns` as a share of the span.").Detailed(),
		func(r breakdownRow) any { return percent(r.ExposedComm(), r.Span) }),
	relation.Of(relation.Col("exposed_memory_pct", result.Percent, "`exposed_memory_ns` as a share of the span.").Detailed(),
		func(r breakdownRow) any { return percent(r.ExposedMemory(), r.Span) }),
	relation.Of(relation.Col("idle_pct", result.Percent, "`idle_ns` as a share of the span."),
		func(r breakdownRow) any { return percent(r.Idle(), r.Span) }),
	relation.Of(relation.Col("comm_pct", result.Percent, "`comm_ns` as a share of the span.").Detailed(),
		func(r breakdownRow) any { return percent(r.Comm, r.Span) }),
	relation.Of(relation.Col("overlap_pct", result.Percent, "`overlap_ns` as a share of `comm_ns`."),
		func(r breakdownRow) any { return percent(r.Overlap(), r.Comm) }),
	identityField[breakdownRow](),
	relation.Of(relation.Col("judged", result.Boolean, "").Hide(),
		func(r breakdownRow) any { return r.Representative }),
	relation.Of(stepsColumn, func(r breakdownRow) any { return r.Windows }),
}

// breakdownParts are the columns that sum to the span, by their short names.
var breakdownParts = []struct{ name, column string }{{"compute", "compute_ns"}, {"comm", "exposed_comm_ns"}, {"idle", "idle_ns"}, {"copy", "exposed_memory_ns"}}

func breakdownVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Adds an axis to rank and device.", Choices: []schema.Choice{
		{Value: "step", Doc: "A step's window runs from the end of the previous one's device work to the end of its own."},
		{Value: "rank", Doc: "Always an axis."}, {Value: "device", Doc: "Always an axis."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "breakdown", Doc: "Splits each device's time into compute, exposed communication, exposed copies and idle.",
			Fields: append([]schema.Field{groupBy}, deviceScopeFields...),
		},
		shapes: [][]relation.Column{breakdownFields.Columns()},
		check: func(q *boundQuery) {
			if q.checkAxes(groupBy); q.require(trace.DeviceWork, "", "") && q.groupsBy("step") {
				q.require(trace.Steps, "group-by", "step")
			}
		},
		plan: planBreakdown, remarks: breakdownSpread,
		headline: func(_ *boundQuery, table *result.Table) string {
			var parts []string
			for _, part := range breakdownParts {
				if share := 100 * total(table, part.column) / total(table, "span_ns"); share >= 1 || part.name == "compute" && share >= 0 {
					parts = append(parts, part.name+" "+human.Percent(share))
				}
			}
			return human.Join(parts...)
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			args := deviceArgs(table, row)
			if human.Float(table.Cell(row, "idle_ns")) > human.Float(table.Cell(row, "span_ns"))/4 {
				args["group-by"] = []string{"cause", "host-op"}
				return source.Starter{Name: "why-idle", Verb: "gaps", Args: args}, true
			}
			args["type"] = []string{"kernel"}
			return source.Starter{Name: "its-kernels", Verb: "stats", Args: args}, !q.trace.MultiRank() || args.Has("rank")
		},
	}
}

func planBreakdown(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	found, err := analyze.Breakdown(ctx, q.trace, q.filter)
	warnings := q.warnOfEarlierWork(found)
	if !q.groupsBy("step") {
		found = analyze.SumByDevice(found)
	}
	rows, position := make([]breakdownRow, len(found)), q.trace.StepPositions()
	for i, row := range found {
		name := rowName{"breakdown|" + deviceKey(row.Device), q.workIdentity(row.Device)}
		switch {
		case row.AfterSteps:
			name = rowName{name.key + "|step:after", name.identity + "|after"}
		case q.groupsBy("step"):
			name = rowName{name.key + "|step:" + row.Step.String(), name.identity + "|" + position(row.Step)}
		}
		rows[i] = breakdownRow{name, row}
	}
	rel := answer(q, breakdownFields, rows, "span_ns")
	rel.Judged, rel.Divisor, rel.Warnings = relation.Ident("judged"), relation.Ident(stepsColumn.Name), warnings
	rel.Chart = result.Chart{
		Kind: result.Stacked, Labels: []string{"rank", "device", "step"},
		Values: []string{"compute_ns", "exposed_comm_ns", "exposed_memory_ns", "idle_ns"},
	}
	return rel, err
}
