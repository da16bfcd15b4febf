package pytorch

import (
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// storedGroups answers the commonest question, one whole file by name, from the sums that were taken as it was read.
// That needs no scan, nor DuckDB at all. It returns nil for any other question.
func (q *question) storedGroups(axes []axis) ([]*group, error) {
	t := q.trace
	narrows := func(f schema.Field) bool {
		return q.args.Has(f.Name) && q.args[f.Name] != false && !slices.Contains([]string{"type", "name", "name-regex", "all-ranks"}, f.Name)
	}
	if len(axes) != 1 || axes[0].name != "name" || len(t.files) != 1 || t.customSteps != nil || q.perStep() ||
		q.types&^allTypes != 0 || slices.ContainsFunc(eventFields, narrows) {
		return nil, nil
	}
	if _, withSteps := q.overlapping(axes); withSteps {
		return nil, nil
	}
	rows, err := kineto.ReadSums(t.files[0].entry.Dir())
	if err != nil {
		return nil, &store.Error{Phase: store.Opening, Err: err}
	}
	groups, seen := []*group{}, map[int64]bool{}
	var covered [kineto.NoEvent]int64
	for _, row := range rows {
		covered[row.Type] += row.Count
		if !q.types.has(kineto.Type(row.Type)) || q.names != nil && !q.names(t.names.text(row.Name)) {
			continue
		}
		if seen[row.Name] {
			return nil, nil // The percentiles of two types cannot be joined.
		}
		seen[row.Name] = true
		groups = append(groups, &group{groupKey{row.Name}, row.Count, row.Total, row.Min, row.Max, row.Self, row.GPU, row.P50, row.P95, row.P99})
	}
	if covered[kineto.Other] = t.counts[kineto.Other]; covered != t.counts || len(groups) > maxGroups {
		return nil, nil // A sum overflowed, or a limit is met. The scan says so.
	}
	return groups, nil
}
