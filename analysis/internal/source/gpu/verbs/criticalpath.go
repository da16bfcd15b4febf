package verbs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/result"
)

const kindAxis = "kind"

var kindChoice = schema.Choice{Value: kindAxis, Doc: "What the time went to: `compute`, `comm` or `copy` on the device; `host_op`, `host_other` or `runtime` on the host; " +
	"`sync`, `launch_delay` or `queue_gap` between them; or `stall`, which the trace does not explain."}

type pathRow struct {
	rowName
	values       map[string]string // By axis.
	time, length int64             // Its own time, and that of all rows.
}

// pathAxisColumn returns the column of an axis. Time that no event owns is "none" on every axis but kind.
func pathAxisColumn(axis schema.Choice) relation.Column {
	column := axisColumn(axis.Value, axis.Doc)
	if axis.Value == kindAxis {
		return column.OneOf(dependency.KindNames[:]...)
	}
	if column.Values != nil {
		return column.OneOf(slices.Concat(*column.Values, []string{"none"})...)
	}
	return column
}

func pathFields(axes []schema.Choice) relation.Fields[*pathRow] {
	fields := relation.Fields[*pathRow]{keyField[*pathRow]()}
	for _, axis := range axes {
		fields = append(fields, relation.Of(pathAxisColumn(axis), func(r *pathRow) any { return r.values[axis.Value] }))
	}
	return append(fields,
		relation.Of(relation.Col("path_ns", result.Duration, "Its time on the critical path. The rows sum to the steps' windows.").Summed(),
			func(r *pathRow) any { return r.time }),
		relation.Of(relation.Col("share_pct", result.Percent, "Its share of the critical path."),
			func(r *pathRow) any { return percent(r.time, r.length) }),
		identityField[*pathRow](),
	)
}

var pathGroupBy = schema.Field{
	Name: "group-by", Kind: schema.List, Default: kindAxis, Choices: append([]schema.Choice{kindChoice}, axisChoices()...),
	Doc: "The axes to group by. Each stretch of the path has the values of the event that owns it.",
}

func criticalPathVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "critical-path", Doc: "Splits each step's time by what it was waiting for, on the host or the device.", Limit: 50,
			Fields: append([]schema.Field{pathGroupBy}, windowScopeFields...),
			Link:   linkFrame("axes.user-frame", "axes.python-context", "axes.python-path", "axes.name"),
		},
		shapes: [][]relation.Column{pathFields([]schema.Choice{kindChoice}).Columns()},
		check: func(q *boundQuery) {
			q.checkAxes(pathGroupBy)
			for _, axis := range q.groupedAxes() {
				q.require(axis.Needs, "group-by", axis.Name)
			}
			q.checkAxisParents()
			q.checkScope()
			q.checkGraph()
		},
		plan: planCriticalPath, headline: criticalPathHeadline, drill: drillCriticalPath,
	}
}

// pathAxes returns the query's axes, kind among them, each once.
func (q *boundQuery) pathAxes() (axes []schema.Choice) {
	for _, word := range q.args.List("group-by") {
		choice := pathGroupBy.Choices[slices.Index(schema.Values(pathGroupBy.Choices), word)]
		if !slices.Contains(axes, choice) {
			axes = append(axes, choice)
		}
	}
	return axes
}

func planCriticalPath(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	ranks, groups, err := analyze.CriticalPath(ctx, q.trace, q.filter, q.groupedAxes())
	if tooMany, ok := errors.AsType[analyze.TooManyGroupsError](err); ok {
		err = source.NewProblem(codeManyGroups, "group-by", "these axes make more than %s groups", human.Count(tooMany.Limit)).
			WithHint("drop an axis, or take one rank or step")
	}
	if err != nil {
		return relation.Relation{}, q.graphProblem(err)
	}
	var length, stall int64
	for _, rank := range ranks {
		length, stall = length+rank.Length, stall+rank.ByKind[dependency.Stall]
	}
	rows, err := q.labelPath(groups, length)
	sortLargestFirst(rows, func(r *pathRow) int64 { return r.time })

	echo := q.auxiliary()
	echo.GroupBy = schema.Values(q.pathAxes())
	rel := answer(q, pathFields(q.pathAxes()), rows, "path_ns")
	rel.Auxiliary, rel.Warnings = echo, q.warnOfPath(len(ranks), stall, length)
	rel.Chart = result.Chart{Kind: result.Shares, Values: []string{"path_ns"}}
	return rel, err
}

