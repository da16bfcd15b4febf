package verbs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/result"
)

// A collectiveAxis is something to sum collectives by.
type collectiveAxis struct {
	name, doc string
	text      func(*analyze.Collective) string
	describe  func(text string) string // Writes a value for a headline.
	condition func(text string) string // Is the item of where that takes the single collectives with a value.
}

var collectiveAxes = []collectiveAxis{
	{
		"kind", "The kind of collective, such as `all_reduce`.", func(c *analyze.Collective) string { return c.Kind.String() },
		func(kind string) string { return kind }, func(kind string) string { return "collective_kind == " + kind },
	},
	{
		"size", "Its size in bytes.", func(c *analyze.Collective) string { return c.Size.String() },
		describeSize, func(size string) string { return "bytes == " + size + "B" },
	},
	{
		"group", "The ranks of its process group, or else that group's name.", func(c *analyze.Collective) string { return cmp.Or(groupOf(c), "none") },
		func(group string) string { return "group " + group }, func(group string) string { return "group == " + strconv.Quote(group) },
	},
	{
		"rank", "Its rank.", func(c *analyze.Collective) string { return c.Rank.String() },
		func(rank string) string { return "rank " + rank }, func(rank string) string { return "rank == " + rank },
	},
}

func groupOf(c *analyze.Collective) string { return cmp.Or(c.GroupRanks, c.GroupName) }

func describeSize(size string) string {
	if bytes, err := strconv.ParseInt(size, 10, 64); err == nil {
		return human.Bytes(bytes)
	}
	return "size unknown"
}

var collectiveGroupBy = func() schema.Field {
	field := schema.Field{Name: "group-by", Kind: schema.List, Gained: true, Doc: "The axes to sum the calls by. Without any, each call is a row."}
	for _, axis := range collectiveAxes {
		field.Choices = append(field.Choices, schema.Choice{Value: axis.name, Doc: axis.doc})
	}
	return field
}()

// collectiveAxes returns the query's axes, each once.
func (q *boundQuery) collectiveAxes() []collectiveAxis {
	return slices.DeleteFunc(slices.Clone(collectiveAxes), func(axis collectiveAxis) bool { return !q.groupsBy(axis.name) })
}

type collectiveSumRow struct {
	rowName
	analyze.CollectiveSum
	values []string // On each axis.
}

func collectiveSumFields(axes []collectiveAxis) relation.Fields[*collectiveSumRow] {
	type row = *collectiveSumRow
	fields := relation.Fields[row]{keyField[row]()}
	for i, axis := range axes {
		fields = append(fields, relation.Of(relation.Col("axes."+axis.name, result.Text, axis.doc), func(r row) any { return r.values[i] }))
		if axis.name == "kind" {
			fields = append(fields, relation.Of(collectiveKindColumn.Detailed(), func(r row) any { return r.values[i] }))
		}
	}
	if len(axes) == 0 {
		fields = append(fields, relation.Of(relation.Col("axes", result.JSON, "The row's value on each axis, as text."), func(row) any { return nil }))
	}
	return append(fields,
		relation.Of(relation.Col("count", result.Number, "The number of calls.").Summed(), func(r row) any { return r.Count }),
		relation.Of(collectiveSpanColumn, func(r row) any { return r.Duration }),
		relation.Of(kernelTimeColumn, func(r row) any { return r.KernelTime.Cell() }),
		relation.Of(collectiveSizeColumn, func(r row) any { return r.Size.Cell() }),
		relation.Of(groupSizeColumn, func(r row) any { return r.GroupSize.Cell() }),
		relation.Of(algbwColumn, func(r row) any { return bandwidthCell(r.Algorithm) }),
		relation.Of(busbwColumn, func(r row) any { return bandwidthCell(r.Bus) }),
		relation.Of(relation.Col("best_algbw_gbps", result.Number, "The highest `algbw_gbps` of any one call, which waited least for other ranks.").Floating(),
			func(r row) any { return bandwidthCell(r.Best) }),
		identityField[row](),
	)
}

func sumCollectives(collectives []*analyze.Collective, axes []collectiveAxis) []*collectiveSumRow {
	byKey := map[string]*collectiveSumRow{}
	values, parts := make([]string, len(axes)), make([]string, len(axes))
	for _, c := range collectives {
		for i, axis := range axes {
			values[i] = axis.text(c)
			parts[i] = axis.name + ":" + values[i]
		}
		key := "collectives|" + strings.Join(parts, "|")
		if byKey[key] == nil {
			byKey[key] = &collectiveSumRow{rowName: rowName{key, key}, values: slices.Clone(values)}
		}
		byKey[key].Add(c)
	}
	rows := slices.Collect(maps.Values(byKey))
	sortLargestFirst(rows, func(r *collectiveSumRow) int64 { return r.Duration })
	slices.SortStableFunc(rows, func(a, b *collectiveSumRow) int { return cmp.Compare(b.KernelTime, a.KernelTime) })
	return rows
}

// drillCollectiveSum lists the calls of a row. A value that was not recorded cannot be asked for, so it takes all.
func drillCollectiveSum(q *boundQuery, table *result.Table, row int) source.Starter {
	args := q.carried("step", "rank", "all-ranks")
	var conditions, words []string
	for _, axis := range q.collectiveAxes() {
		if value := text(table.Cell(row, "axes."+axis.name)); value != "none" {
			conditions, words = append(conditions, axis.condition(value)), append(words, axis.describe(value))
		}
	}
	if len(conditions) > 0 {
		args["where"] = conditions
	}
	return source.Starter{Name: slug("calls " + strings.Join(words, " ")), Verb: "collectives", Args: args}
}
