package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Suspect is the host work of a rank whose self time most exceeds the other ranks' median.
type Suspect struct {
	Name   string
	Excess int64
}

// findSuspects returns each rank's suspect. Communication is none: its time is the symptom.
func findSuspects(ctx context.Context, t *trace.Trace, filter trace.Filter) (map[tables.Packed]Suspect, error) {
	if !t.MultiRank() {
		return nil, nil
	}
	type timed struct {
		rank tables.Packed
		self int64
	}
	byName, scale := map[int64][]timed{}, stepScales(t, filter)
	var id int64
	var row timed
	err := t.Store.Scan(ctx, relation.Q("SELECT name, rank, sum(self) FROM ? WHERE ? GROUP BY ALL", t.Events(t.Files),
		relation.And(trace.TypesOf(tables.Operator, tables.Annotation).Test("type"), relation.Q("NOT ? AND rank != 0", t.IsComm()), filter.StepSQL())),
		[]any{&id, &row.rank, &row.self}, func() error {
			byName[id] = append(byName[id], timed{row.rank, int64(float64(row.self) * cmp.Or(scale[row.rank], 1))})
			return nil
		})
	best := map[tables.Packed]Suspect{}
	for id, times := range byName {
		name := t.Names.Text(id)
		slices.SortFunc(times, func(a, b timed) int { return cmp.Compare(a.self, b.self) })
		without := len(t.Ranks) - len(times) // These ranks took no time in it, so they come first in the order.
		for own, time := range times {
			other := func(i int) int64 {
				if i -= without; i < 0 {
					return 0
				}
				if i >= own {
					i++
				}
				return times[i].self
			}
			others := len(t.Ranks) - 1
			excess := time.self - (other((others-1)/2)+other(others/2))/2
			if so := best[time.rank]; excess > so.Excess || excess > 0 && excess == so.Excess && name < so.Name {
				best[time.rank] = Suspect{name, excess}
			}
		}
	}
	return best, err
}

// stepScales returns the factor that brings each rank's times to the number of steps that the shortest recording has.
// A rank that recorded one more step is not slower for it.
func stepScales(t *trace.Trace, filter trace.Filter) map[tables.Packed]float64 {
	steps := map[tables.Packed]float64{}
	for rank, count := range t.CountSteps(trace.Filter{Step: filter.Step}) {
		steps[rank.Rank] += float64(count)
	}
	if len(steps) == 0 {
		return nil
	}
	fewest := slices.Min(slices.Collect(maps.Values(steps)))
	for rank, count := range steps {
		steps[rank] = fewest / count
	}
	return steps
}
