package pytorch

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var launchColumns = []store.Column{
	keyColumn,
	store.Col("name", result.Text, "The name of the kernel, copy or fill."),
	store.Col("count", result.Number, "How often it was launched.").Summed(),
	store.Col("cpu_ns", result.Duration, "The time of its launch calls. A graph launch is charged to its first kernel alone.").Summed(),
	store.Col("gpu_ns", result.Duration, "Its time on the device.").Summed(),
	store.Col("delay_ns", result.Duration, "The time from the end of each launch call to the start of its work, at least 0.").Summed(),
}

func launchesVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "launches", Doc: "Sets the cost of launching each kernel beside its time on the device.", Limit: 50, Fields: eventFields},
		shapes: [][]store.Column{launchColumns},
		check: func(q *question) {
			if q.checkEvents(nil); q.require(needDeviceWork, "", "") {
				q.require(needLaunches, "", "")
			}
		},
		plan: planLaunches,
		headline: func(q *question, table *result.Table) string {
			return human.Join("host "+q.time(total(table, "cpu_ns")), "device "+q.time(total(table, "gpu_ns")), human.Plural(total(table, "count"), "kernel"))
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			name, args := text(table.Cell(row, "name")), q.carried("under", "from", "to", "rank", "all-ranks", "device", "stream", "step")
			args["name"], args["group-by"] = exactGlob(name), []string{"op"}
			return source.Starter{Name: slug(name), Verb: "stats", Args: args}, true
		},
	}
}

func planLaunches(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	selection, err := q.selection()
	if err != nil {
		return store.Relation{}, err
	}
	echo := struct {
		auxiliary
		// The work that was launched before the recording began, and so is in no row.
		Unlaunched     int64 `json:"no_launch_count"`
		UnlaunchedTime int64 `json:"no_launch_ns"`
	}{auxiliary: q.auxiliary()}
	relation := store.Relation{Columns: launchColumns, Main: "gpu_ns", Identity: store.Ident("name"), Steps: q.stepsInScope()}
	err = t.store.Each(ctx, store.Q(`SELECT name, parent >= 0, count(*), sum(duration),
			sum(lead + duration - trail) FILTER (flags & ? != 0), sum(greatest(trail - duration, 0)) FILTER (flags & ? = ?) ? AND ? GROUP BY ALL`,
		kineto.ChargedFlag, kineto.ChargedFlag|kineto.UntimedFlag, kineto.ChargedFlag, selection, deviceTypes.test("type")), func(row []any) error {
		if name := t.names.text(integer(row[0])); row[1] == true {
			relation.Rows = append(relation.Rows, []any{"launches|name:" + name, name, row[2], integer(row[4]), row[3], integer(row[5])})
		} else {
			echo.Unlaunched, echo.UnlaunchedTime = echo.Unlaunched+integer(row[2]), echo.UnlaunchedTime+integer(row[3])
		}
		return nil
	})
	sortRows(relation.Rows, 4, 0)
	if relation.Auxiliary = echo; echo.Unlaunched > 0 {
		relation.Warnings = append(relation.Warnings, source.NewProblem(codeUnlaunched, "", "left out %s (%s) without a launch call in the trace",
			human.Plural(echo.Unlaunched, "device event"), human.Duration(echo.UnlaunchedTime)).Note)
	}
	return relation, err
}
