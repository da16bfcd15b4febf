package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"maps"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/result"
)

type sliceRow struct {
	*analyze.Slice
	id, name string
}

type sliceSumRow struct {
	rowName
	scope                     string
	instances, cpu, gpu, comm int64
}

var modeColumn = relation.Col("mode", result.Text, "`instance` or `aggregate`.").Detailed()

var sliceFields = relation.Fields[sliceRow]{
	relation.Of(modeColumn, func(sliceRow) any { return "instance" }),
	relation.Of(keyColumn, func(r sliceRow) any { return fmt.Sprintf("slice|%s|@%d", r.name, r.Start) }),
	relation.Of(rowIDColumn.Detailed(), func(r sliceRow) any { return r.id }),
	relation.Of(nameColumn, func(r sliceRow) any { return r.name }),
	relation.Of(startColumn, func(r sliceRow) any { return r.Start }),
	relation.Of(durationColumn, func(r sliceRow) any { return r.Length() }),
	relation.Of(rankColumn, func(r sliceRow) any { return r.Rank.Cell() }),
	relation.Of(stepColumn, func(r sliceRow) any { return r.Step.Cell() }),
	relation.Of(relation.Col("child_count", result.Number, "Its direct children.").Detailed(),
		func(r sliceRow) any { return r.Children }),
	relation.Of(relation.Col("attributed_gpu_ns", result.Duration, "The device work that was launched in it.").Summed(),
		func(r sliceRow) any { return r.GPU }),
	relation.Of(relation.Col("attributed_comm_ns", result.Duration, "The communication in it: host events, and the kernels that it launched.").Summed(),
		func(r sliceRow) any { return r.Comm }),
}

var sliceSumFields = relation.Fields[*sliceSumRow]{
	relation.Of(modeColumn, func(*sliceSumRow) any { return "aggregate" }),
	keyField[*sliceSumRow](),
	relation.Of(relation.Col("scope", result.Text, "The slices' name or step."),
		func(r *sliceSumRow) any { return r.scope }),
	relation.Of(relation.Col("instances", result.Number, "The number of slices.").Summed(),
		func(r *sliceSumRow) any { return r.instances }),
	relation.Of(relation.Col("total_cpu_ns", result.Duration, "Their durations.").Summed(),
		func(r *sliceSumRow) any { return r.cpu }),
	relation.Of(relation.Col("total_gpu_ns", result.Duration, "The device work that was launched in them.").Summed(),
		func(r *sliceSumRow) any { return r.gpu }),
	relation.Of(relation.Col("total_comm_ns", result.Duration, "The communication in them.").Summed(),
		func(r *sliceSumRow) any { return r.comm }),
	relation.Of(relation.Col("avg_cpu_ns", result.Duration, "Their mean duration.").Floating(),
		func(r *sliceSumRow) any { return float64(r.cpu) / float64(r.instances) }),
	identityField[*sliceSumRow](),
}

func slicesVerb() verb {
	groupBy := schema.Field{Name: "group-by", Default: "name", Doc: "What `aggregate` sums by.", Choices: []schema.Choice{
		{Value: "name", Doc: "The slice's name."}, {Value: "step", Doc: "Its step."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "slices", Doc: "Lists steps and annotations, with the device work that each launched.", Limit: 100,
			Fields: slices.Concat([]schema.Field{{Name: "aggregate", Kind: schema.Boolean, Doc: "Sums the slices instead of listing them."}, groupBy},
				nameFields, []schema.Field{onlyField}, windowFields, scopeFields),
		},
		shapes: [][]relation.Column{sliceFields.Columns(), sliceSumFields.Columns()},
		check: func(q *boundQuery) {
			q.checkEvents(nil)
			if by := q.args.Text("group-by"); q.args.Bool("aggregate") && by != "name" && by != "step" {
				problem := unknownWord(codeSlicesAxis, "group-by", by, "an axis of slices", groupBy.Choices)
				if len(problem.Fixes) == 0 {
					problem = problem.WithFix("Group by name", source.Set("group-by", "name"))
				}
				q.report(problem)
			}
		},
		plan: planSlices,
		headline: func(q *boundQuery, table *result.Table) string {
			if q.args.Bool("aggregate") {
				return q.finding(human.Plural(total(table, "instances"), "slice"), text(table.Cell(0, "scope")), q.time(human.Float(table.Cell(0, "total_cpu_ns"))))
			}
			top := largest(table, "duration_ns")
			return q.finding(human.Plural(table.Matched, "slice"), text(table.Cell(top, "name")), human.Duration(human.Float(table.Cell(top, "duration_ns"))))
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			name := cmp.Or(text(table.Cell(row, "name")), text(table.Cell(row, "scope")))
			args := q.carried("rank", "all-ranks", "step")
			args["under"] = exactGlob(name)
			return source.Starter{Name: slug(name), Verb: "stats", Args: args}, !q.args.Bool("aggregate") || q.args.Text("group-by") == "name"
		},
	}
}

func planSlices(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	list, err := analyze.Slices(ctx, q.trace, q.filter)
	echo := q.auxiliary()
	echo.Aggregate = new(q.args.Bool("aggregate"))
	var rel relation.Relation
	if *echo.Aggregate {
		echo.GroupBy = q.args.Text("group-by")
		rel = answer(q, sliceSumFields, q.sumSlices(list), "total_cpu_ns")
	} else {
		rel = answer(q, sliceFields, q.listSlices(list), "duration_ns")
		rel.Listed = true
	}
	rel.Auxiliary = echo
	return rel, err
}

func (q *boundQuery) listSlices(list []*analyze.Slice) []sliceRow {
	rows := make([]sliceRow, len(list))
	for i, s := range list {
		rows[i] = sliceRow{s, s.File.RowID(s.Event, s.Type), q.trace.Names.Text(s.Name)}
	}
	slices.SortFunc(rows, func(a, b sliceRow) int { return cmp.Or(cmp.Compare(a.Start, b.Start), strings.Compare(a.id, b.id)) })
	return rows
}

func (q *boundQuery) sumSlices(list []*analyze.Slice) []*sliceSumRow {
	t, byStep := q.trace, q.args.Text("group-by") == "step"
	position, nameIdentity := t.StepPositions(), q.nameIdentities()
	sums := map[string]*sliceSumRow{}
	for _, s := range list {
		scope, identity := t.Names.Text(s.Name), nameIdentity(s.Name)
		if byStep {
			scope, identity = s.Step.String(), position(s.Step)
		}
		if sums[scope] == nil {
			sums[scope] = &sliceSumRow{rowName: rowName{"scope|" + scope, identity}, scope: scope}
		}
		sum := sums[scope]
		sum.instances, sum.cpu, sum.gpu, sum.comm = sum.instances+1, sum.cpu+s.Length(), sum.gpu+s.GPU, sum.comm+s.Comm
	}
	rows := slices.Collect(maps.Values(sums))
	sortLargestFirst(rows, func(r *sliceSumRow) int64 { return r.cpu })
	return rows
}
