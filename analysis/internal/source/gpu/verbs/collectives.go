package verbs

import (
	"context"
	"fmt"
	"slices"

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
	analyze.Collective
	first *analyze.CommEvent // It has the collective's rank, step and kind.
}

var tieNames = map[analyze.Tie]string{
	analyze.TiedByLink: "link", analyze.TiedByOrder: "ordinal", analyze.CallOnly: "cpu-only", analyze.KernelOnly: "kernel-only",
}

var collectiveFields = relation.Fields[collectiveRow]{
	keyField[collectiveRow](),
	relation.Of(relation.Col("collective_kind", result.Text, "Such as `all_reduce`."),
		func(r collectiveRow) any { return tables.CommKinds[r.first.Kind] }),
	relation.Of(stepColumn, func(r collectiveRow) any { return r.first.Step.Cell() }),
	relation.Of(relation.Col("ordinal", result.ID, "Its place among those of its rank, step and kind."),
		func(r collectiveRow) any { return r.Ordinal }),
	relation.Of(relation.Col("confidence", result.Text, "How the kernels were tied to the call: `link`, `ordinal`, `cpu-only` or `kernel-only`."),
		func(r collectiveRow) any { return tieNames[r.Tie] }),
	relation.Of(startColumn, func(r collectiveRow) any { return r.Span().Start }),
	relation.Of(durationColumn, func(r collectiveRow) any { return r.Span().Length() }),
	relation.Of(relation.Col("skew_ns", result.Duration, "Across ranks, the longest of this collective less the shortest."), collectiveRow.skew),
	relation.Of(relation.Col("slow_rank", result.ID, "The rank that joined it last, and so has the shortest."), collectiveRow.slowRank),
	relation.Of(relation.Col("per_rank", result.JSON, "The rank, and the row ids of the call and its kernels.").Detailed(), collectiveRow.perRank),
	identityField[collectiveRow](),
}

func collectivesVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "collectives", Doc: "Lists collective calls with their kernels.", Limit: 100,
			Fields: append([]schema.Field{stepField}, rankFields...),
		},
		shapes: [][]relation.Column{collectiveFields.Columns()},
		check:  (*boundQuery).checkRankScope,
		plan:   planCollectives,
		headline: func(q *boundQuery, table *result.Table) string {
			top := largest(table, "duration_ns")
			return q.finding(human.Plural(table.Matched, "collective"), text(table.Cell(top, "collective_kind")), human.Duration(human.Float(table.Cell(top, "duration_ns"))))
		},
	}
}

func planCollectives(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	found, err := analyze.Collectives(ctx, q.trace, q.filter)
	rows, position := make([]collectiveRow, len(found)), q.trace.StepPositions()
	for i, c := range found {
		first := c.Events()[0]
		name := func(step string) string {
			return fmt.Sprintf("collective|%s|rank:%s|step:%s|ordinal:%d%s", tables.CommKinds[first.Kind], first.Rank, step, c.Ordinal, fileKey(first.File))
		}
		rows[i] = collectiveRow{rowName{name(first.Step.String()), name(position(first.Step))}, c, first}
	}
	sortLargestFirst(rows, func(r collectiveRow) int64 { return r.Span().Length() })

	echo := q.auxiliary()
	echo.CrossRankSkew = new(slices.ContainsFunc(rows, func(r collectiveRow) bool { return r.Match != nil }))
	rel := answer(q, collectiveFields, rows, "duration_ns")
	rel.Listed, rel.Auxiliary = true, echo
	return rel, err
}

func (r collectiveRow) skew() any {
	if r.Match == nil {
		return nil
	}
	return r.Match.Skew
}

func (r collectiveRow) slowRank() any {
	if r.Match == nil {
		return nil
	}
	return r.Match.Late.Rank.Cell()
}

func (r collectiveRow) perRank() any {
	entry := struct {
		Rank     any      `json:"rank,omitempty"`
		RowID    string   `json:"row_id"`
		CPURowID string   `json:"cpu_row_id,omitempty"`
		Kernels  []string `json:"kernel_row_ids"`
		Events   []string `json:"event_row_ids"`
		Name     string   `json:"name"`
		Start    int64    `json:"start_ns"`
		Duration int64    `json:"duration_ns"`
	}{Rank: r.first.Rank.Cell(), RowID: r.first.RowID(), Kernels: []string{}, Name: r.first.Name, Start: r.Span().Start, Duration: r.Span().Length()}
	for _, e := range r.Events() {
		entry.Events = append(entry.Events, e.RowID())
		if e == r.Call {
			entry.CPURowID = e.RowID()
		} else {
			entry.Kernels = append(entry.Kernels, e.RowID())
		}
	}
	slices.Sort(entry.Kernels)
	slices.Sort(entry.Events)
	return jsonCell([]any{entry})
}
