package verbs

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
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
	relation.Of(relation.Col("name", result.Text, "The name of the kernel, copy or fill, or `(graph)` for all the work of graph replays."),
		func(r launchRow) any { return r.Name }),
	relation.Of(relation.Col("count", result.Number, "The number of kernels, copies or fills.").Summed(),
		func(r launchRow) any { return r.Count }),
	relation.Of(relation.Col("calls", result.Number, "The number of launch calls. One call launches a whole graph.").Summed(),
		func(r launchRow) any { return r.Calls }),
	relation.Of(relation.Col("cpu_ns", result.Duration, "The time of its launch calls.").Summed(),
		func(r launchRow) any { return r.HostTime }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "Its time on the device.").Summed(),
		func(r launchRow) any { return r.DeviceTime }),
	relation.Of(relation.Col("p50_delay_ns", result.Duration, "The median time from the end of a launch call to the start of its work, at least 0."),
		func(r launchRow) any { return r.MedianDelay.Cell() }),
	relation.Of(relation.Col("delay_ns", result.Duration, "The sum of those delays. Work waits in the queue side by side, so it can exceed the length of the trace.").Summed().Detailed(),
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
			return human.Join("host "+q.time(total(table, "cpu_ns")), "device "+q.time(total(table, "gpu_ns")), typicalDelay(table))
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			name, args := text(table.Cell(row, "name")), q.carriedFilters()
			if name == trace.GraphOp {
				return source.Starter{Name: "graph-launches", Verb: "search", Args: graphLaunches(q)}, true
			}
			narrow(q, args, "name", name)
			args["type"], args["group-by"] = []string{"kernel", "memcpy", "memset"}, []string{"op"}
			return source.Starter{Name: slug(name), Verb: "stats", Args: args}, true
		},
	}
}

// typicalDelay words the median delay of the row that has the middle launch call, among the rows that are shown.
func typicalDelay(table *result.Table) string {
	figure := func(row int, column string) float64 { return human.Float(table.Cell(row, column)) }
	var rows []int
	var calls float64
	for row := range table.Rows {
		if table.Cell(row, "p50_delay_ns") != nil {
			rows, calls = append(rows, row), calls+figure(row, "calls")
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(figure(a, "p50_delay_ns"), figure(b, "p50_delay_ns")) })
	var passed float64
	for _, row := range rows {
		if passed += figure(row, "calls"); 2*passed >= calls {
			return "delay ~" + human.Duration(figure(row, "p50_delay_ns"))
		}
	}
	return ""
}

// graphLaunches returns the keys of a search for the calls that launched graphs.
func graphLaunches(q *boundQuery) schema.Args {
	args := q.carried("under", "rank", "all-ranks", "step")
	args["name"], args["sort"] = "*GraphLaunch*", []string{"duration:desc"}
	return args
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
