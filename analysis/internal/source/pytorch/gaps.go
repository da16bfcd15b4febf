package pytorch

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var (
	causeColumn = store.Col("cause", result.Text, "`host` if the next launch call ended after the gap's midpoint, else `device`; `unknown` without a launch.")
	hostColumn  = store.Col("host_op", result.Text, "For a host gap, the innermost operator or annotation that covers over half of it.")

	gapColumns = []store.Column{
		late(keyColumn), late(rankColumn), late(deviceColumn), stepColumn, startColumn, durationColumn, late(causeColumn), late(hostColumn),
		late(store.Col("before", result.Text, "The name of the work that ended last before it.")),
		late(store.Col("after", result.Text, "The name of the work that ends it.")),
		late(store.Col("before_row_id", result.Text, "The id of the work before it.").Detailed()),
		late(store.Col("after_row_id", result.Text, "The id of the work after it.").Detailed()),
	}
	gapSumColumns = []store.Column{
		keyColumn, rankColumn, deviceColumn, causeColumn, hostColumn,
		store.Col("count", result.Number, "The number of gaps.").Summed(),
		store.Col("duration_ns", result.Duration, "Their idle time.").Summed(),
		store.Col("share_pct", result.Percent, "Its share of the device's idle time."),
		store.Col("max_ns", result.Duration, "The longest."),
		identityColumn,
	}
)

func gapsVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Sums each device's gaps instead of listing them.", Choices: []schema.Choice{
		{Value: "cause", Doc: causeColumn.Doc}, {Value: "host-op", Doc: hostColumn.Doc},
	}}
	return verb{
		Verb: source.Verb{
			Name: "gaps", Doc: "Lists the times when a device was idle, and why.", Limit: 50,
			Fields: slices.Concat([]schema.Field{groupBy, {Name: "duration", Doc: "A test of the gap's duration, such as `>100us`."}}, windowFields, unitFields),
		},
		shapes: [][]store.Column{gapColumns, gapSumColumns},
		check: func(q *question) {
			q.readDuration()
			q.readWindow()
			q.checkAxes(groupBy)
			q.require(needDeviceWork, "", "")
		},
		plan: planGaps, headline: gapsHeadline,
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			if table.Cell(row, "count") == nil {
				return drillEvent("after_row_id")(q, table, row)
			}
			args, op := schema.Args{}, text(table.Cell(row, "host_op"))
			if rank := table.Cell(row, "rank"); rank != nil {
				args["rank"] = rank
			}
			args["under"], args["type"] = exactGlob(op), []string{"cpu-op"}
			return source.Starter{Name: slug(op), Verb: "stats", Args: args}, op != "" && op != "none"
		},
	}
}

// gapsHeadline gives the idle time, and then the longest gap, or else the reason with the largest share.
func gapsHeadline(q *question, table *result.Table) string {
	reason := func(row int) string {
		op := text(table.Cell(row, "host_op"))
		if op == "" || op == "none" {
			return cmp.Or(text(table.Cell(row, "cause")), op)
		}
		return op
	}
	idle, top := total(table, "duration_ns"), largest(table, "duration_ns")
	facts := "idle " + q.time(idle)
	if len(q.args.List("group-by")) == 0 {
		return q.finding(facts, reason(top), human.Duration(human.Float(table.Cell(top, "duration_ns"))))
	}
	// Each device has rows of its own. If the limit has cut some, only a row's share of its device is known.
	if int64(len(table.Rows)) < table.Matched {
		return q.finding(facts, reason(top), human.Percent(human.Float(table.Cell(top, "share_pct"))))
	}
	sums := map[string]float64{}
	for row := range table.Rows {
		if sums[reason(row)] += human.Float(table.Cell(row, "duration_ns")); sums[reason(row)] > sums[reason(top)] {
			top = row
		}
	}
	return q.finding(facts, reason(top), human.Percent(100*sums[reason(top)]/max(idle, 1)))
}

