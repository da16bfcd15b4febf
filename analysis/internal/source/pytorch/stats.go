package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

func statsVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Default: "name", Doc: "The axes to group by. With none, there is one row.", Choices: axisChoices()}
	return verb{
		Verb: source.Verb{
			Name: "stats", Doc: "Sums events by name, operator, module or another axis.", Limit: 50,
			Fields: append([]schema.Field{groupBy}, eventFields...),
			Link:   linkFrame("axes.python-context", "axes.python-path", "axes.name"),
		},
		shapes: [][]store.Column{statsColumns(nil)},
		check: func(q *question) {
			q.checkEvents(func() {
				for _, word := range q.args.List("group-by") {
					if a, ok := findAxis(word); ok {
						q.require(a.need, "group-by", word)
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

func statsColumns(axes []axis) []store.Column {
	columns := []store.Column{keyColumn}
	for _, a := range axes {
		columns = append(columns, store.Col("axes."+a.name, result.Text, a.doc))
	}
	if len(axes) == 0 {
		columns = append(columns, store.Col("axes", result.JSON, "The row's value on each axis, as text.").Detailed())
	}
	return append(columns,
		store.Col("count", result.Number, "The number of events.").Summed(),
		nested(store.Col("total_ns", result.Duration, "Their durations, children included.").Summed()),
		store.Col("avg_ns", result.Duration, "The mean duration.").Floating(),
		store.Col("min_ns", result.Duration, "The shortest.").Detailed(),
		store.Col("max_ns", result.Duration, "The longest.").Detailed(),
		store.Col("self_ns", result.Duration, "Their durations less their direct children's.").Summed(),
		store.Col("share_pct", result.Percent, "The row's share of the self time of all rows."),
		store.Col("gpu_ns", result.Duration, "The device work that they are, or that was launched under them, each kernel once.").Summed(),
		store.Col("p50_ns", result.Duration, "The median duration, by nearest rank."),
		store.Col("p95_ns", result.Duration, "The 95th percentile."),
		store.Col("p99_ns", result.Duration, "The 99th percentile.").Detailed(),
		identityColumn,
	)
}

// groupedAxes returns the question's axes, each once.
func (q *question) groupedAxes() (grouped []axis) {
	for i, word := range q.args.List("group-by") {
		if a, ok := findAxis(word); ok && slices.Index(q.args.List("group-by"), word) == i {
			grouped = append(grouped, a)
		}
	}
	return grouped
}

func planStats(ctx context.Context, q *question) (store.Relation, error) {
	axes := q.groupedAxes()
	groups, err := q.sumGroups(ctx, axes)
	if err != nil {
		return store.Relation{}, err
	}
	shown, matched, err := q.labels(axes)
	if err != nil {
		return store.Relation{}, err
	}
	var allSelf int64
	for _, g := range groups {
		allSelf += g.self
	}

	rows := make([][]any, len(groups))
	for i, g := range groups {
		row, parts, identity := make([]any, 1, len(axes)+14), make([]string, len(axes)), ""
		for j, a := range axes {
			value := a.label(shown, g.numbers[j])
			row, parts[j] = append(row, value), a.name+":"+value
			if matched != nil {
				identity += a.label(matched, g.numbers[j]) + "\x01"
			}
		}
		if len(axes) == 0 {
			row = append(row, jsonCell(struct{}{}))
		}
		slices.SortFunc(parts, func(a, b string) int {
			return strings.Compare(a[:strings.IndexByte(a, ':')], b[:strings.IndexByte(b, ':')])
		})
		row[0] = "stats|" + strings.Join(parts, "|")
		rows[i] = append(row, g.count, g.total, float64(g.total)/float64(g.count), g.min, g.max,
			g.self, cmp.Or(percent(g.self, allSelf), any(0.0)), g.gpu, g.p50, g.p95, g.p99, identity)
	}
	sortRows(rows, max(len(axes), 1)+2, 0)

	echo := q.auxiliary()
	echo.GroupBy, echo.Window = append([]string{}, q.args.List("group-by")...), nil
	relation := store.Relation{
		Columns: statsColumns(axes), Rows: rows, Main: "self_ns", Identity: store.Ident(identityColumn.Name),
		Steps: q.stepsInScope(), Auxiliary: echo,
	}
	// Device work never nests, so its three times are one. Nor do steps, whose self time is only the loop's overhead.
	if onDevice := q.types&^deviceTypes == 0; onDevice || q.types == typesOf(kineto.Step) {
		for i, c := range relation.Columns {
			hide := c.Name == "self_ns" || onDevice && c.Name == "gpu_ns" || !onDevice && c.Name == "share_pct"
			relation.Columns[i].SumOf, relation.Columns[i].Detail = "", c.Detail || hide
		}
		relation.Main = "total_ns"
	}
	if !q.trace.hasDeviceWork() {
		relation = without(relation, "gpu_ns")
	}
	return relation, nil
}

func statsHeadline(q *question, table *result.Table) string {
	// Among steps and annotations the question is how long they last, not what is left of them.
	by := "self_ns"
	if q.types&^typesOf(kineto.Step, kineto.Annotation) == 0 || table.Matched == 1 {
		by = "total_ns"
	}
	facts := human.Join(q.time(total(table, by)), human.Plural(total(table, "count"), q.noun()))
	top := largest(table, by)
	var values []string
	for _, a := range q.groupedAxes() {
		value := text(table.Cell(top, "axes."+a.name))
		if parents[a.name] != "" || a.name == "rank" || a.name == "step" {
			value = a.name + " " + value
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
	return q.finding(facts, strings.Join(values, " "), human.Percent(100*human.Float(table.Cell(top, by))/total(table, by)))
}

// drillStats narrows to a row: a name to its longest events, and anything else to the names under it.
func drillStats(q *question, table *result.Table, row int) (source.Starter, bool) {
	args := q.carried("type", "name", "name-regex", "under", "duration", "is-comm", "from", "to", "rank", "all-ranks", "device", "stream", "step")
	closer := source.Starter{Verb: "stats", Args: args}
	for _, a := range q.groupedAxes() {
		value := text(table.Cell(row, "axes."+a.name))
		var number int64
		switch _, err := fmt.Sscan(value, &number); {
		case value == "none" || value == "(no launch)" || value == "(graph)":
			return closer, false
		case a.name == "name":
			delete(args, "name-regex")
			closer.Verb, args["name"], args["sort"], args["limit"] = "search", exactGlob(value), []string{"duration:desc"}, int64(10)
		case a.name == "type":
			args["type"] = []string{value}
		case a.name == "rank" && err == nil:
			delete(args, "all-ranks")
			args["rank"] = number
		case (a.name == "step" || a.name == "device" || a.name == "stream") && err == nil:
			args[a.name] = number
		case a.from == stackLookup && a.name != "python-path" || a.name == "op" || a.name == "annotation":
			args["under"] = exactGlob(value)
		default:
			return closer, false
		}
		closer.Name = value
	}
	closer.Name = slug(closer.Name)
	return closer, len(q.groupedAxes()) > 0
}
