package verbs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/result"
)

type collectiveRow struct {
	rowName
	*analyze.Collective
}

var tieNames = map[tables.Tie]string{
	tables.TiedByLink: "link", tables.TiedByOrder: "ordinal", tables.CallOnly: "cpu-only", tables.KernelOnly: "kernel-only",
}

// The columns that single collectives and their sums have alike.
var (
	collectiveKindColumn = relation.Col("collective_kind", result.Text, "Such as `all_reduce`.").OneOf(tables.CommKinds...)
	kernelTimeColumn     = relation.Col("kernel_ns", result.Duration, "The time of the kernels, which includes waiting for other ranks. Absent without kernels.").Summed()
	collectiveSpanColumn = relation.Col("duration_ns", result.Duration, "From the call's start to the end of its last kernel, so with the time in the device's queue.").Summed()
	collectiveSizeColumn = relation.Col("bytes", result.Bytes, "The size of the message; for an all-gather, of its result.").Summed()
	groupSizeColumn      = relation.Col("group_size", result.Number, "The number of ranks in the process group.")
	algbwColumn          = relation.Col("algbw_gbps", result.Number, "`bytes` over `kernel_ns`, or with gloo over the call's own time, in GB/s.").Floating()
	busbwColumn          = relation.Col("busbw_gbps", result.Number, "That rate for the bytes that crossed a link, as nccl-tests gives it. It needs `group_size`.").Floating()
)

var collectiveFields = relation.Fields[collectiveRow]{
	keyField[collectiveRow](),
	relation.Of(collectiveKindColumn, func(r collectiveRow) any { return r.Kind.String() }),
	relation.Of(rankColumn, func(r collectiveRow) any { return r.Rank.Cell() }),
	relation.Of(stepColumn, func(r collectiveRow) any { return r.Step.Cell() }),
	relation.Of(relation.Col("ordinal", result.ID, "Its place among those of its rank, step and kind."),
		func(r collectiveRow) any { return r.Ordinal }),
	relation.Of(relation.Col("confidence", result.Text, "How the kernels were tied to the call: `link`, `ordinal`, `cpu-only` or `kernel-only`.").
		OneOf(slices.Sorted(maps.Values(tieNames))...).Detailed(),
		func(r collectiveRow) any { return tieNames[r.Tie] }),
	relation.Of(startColumn, func(r collectiveRow) any { return r.Span.Start }),
	relation.Of(collectiveSpanColumn, func(r collectiveRow) any { return r.Span.Length() }),
	relation.Of(kernelTimeColumn, func(r collectiveRow) any { return tables.PackIf(r.KernelTime, r.HasKernels()).Cell() }),
	relation.Of(collectiveSizeColumn, func(r collectiveRow) any { return r.Size.Cell() }),
	relation.Of(groupSizeColumn, func(r collectiveRow) any { return r.GroupSize.Cell() }),
	relation.Of(relation.Col("group", result.Text, "The ranks of its process group, or else that group's name.").Detailed(),
		func(r collectiveRow) any { return orNil(groupOf(r.Collective)) }),
	relation.Of(algbwColumn, func(r collectiveRow) any { return bandwidthCell(r.AlgorithmBandwidth()) }),
	relation.Of(busbwColumn, func(r collectiveRow) any { return bandwidthCell(r.BusBandwidth()) }),
	relation.Of(relation.Col("skew_ns", result.Duration, "Across ranks, the longest of this collective less the shortest."), collectiveRow.skew),
	relation.Of(relation.Col("slow_rank", result.ID, "The rank that the others waited for."), collectiveRow.slowRank),
	relation.Of(relation.Col("per_rank", result.JSON, "The rank, and the row ids of the call and its kernels.").Detailed(), collectiveRow.perRank),
	identityField[collectiveRow](),
}

func bandwidthCell(bandwidth analyze.Bandwidth) any {
	if rate, known := bandwidth.GBps(); known {
		return rate
	}
	return nil
}

func collectivesVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "collectives", Doc: "Lists collective calls with their kernels, sizes and bandwidth.", Limit: 100,
			Fields: append([]schema.Field{stepField, collectiveGroupBy}, rankFields...),
		},
		shapes: [][]relation.Column{collectiveFields.Columns(), collectiveSumFields(nil).Columns()},
		check: func(q *boundQuery) {
			q.checkAxes(collectiveGroupBy)
			q.checkRankScope()
		},
		plan: planCollectives, headline: collectivesHeadline,
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			if len(q.collectiveAxes()) > 0 {
				return drillCollectiveSum(q, table, row), true
			}
			var entries []collectiveEntry
			if decodeCell(table.Cell(row, "per_rank"), &entries); len(entries) == 0 {
				return source.Starter{}, false
			}
			return source.Starter{Name: slug(entries[0].RowID), Verb: "inspect", Args: schema.Args{"ids": entries[0].Events}}, true
		},
	}
}

