package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Straggler is one rank's part in the collectives that could be matched across ranks.
type Straggler struct {
	Rank          tables.Packed
	Late, Matched int64   // The collectives that it joined last, and all in which it could be compared.
	Wait          int64   // The time that it spent waiting in them.
	CausedWait    int64   // The time that the other ranks waited for it, summed over them.
	Suspect       Suspect // Zero unless it was late, and something took longer than on the other ranks.

	waits map[tables.Packed][]interval.Interval // By the rank that it waited for.
}

// A Suspect is the host work of a rank whose self time most exceeds the other ranks' median.
type Suspect struct {
	Name   string
	Excess int64
}

// A RankComparison is what Stragglers finds.
type RankComparison struct {
	Ranks        []*Straggler // The one that caused the most waiting is first.
	Matched      int64        // Collectives.
	Unmatched    int64        // Events of collectives that no other rank seems to have.
	MissingRanks []int64      // The ranks of the job that took part in no match.
}

// Stragglers finds the ranks that the others wait for. It compares all ranks in the filter's step, and lists those of its rank.
func Stragglers(ctx context.Context, t *trace.Trace, filter trace.Filter) (RankComparison, error) {
	var found RankComparison
	events, err := commEvents(ctx, t)
	if err != nil {
		return found, err
	}
	ranks := found.count(events, filter)
	for _, s := range ranks {
		for late, waits := range s.waits {
			ranks[late].CausedWait += interval.UnionLength(waits)
		}
		s.Wait = interval.UnionLength(slices.Concat(slices.Collect(maps.Values(s.waits))...))
	}
	suspects, err := findSuspects(ctx, t, filter)
	for _, rank := range slices.Sorted(maps.Keys(ranks)) {
		s := ranks[rank]
		if s.Late > 0 {
			s.Suspect = suspects[rank]
		}
		if filter.AdmitsRank(rank) {
			found.Ranks = append(found.Ranks, s)
		}
	}
	slices.SortStableFunc(found.Ranks, func(a, b *Straggler) int { return cmp.Compare(b.CausedWait, a.CausedWait) })
	for rank := range worldSize(t) {
		if ranks[tables.Pack(rank)] == nil {
			found.MissingRanks = append(found.MissingRanks, rank)
		}
	}
	return found, err
}

// count counts the collectives, and returns each rank's part in them.
func (found *RankComparison) count(events []*CommEvent, filter trace.Filter) map[tables.Packed]*Straggler {
	ranks := map[tables.Packed]*Straggler{}
	for _, e := range events {
		if !e.isCollective() || !filter.AdmitsStep(e.Step) {
			continue
		}
		if e.match == nil {
			found.Unmatched++
			continue
		}
		s := cmp.Or(ranks[e.Rank], &Straggler{Rank: e.Rank, waits: map[tables.Packed][]interval.Interval{}})
		ranks[e.Rank] = s
		s.Matched++
		if late := e.match.Late; e == late {
			s.Late++
			found.Matched++
		} else {
			s.waits[late.Rank] = append(s.waits[late.Rank], interval.Interval{Start: e.Start, End: e.End - late.Length()})
		}
	}
	return ranks
}

// worldSize returns the number of ranks that the job had, by what its files say and by their ranks.
func worldSize(t *trace.Trace) (size int64) {
	const largestJob = 1 << 20
	for _, f := range t.Files {
		size = max(size, f.WorldSize)
	}
	if len(t.Ranks) > 0 {
		size = max(size, slices.Max(t.Ranks)+1)
	}
	return min(size, largestJob)
}

// findSuspects returns each rank's suspect. Communication is none: its time is the symptom.
func findSuspects(ctx context.Context, t *trace.Trace, filter trace.Filter) (map[tables.Packed]Suspect, error) {
	type timed struct {
		rank tables.Packed
		self int64
	}
	byName := map[int64][]timed{}
	var id int64
	var row timed
	err := t.Store.Scan(ctx, relation.Q("SELECT name, rank, sum(self) FROM ? WHERE ? GROUP BY ALL", t.Events(t.Files),
		relation.And(trace.TypesOf(tables.Operator, tables.Annotation).Test("type"), relation.Q("NOT ? AND rank != 0", t.IsComm()), filter.StepSQL())),
		[]any{&id, &row.rank, &row.self}, func() error {
			byName[id] = append(byName[id], row)
			return nil
		})
	best := map[tables.Packed]Suspect{}
	for id, times := range byName {
		name := t.Names.Text(id)
		times = append(times, make([]timed, len(t.Ranks)-len(times))...) // A rank without it took no time in it.
		slices.SortFunc(times, func(a, b timed) int { return cmp.Compare(a.self, b.self) })
		for own, time := range times {
			other := func(i int) int64 {
				if i >= own {
					i++
				}
				return times[i].self
			}
			others := len(times) - 1
			excess := time.self - (other((others-1)/2)+other(others/2))/2
			if so := best[time.rank]; excess > so.Excess || excess > 0 && excess == so.Excess && name < so.Name {
				best[time.rank] = Suspect{name, excess}
			}
		}
	}
	return best, err
}
