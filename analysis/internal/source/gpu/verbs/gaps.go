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
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

var (
	causeColumn = relation.Col("cause", result.Text, "`host` if the next launch call ended after the gap's midpoint, else `device`; `unknown` without a launch.").
			OneOf(tables.Causes[tables.HostCause:]...)
	hostColumn = relation.Col("host_op", result.Text, "For a host gap, the innermost operator or annotation that covers over half of it. "+
		"For a gap in which earlier work may have run, the call that the host was blocked in.")

	gapColumns = []relation.Column{
		keyColumn.Delayed(), rankColumn.Delayed(), deviceColumn.Delayed(), stepColumn, startColumn, durationColumn, causeColumn.Delayed(), hostColumn.Delayed(),
		relation.Col("before", result.Text, "The name of the work that ended last before it.").Delayed(),
		relation.Col("after", result.Text, "The name of the work that ends it.").Delayed(),
		relation.Col("before_row_id", result.Text, "The id of the work before it.").Detailed().Delayed(),
		relation.Col("after_row_id", result.Text, "The id of the work after it.").Detailed().Delayed(),
	}
)

type gapSumRow struct {
	rowName
	analyze.GapSum
}

var gapSumFields = relation.Fields[gapSumRow]{
	keyField[gapSumRow](),
	relation.Of(rankColumn, func(r gapSumRow) any { return r.Device.Rank.Cell() }),
	relation.Of(deviceColumn, func(r gapSumRow) any { return r.Device.ID.Cell() }),
	relation.Of(causeColumn, func(r gapSumRow) any { return tables.Causes[r.Cause] }),
	relation.Of(hostColumn, func(r gapSumRow) any { return cmp.Or(r.HostOp, "none") }),
	relation.Of(relation.Col("count", result.Number, "The number of gaps.").Summed(),
		func(r gapSumRow) any { return r.Count }),
	relation.Of(relation.Col("duration_ns", result.Duration, "Their idle time.").Summed(),
		func(r gapSumRow) any { return r.Idle }),
	relation.Of(relation.Col("share_pct", result.Percent, "Its share of the device's idle time."),
		func(r gapSumRow) any { return percent(r.Idle, r.DeviceIdle) }),
	relation.Of(relation.Col("max_ns", result.Duration, "The longest."),
		func(r gapSumRow) any { return r.Longest }),
	identityField[gapSumRow](),
	relation.Of(stepsColumn, func(r gapSumRow) any { return r.Windows }),
}

func gapsVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Sums each device's gaps instead of listing them.", Choices: []schema.Choice{
		{Value: "cause", Doc: causeColumn.Doc}, {Value: "host-op", Doc: hostColumn.Doc},
	}}
	return verb{
		Verb: source.Verb{
			Name: "gaps", Doc: "Lists the times when a device was idle, and why.", Limit: 50,
			Fields: slices.Concat([]schema.Field{groupBy, {Name: "duration", Doc: "A test of the gap's duration, such as `>100us`."}}, windowFields, deviceScopeFields),
		},
		shapes: [][]relation.Column{gapColumns, gapSumFields.Columns()},
		check: func(q *boundQuery) {
			q.readDuration()
			q.readWindow()
			q.checkAxes(groupBy)
			q.require(trace.DeviceWork, "", "")
		},
		plan: planGaps, headline: gapsHeadline,
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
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
func gapsHeadline(q *boundQuery, table *result.Table) string {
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

func planGaps(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	gaps, err := analyze.FindGaps(ctx, q.trace, q.filter)
	if err != nil {
		return relation.Relation{}, err
	}
	plan := planGapList
	if len(q.args.List("group-by")) > 0 {
		plan = planGapSums
	}
	rel, err := plan(ctx, q, gaps)
	rel.Divisor, rel.Warnings = relation.Ident(stepsColumn.Name), q.warnOfEarlierWork(gaps.Windows)
	return rel, err
}

func planGapList(ctx context.Context, q *boundQuery, gaps analyze.Gaps) (relation.Relation, error) {
	t := q.trace
	texts, err := t.Texts(ctx)
	if err != nil {
		return relation.Relation{}, err
	}
	devices, err := t.Table(ctx, "devices", func() relation.Relation { return deviceRows(t) })
	return relation.Relation{
		Columns: gapColumns, Main: "duration_ns", Steps: q.stepsInScope(), Auxiliary: q.auxiliary(),
		Listed: true, Order: relation.Q("duration_ns DESC, start_ns, file, device_index"),
		Select: relation.Q(`SELECT file, device_index, event, type, name, before_event, before_type, before_name, cause AS cause_id, host_op AS host_op_id,
			? AS step, start AS start_ns, duration AS duration_ns, windows AS ? FROM ? g`,
			tables.Unpacked("g.step"), relation.Ident(stepsColumn.Name), gaps.Select),
		Finish: func(rows relation.SQL) relation.SQL {
			return relation.Q(`SELECT g.*, 'gap|' || d.key || '|@' || g.start_ns AS key, d.rank, d.device, ? AS cause, ops.text AS host_op,
					earlier.text AS "before", later.text AS "after", ? AS before_row_id, ? AS after_row_id
				FROM (?) g JOIN ? d ON d.file = g.file AND d.device_index = g.device_index JOIN ? earlier ON earlier.id = g.before_name
					JOIN ? later ON later.id = g.name LEFT JOIN ? ops ON ops.id = g.host_op_id`,
				relation.EnumText(relation.Q("g.cause_id"), tables.Causes),
				trace.RowIDSQL("g.before_type", "g.before_event", "d.suffix"), trace.RowIDSQL("g.type", "g.event", "d.suffix"),
				rows, devices, texts, texts, texts)
		},
	}, err
}

// deviceRows returns a row for each device that did work.
func deviceRows(t *trace.Trace) relation.Relation {
	type deviceRow struct {
		trace.Device
		index int64
	}
	var rows []deviceRow
	for _, f := range t.Files {
		for i := range int64(len(f.Devices)) {
			rows = append(rows, deviceRow{t.WorkDevice(f.Index, i), i})
		}
	}
	return relation.Fields[deviceRow]{
		relation.Integer("file", func(r deviceRow) any { return r.File.Index }),
		relation.Integer("device_index", func(r deviceRow) any { return r.index }),
		relation.Integer("rank", func(r deviceRow) any { return r.Rank.Cell() }),
		relation.Integer("device", func(r deviceRow) any { return r.ID.Cell() }),
		relation.Text("key", func(r deviceRow) any { return deviceKey(r.Device) }),
		relation.Text("suffix", func(r deviceRow) any { return r.File.Suffix }),
	}.Tabulate(rows)
}

func planGapSums(ctx context.Context, q *boundQuery, gaps analyze.Gaps) (relation.Relation, error) {
	by := analyze.GapAxes{Cause: q.groupsBy("cause"), HostOp: q.groupsBy("host-op")}
	sums, err := gaps.Sum(ctx, q.trace, q.filter, by)
	rows := make([]gapSumRow, len(sums))
	for i, sum := range sums {
		var axes string
		if by.Cause {
			axes += "|cause:" + tables.Causes[sum.Cause]
		}
		if by.HostOp {
			axes += "|host-op:" + cmp.Or(sum.HostOp, "none")
		}
		rows[i] = gapSumRow{rowName{"gaps|" + deviceKey(sum.Device) + axes, q.workIdentity(sum.Device) + axes}, sum}
	}
	sortLargestFirst(rows, func(r gapSumRow) int64 { return r.Idle })
	fields := gapSumFields
	if !by.Cause {
		fields = fields.Without(causeColumn.Name)
	}
	if !by.HostOp {
		fields = fields.Without(hostColumn.Name)
	}
	return answer(q, fields, rows, "duration_ns"), err
}