func planCollectives(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	found, err := analyze.Collectives(ctx, q.trace, q.filter)
	if err != nil {
		return relation.Relation{}, err
	}
	main := "duration_ns"
	if slices.ContainsFunc(found, func(c *analyze.Collective) bool { return c.HasKernels() }) {
		main = "kernel_ns"
	}
	echo := q.auxiliary()
	echo.CrossRankSkew = new(slices.ContainsFunc(found, func(c *analyze.Collective) bool { return c.Match != nil }))

	var rel relation.Relation
	if axes := q.collectiveAxes(); len(axes) > 0 {
		rel, echo.GroupBy = answer(q, collectiveSumFields(axes), sumCollectives(found, axes), main), q.args.List("group-by")
	} else {
		rel = answer(q, collectiveFields, q.listCollectives(found), main)
		rel.Listed = true
	}
	rel.Auxiliary = echo
	return rel, nil
}

// listCollectives names the rows, and orders them by the time in which they communicated.
func (q *boundQuery) listCollectives(found []*analyze.Collective) []collectiveRow {
	rows, position := make([]collectiveRow, len(found)), q.trace.StepPositions()
	for i, c := range found {
		name := func(step string) string {
			return fmt.Sprintf("collective|%s|rank:%s|step:%s|ordinal:%d", c.Kind, c.Rank, step, c.Ordinal)
		}
		rows[i] = collectiveRow{rowName{name(c.Step.String()) + fileKey(c.File), name(position(c.Step))}, c}
	}
	sortLargestFirst(rows, func(r collectiveRow) int64 { return r.Span.Length() })
	slices.SortStableFunc(rows, func(a, b collectiveRow) int { return cmp.Compare(b.Time(), a.Time()) })
	return rows
}

func collectivesHeadline(q *boundQuery, table *result.Table) string {
	by, what := "kernel_ns", "kernels "
	if total(table, by) == 0 {
		by, what = "duration_ns", ""
	}
	time, top := what+q.time(total(table, by)), largest(table, by)
	axes := q.collectiveAxes()
	if len(axes) == 0 {
		return human.Join(human.Plural(table.Matched, "collective"), time)
	}
	var values []string
	for _, axis := range axes {
		values = append(values, axis.describe(text(table.Cell(top, "axes."+axis.name))))
	}
	var rate string
	if algbw := table.Cell(top, "algbw_gbps"); algbw != nil {
		rate = fmt.Sprintf("%.3g GB/s", human.Float(algbw))
	}
	return q.finding(time, strings.Join(values, " "), rate)
}

func (r collectiveRow) skew() any {
	if r.Match == nil {
		return nil
	}
	return r.Match.Skew
}

func (r collectiveRow) slowRank() any {
	if r.Match == nil || r.Match.Late == nil {
		return nil
	}
	return r.Match.Late.Rank.Cell()
}

// A collectiveEntry is the one item of a row's per_rank.
type collectiveEntry struct {
	Rank     any      `json:"rank,omitempty"`
	RowID    string   `json:"row_id"`
	CPURowID string   `json:"cpu_row_id,omitempty"`
	Kernels  []string `json:"kernel_row_ids"`
	Events   []string `json:"event_row_ids"`
	Name     string   `json:"name"`
	Start    int64    `json:"start_ns"`
	Duration int64    `json:"duration_ns"`
}

func (r collectiveRow) perRank() any {
	entry := collectiveEntry{Rank: r.Rank.Cell(), Kernels: []string{}, Name: r.Name, Start: r.Span.Start, Duration: r.Span.Length()}
	for _, e := range r.Events {
		id := r.File.RowID(int64(e.Index), e.Type)
		entry.Events = append(entry.Events, id)
		if e.Type.OnDevice() {
			entry.Kernels = append(entry.Kernels, id)
		} else {
			entry.CPURowID = id
		}
	}
	entry.RowID = entry.Events[0]
	slices.Sort(entry.Kernels)
	slices.Sort(entry.Events)
	return jsonCell([]collectiveEntry{entry})
}