// labelPath makes a row of each group, or of each kind of each. Time that no event owns is "none" on every axis.
func (q *boundQuery) labelPath(groups []*analyze.PathRow, length int64) (rows []*pathRow, err error) {
	axes := q.groupedAxes()
	nameOf, err := q.groupNamer(q.verb, axes)
	if err != nil {
		return nil, err
	}
	byKey := map[string]*pathRow{}
	for _, group := range groups {
		name, values := nameOf(group.Key)
		if group.Unowned {
			name.identity, values = strings.Repeat("none\x01", len(axes)), slices.Repeat([]string{"none"}, len(axes))
		}
		for kind, time := range group.ByKind {
			if time == 0 {
				continue
			}
			row := &pathRow{rowName: rowName{q.verb, name.identity}, values: map[string]string{}, length: length}
			for i, axis := range axes {
				row.values[axis.Name] = values[i]
			}
			if q.groupsBy(kindAxis) {
				row.values[kindAxis] = dependency.Kind(kind).String()
				row.identity += row.values[kindAxis]
			}
			for _, axis := range slices.Sorted(maps.Keys(row.values)) {
				row.key += "|" + axis + ":" + row.values[axis]
			}
			if byKey[row.key] == nil {
				byKey[row.key], rows = row, append(rows, row)
			}
			byKey[row.key].time += time
		}
	}
	return rows, nil
}

// sides has the side of the machine that each kind's time is on, for a headline.
var sides = map[string]string{
	dependency.HostOp.String(): "host", dependency.HostOther.String(): "host", dependency.Runtime.String(): "host",
	dependency.Compute.String(): "compute", dependency.Comm.String(): "comm", dependency.Copy.String(): "copy", dependency.Stall.String(): "stall",
}

func criticalPathHeadline(q *boundQuery, table *result.Table) string {
	length := total(table, "path_ns")
	if axes := q.pathAxes(); len(axes) != 1 || axes[0] != kindChoice {
		top := largest(table, "path_ns")
		var values []string
		for _, axis := range axes {
			values = append(values, text(table.Cell(top, "axes."+axis.Value)))
		}
		return q.finding(q.time(length), strings.Join(values, " "), human.Percent(human.Float(table.Cell(top, "share_pct"))))
	}
	shares := map[string]float64{}
	for row := range table.Rows {
		shares[cmp.Or(sides[text(table.Cell(row, "axes.kind"))], "gaps")] += human.Float(table.Cell(row, "share_pct"))
	}
	const shown = 2
	facts := []string{q.time(length)}
	for i, side := range slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) }) {
		if i < shown && shares[side] >= 1 {
			facts = append(facts, side+" "+human.Percent(shares[side]))
		}
	}
	return human.Join(facts...)
}

// drillCriticalPath splits a row further: a kind by the names that own it, and anything else by kind.
func drillCriticalPath(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
	axes, args := q.pathAxes(), q.carried("rank", "all-ranks", "step")
	closer := kindAxis
	if q.groupsBy(kindAxis) {
		closer = "name"
	}
	var conditions, values []string
	for _, axis := range axes {
		value := text(table.Cell(row, "axes."+axis.Value))
		conditions, values = append(conditions, axis.Value+" == "+strconv.Quote(value)), append(values, value)
	}
	args["group-by"], args["where"] = append(schema.Values(axes), closer), conditions
	return source.Starter{Name: slug(strings.Join(values, " ")), Verb: q.verb, Args: args}, !q.groupsBy(closer)
}
