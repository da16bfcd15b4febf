package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store"
)

// storedRows answers the commonest question, whole files by name, from the sums that were taken as they were read.
// That needs no scan, nor DuckDB at all. It returns nil for any other question, and for several files without an index.
func (g *grouping) storedRows(ctx context.Context) ([]*StatsRow, error) {
	t, types := g.trace, g.filter.EventTypes()
	if len(g.axes) != 1 || g.axes[0].Name != "name" || t.HasCustomSteps() ||
		!types.Within(trace.AllTypes) || !g.filter.OnlyTypesAndNames() {
		return nil, nil
	}
	if _, withSteps := g.overlapping(); withSteps {
		return nil, nil
	}
	if len(t.Files) > 1 {
		return g.mergedRows(ctx)
	}
	sums, err := tables.ReadSums(t.Files[0].Entry.DirWith(tables.SumsFile))
	if err != nil {
		return nil, &store.Error{Phase: store.Opening, Err: err}
	}
	rows, seen := []*StatsRow{}, map[int64]bool{}
	var counts [tables.NoEvent]int64
	counts[tables.Other] = t.Counts[tables.Other]
	for _, s := range sums {
		counts[s.Type] += s.Count
		if !types.Has(tables.Type(s.Type)) || !g.filter.AdmitsName(t.Names.Text(s.Name)) {
			continue
		}
		if seen[s.Name] {
			return nil, nil // The percentiles of two types cannot be joined.
		}
		seen[s.Name] = true
		rows = append(rows, &StatsRow{GroupKey{s.Name}, s.Count, s.Total, s.Min, s.Max, s.Self, s.GPU, s.P50, s.P95, s.P99})
	}
	if counts != t.Counts || len(rows) > maxGroups {
		return nil, nil // A sum overflowed, or a limit is met. The scan says so.
	}
	return rows, nil
}