func planGaps(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	var units []int64 // Each admitted one, as its file and index in one number.
	const perFile = 1 << 32
	for _, f := range q.files() {
		for i, u := range f.Units {
			if q.admitsUnit(u) {
				units = append(units, f.index*perFile+int64(i))
			}
		}
	}
	conditions := []store.SQL{q.equals("step"), q.windowCondition(), store.Q("duration BETWEEN ? AND ?", max(q.durations.start, 1), q.durations.end)}
	if q.args.Has("rank") || q.args.Has("device") {
		conditions = append(conditions, store.Q("file * ? + unit IN (?)", perFile, units))
	}
	gaps := store.Q("(SELECT * FROM (SELECT * REPLACE (start - gap AS start, gap AS duration) FROM ?) WHERE ?)", t.work(q.files()), store.And(conditions...))
	relation := store.Relation{Main: "duration_ns", Steps: q.stepsInScope(), Auxiliary: q.auxiliary()}
	if len(q.args.List("group-by")) > 0 {
		return q.sumGaps(ctx, gaps, relation)
	}

	texts, err := t.texts(ctx)
	if err != nil {
		return relation, err
	}
	devices, err := t.units(ctx)
	relation.Columns, relation.Listed, relation.Order = gapColumns, true, store.Q("duration_ns DESC, start_ns, file, unit")
	relation.Select = store.Q(`SELECT file, unit, event, type, name, before_event, before_type, before_name, cause AS cause_id, host_op AS host_op_id,
		? AS step, start AS start_ns, duration AS duration_ns FROM ? g`, unpacked("g.step"), gaps)
	relation.Finish = func(rows store.SQL) store.SQL {
		return store.Q(`SELECT g.*, 'gap|' || u.key || '|@' || g.start_ns AS key, u.rank, u.device, ? AS cause, ops.text AS host_op,
				earlier.text AS "before", later.text AS "after", ? AS before_row_id, ? AS after_row_id
			FROM (?) g JOIN ? u ON u.file = g.file AND u.unit = g.unit JOIN ? earlier ON earlier.id = g.before_name
				JOIN ? later ON later.id = g.name LEFT JOIN ? ops ON ops.id = g.host_op_id`,
			pick(store.Q("g.cause_id"), kineto.Causes), rowIDText("g.before_type", "g.before_event", "u.suffix"), rowIDText("g.type", "g.event", "u.suffix"),
			rows, devices, texts, texts, texts)
	}
	return relation, err
}

// units returns a table with a row for each device that did work.
func (t *trace) units(ctx context.Context) (store.SQL, error) {
	columns := append(integers("file", "unit", "rank", "device"), keyColumn, store.Col("suffix", result.Text, ""))
	return t.table(ctx, &t.unitTable, columns, func() (rows [][]any) {
		for _, f := range t.files {
			for i, u := range f.Units {
				rows = append(rows, []any{f.index, int64(i), pointed(u.Rank), pointed(u.Device), t.unitKey(f.index, u), f.suffix})
			}
		}
		return rows
	})
}

func (q *question) sumGaps(ctx context.Context, gaps store.SQL, relation store.Relation) (store.Relation, error) {
	t, byCause, byOp := q.trace, q.groupsBy("cause"), q.groupsBy("host-op")
	relation.Columns, relation.Identity = gapSumColumns, store.Ident(identityColumn.Name)
	err := t.store.Each(ctx, store.Q(`SELECT *, sum(idle) OVER (PARTITION BY file, unit) FROM (
		SELECT file, unit, CASE WHEN ? THEN cause END, CASE WHEN ? THEN host_op END, count(*), sum(duration) AS idle, max(duration) FROM ? GROUP BY ALL)`,
		byCause, byOp, gaps), func(row []any) error {
		file := integer(row[0])
		u, axes := t.files[file].Units[integer(row[1])], ""
		cause, op := kineto.Causes[integer(row[2])], cmp.Or(t.names.text(integer(row[3])), "none")
		if byCause {
			axes += "|cause:" + cause
		}
		if byOp {
			axes += "|host-op:" + op
		}
		relation.Rows = append(relation.Rows, []any{
			"gaps|" + t.unitKey(file, u) + axes, pointed(u.Rank), pointed(u.Device), cause, op,
			row[4], row[5], percent(integer(row[5]), integer(row[7])), row[6], q.workIdentity(file, u) + axes,
		})
		return nil
	})
	sortRows(relation.Rows, 6, 0)
	if !byCause {
		relation = without(relation, causeColumn.Name)
	}
	if !byOp {
		relation = without(relation, hostColumn.Name)
	}
	return relation, err
}
