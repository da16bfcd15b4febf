package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

type launchRow struct {
	rowName
	analyze.LaunchRow
}

var launchFields = relation.Fields[launchRow]{
	keyField[launchRow](),
	relation.Of(relation.Col("name", result.Text, "The name of the kernel, copy or fill."),
		func(r launchRow) any { return r.Name }),
	relation.Of(relation.Col("count", result.Number, "How often it was launched.").Summed(),
		func(r launchRow) any { return r.Count }),
	relation.Of(relation.Col("cpu_ns", result.Duration, "The time of its launch calls. A graph launch is charged to its first kernel alone.").Summed(),
		func(r launchRow) any { return r.HostTime }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "Its time on the device.").Summed(),
		func(r launchRow) any { return r.DeviceTime }),
	relation.Of(relation.Col("delay_ns", result.Duration, "The time from the end of each launch call to the start of its work, at least 0.").Summed(),
		func(r launchRow) any { return r.Delay }),
	identityField[launchRow](),
}

func launchesVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "launches", Doc: "Sets the cost of launching each kernel beside its time on the device.", Limit: 50, Fields: eventFields},
		shapes: [][]relation.Column{launchFields.Columns()},
		check: func(q *boundQuery) {
			if q.checkEvents(nil); q.require(trace.DeviceWork, "", "") {
				q.require(trace.Launches, "", "")
			}
		},
		plan: planLaunches,
		headline: func(q *boundQuery, table *result.Table) string {
			return human.Join("host "+q.time(total(table, "cpu_ns")), "device "+q.time(total(table, "gpu_ns")), human.Plural(total(table, "count"), "kernel"))
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			name, args := text(table.Cell(row, "name")), q.carried("under", "only", "from", "to", "rank", "all-ranks", "device", "stream", "step")
			args["name"], args["group-by"] = exactGlob(name), []string{"op"}
			return source.Starter{Name: slug(name), Verb: "stats", Args: args}, true
		},
	}
}

func planLaunches(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	found, unlaunched, err := analyze.Launches(ctx, q.trace, q.filter)
	rows := make([]launchRow, len(found))
	for i, row := range found {
		rows[i] = launchRow{rowName{"launches|name:" + row.Name, row.Name}, row}
	}
	sortLargestFirst(rows, func(r launchRow) int64 { return r.DeviceTime })

	rel := answer(q, launchFields, rows, "gpu_ns")
	rel.Auxiliary = struct {
		auxiliary
		// The work that was launched before the recording began, and so is in no row.
		Unlaunched     int64 `json:"no_launch_count"`
		UnlaunchedTime int64 `json:"no_launch_ns"`
	}{q.auxiliary(), unlaunched.Count, unlaunched.DeviceTime}
	if unlaunched.Count > 0 {
		rel.Warnings = append(rel.Warnings, source.NewProblem(codeUnlaunched, "", "left out %s (%s) without a launch call in the trace",
			human.Plural(unlaunched.Count, "device event"), human.Duration(unlaunched.DeviceTime)).Note)
	}
	return rel, err
}
