package verbs

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

type statsRow struct {
	rowName
	*analyze.StatsRow
	values  []string // On each axis.
	allSelf int64    // The self time of all rows.
}

func statsFields(axes []trace.Axis) relation.Fields[statsRow] {
	return append(axisFields(axes, func(r statsRow) []string { return r.values }), statsFigures...)
}

var statsFigures = relation.Fields[statsRow]{
	relation.Of(relation.Col("count", result.Number, "The number of events.").Summed(),
		func(r statsRow) any { return r.Count }),
	relation.Of(relation.Col("total_ns", result.Duration, "Their durations, children included.").Summed().NestedIn("self_ns"),
		func(r statsRow) any { return r.Total }),
	relation.Of(relation.Col("avg_ns", result.Duration, "The mean duration.").Floating(),
		func(r statsRow) any { return float64(r.Total) / float64(r.Count) }),
	relation.Of(relation.Col("min_ns", result.Duration, "The shortest.").Detailed(),
		func(r statsRow) any { return r.Min }),
	relation.Of(relation.Col("max_ns", result.Duration, "The longest.").Detailed(),
		func(r statsRow) any { return r.Max }),
	relation.Of(relation.Col("self_ns", result.Duration, "Their durations less their direct children's.").Summed(),
		func(r statsRow) any { return r.Self }),
	relation.Of(relation.Col("share_pct", result.Percent, "The row's share of the self time of all rows."),
		func(r statsRow) any { return cmp.Or(percent(r.Self, r.allSelf), any(0.0)) }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "The device work that they are, or that was launched under them, each kernel once.").Summed(),
		func(r statsRow) any { return r.GPU }),
	relation.Of(relation.Col("p50_ns", result.Duration, "The median duration, by nearest rank."),
		func(r statsRow) any { return r.P50 }),
	relation.Of(relation.Col("p95_ns", result.Duration, "The 95th percentile."),
		func(r statsRow) any { return r.P95 }),
	relation.Of(relation.Col("p99_ns", result.Duration, "The 99th percentile.").Detailed(),
		func(r statsRow) any { return r.P99 }),
	identityField[statsRow](),
}

func statsVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Default: "name", Doc: "The axes to group by. With none, there is one row.", Choices: axisChoices()}
	return verb{
		Verb: source.Verb{
			Name: "stats", Doc: "Sums events by name, operator, module or another axis.", Limit: 50,
			Fields:    append([]schema.Field{groupBy}, eventFields...),
			IsSummary: listsKernelsByName,
			Link:      linkFrame("axes.user-frame", "axes.python-context", "axes.python-path", "axes.name"),
		},
		shapes: [][]relation.Column{statsFields(nil).Columns()},
		check: func(q *boundQuery) {
			q.checkEvents(func() {
				for _, word := range q.args.List("group-by") {
					if a, ok := trace.FindAxis(word); ok {
						q.require(a.Needs, "group-by", word)
					} else {
						q.report(unknownWord(codeStatsAxis, "group-by", word, "an axis", groupBy.Choices))
					}
				}
				q.checkAxisParents()
			})
		},
		plan: planStats, headline: statsHeadline, drill: drillStats,
	}
}

func planStats(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	axes := q.groupedAxes()
	found, err := analyze.Stats(ctx, q.trace, q.filter, axes)
	if tooMany, ok := errors.AsType[analyze.TooManyGroupsError](err); ok {
		err = source.NewProblem(codeManyGroups, "group-by", "these axes make more than %s groups", human.Count(tooMany.Limit)).
			WithHint("drop an axis, or take one rank, step or type")
	}
	if err != nil {
		return relation.Relation{}, err
	}
	if q.hostAhead, err = q.hostRunsAhead(ctx, found); err != nil {
		return relation.Relation{}, err
	}
	rows, err := q.labelStats(axes, found)
	sortLargestFirst(rows, func(r statsRow) int64 { return r.Total })

	fields, main := statsFields(axes), "self_ns"
	// Device work never nests, so its three times are one. Nor do steps, whose self time is only the loop's overhead.
	if onDevice := q.filter.Types.Within(trace.DeviceTypes); onDevice || q.filter.Types == trace.TypesOf(tables.Step) {
		for i, c := range fields {
			hide := c.Name == "self_ns" || onDevice && c.Name == "gpu_ns" || !onDevice && c.Name == "share_pct"
			fields[i].SumOf, fields[i].Detail = "", c.Detail || hide
		}
		main = "total_ns"
	}
	if !q.trace.Has(trace.DeviceWork) {
		fields = fields.Without("gpu_ns")
	}
	if err == nil {
		fields, err = q.withTokens(ctx, fields, axes)
	}
	echo := q.auxiliary()
	echo.GroupBy, echo.Window = append([]string{}, q.args.List("group-by")...), nil
	rel := answer(q, fields, rows, main)
	rel.Auxiliary = echo
	if q.hostAhead {
		rel.Warnings = append(rel.Warnings, q.warnOfHostBudget()...)
	}
	return rel, err
}

// labelStats gives the groups their texts.
func (q *boundQuery) labelStats(axes []trace.Axis, groups []*analyze.StatsRow) ([]statsRow, error) {
	name, err := q.groupNamer("stats", axes)
	if err != nil {
		return nil, err
	}
	var allSelf int64
	for _, group := range groups {
		allSelf += group.Self
	}
	rows := make([]statsRow, len(groups))
	for i, group := range groups {
		rows[i] = statsRow{StatsRow: group, allSelf: allSelf}
		rows[i].rowName, rows[i].values = name(group.Key)
	}
	return rows, nil
}

func statsHeadline(q *boundQuery, table *result.Table) string {
	if q.hostAhead {
		return stepsAheadHeadline(q, table)
	}
	// Among steps and annotations the question is how long they last, not what is left of them.
	by := "self_ns"
	if q.filter.Types.Within(analyze.SliceTypes) || table.Matched == 1 {
		by = "total_ns"
	}
	facts := human.Join(q.time(total(table, by)), human.Plural(total(table, "count"), q.noun()))
	top := largest(table, by)
	var values []string
	for _, a := range q.groupedAxes() {
		value := text(table.Cell(top, "axes."+a.Name))
		if parents[a.Name] != "" || a.Name == "rank" || a.Name == "step" {
			value = a.Name + " " + value
		}
		values = append(values, value)
	}
	switch {
	case len(values) == 0, table.Matched == 1 && q.groupsBy("type"):
		return facts
	case table.Matched == 1 || total(table, by) == 0:
		return q.finding(facts, strings.Join(values, " "), "")
	case q.perStep():
		facts = q.time(total(table, by))
	}
	// A row has one share, which is the table's: that of the self time of all rows, also of those that where left out.
	size := human.Percent(human.Float(table.Cell(top, "share_pct")))
	switch {
	case q.filter.Types == trace.TypesOf(tables.Step): // Its table shows none.
		size = human.Percent(100 * human.Float(table.Cell(top, by)) / total(table, by))
	case by == "total_ns" || q.groupsBy("run"):
		size = human.Duration(human.Float(table.Cell(top, by)))
	}
	return q.finding(facts, strings.Join(values, " "), size)
}
