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
	err := readSelfTimes(ctx, t, filter, func(row selfTime) { byName[row.Name] = append(byName[row.Name], timed{row.Rank, row.Self}) })
	if err != nil {
		return nil, err
	}
	for id, times := range byName {
		// A rank with several files has several rows.
		slices.SortFunc(times, func(a, b timed) int { return cmp.Compare(a.rank, b.rank) })
		sums := times[:1]
		for _, time := range times[1:] {
			if last := &sums[len(sums)-1]; last.rank == time.rank {
				last.self += time.self
			} else {
				sums = append(sums, time)
			}
		}
		for i, sum := range sums {
			sums[i].self = int64(float64(sum.self) * cmp.Or(scale[sum.rank], 1))
		}
		byName[id] = sums
	}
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
	return best, nil
}

// A selfTime is the self time of the operators or annotations of one name, on one rank.
type selfTime struct {
	Name int64
	Rank tables.Packed
	Self int64
}

// readSelfTimes visits the self times in the filter's steps, from the files' digests where it can. A name and a rank may repeat.
func readSelfTimes(ctx context.Context, t *trace.Trace, filter trace.Filter, visit func(selfTime)) error {
	if !filter.StepSQL().Empty() {
		return scanSelfTimes(ctx, t, t.Files, filter, visit)
	}
	digested, rest := t.SplitByDigest(t.Files, tables.SelfTimesDigest)
	for _, file := range digested {
		rows, err := trace.ReadDigest(file, tables.SelfTimesDigest, func(row selfTime) bool { return slices.Contains(file.Ranks, row.Rank.Value()) })
		if err != nil {
			return err
		}
		for _, row := range rows {
			visit(row)
		}
	}
	return scanSelfTimes(ctx, t, rest, filter, visit)
}

func scanSelfTimes(ctx context.Context, t *trace.Trace, files []*trace.File, filter trace.Filter, visit func(selfTime)) error {
	if len(files) == 0 {
		return nil
	}
	var row selfTime
	return t.Store.Scan(ctx, relation.Q("SELECT name, rank, sum(self) FROM ? WHERE ? GROUP BY ALL", t.Events(files),
		relation.And(trace.TypesOf(tables.Operator, tables.Annotation).Test("type"), relation.Q("NOT ? AND rank != 0", t.IsComm()), filter.StepSQL())),
		[]any{&row.Name, &row.Rank, &row.Self}, func() error {
			visit(row)
			return nil
		})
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
