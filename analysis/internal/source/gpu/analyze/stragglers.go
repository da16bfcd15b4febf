package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Straggler is one rank's part in the collectives that could be matched across ranks.
type Straggler struct {
	Rank          tables.Packed
	Late, Matched int64 // The collectives in which others waited for it, and all in which it could be compared.
	Wait          int64 // The time that it spent waiting in them.
	CausedWait    int64 // The time that the other ranks waited for it, summed over them.
	// BeforeRecording is the part of CausedWait from before the rank's own recording began. It may only have started its profiler later.
	BeforeRecording int64
	ClockOffset     int64   // What was added to its times. With several runs, it is that of the first.
	Suspect         Suspect // Zero unless something explains a good part of its lateness.
	// HeldUpBy is the rank whose lateness it only passed on, having waited for it in another group. It is absent if there is none.
	HeldUpBy tables.Packed

	waiters  map[tables.Packed]bool // The ranks that waited for it.
	causedIn map[groupID]int64      // The waiting for it, by group.
	waits    map[waitCause]int64    // Its own waiting.
}

// A groupID tells process groups apart, as far as one rank's matches can.
type groupID struct {
	ranks string
	size  int
}

// A waitCause is a rank that was late, and the group in which it was.
type waitCause struct {
	group groupID
	rank  tables.Packed
}

// A RankComparison is what Stragglers finds.
type RankComparison struct {
	Ranks        []*Straggler // The one that caused the most waiting is first.
	Matched      int64        // Collectives.
	Unmatched    int64        // The ranks' collectives that no other rank seems to have.
	MissingRanks []int64      // The ranks of the job that took part in no match.
}

// Stragglers finds the ranks that the others wait for. It compares all ranks in the filter's step, and lists those of its rank.
func Stragglers(ctx context.Context, t *trace.Trace, filter trace.Filter) (RankComparison, error) {
	collectives, err := readCollectives(ctx, t, nil)
	if err != nil {
		return RankComparison{}, err
	}
	tally := lateness{clocks: matchCollectives(collectives), ranks: map[tables.Packed]*Straggler{}}
	collectives = slices.DeleteFunc(collectives, func(c *Collective) bool { return !c.takesPart() || !filter.AdmitsStep(c.Step) })
	for start, i := 0, 1; i <= len(collectives); i++ {
		if i == len(collectives) || collectives[i].File != collectives[start].File || collectives[i].Rank != collectives[start].Rank {
			tally.addRank(collectives[start:i])
			start = i
		}
	}

	found := tally.RankComparison
	suspects, err := findSuspects(ctx, t, filter)
	for _, rank := range slices.Sorted(maps.Keys(tally.ranks)) {
		s := tally.ranks[rank]
		if s.isExplainedBy(suspects[rank]) {
			s.Suspect = suspects[rank]
		}
		if filter.AdmitsRank(rank) {
			found.Ranks = append(found.Ranks, s)
		}
	}
	tally.traceCauses()
	slices.SortStableFunc(found.Ranks, func(a, b *Straggler) int { return cmp.Compare(b.CausedWait, a.CausedWait) })
	for rank := range worldSize(t) {
		if tally.ranks[tables.Pack(rank)] == nil {
			found.MissingRanks = append(found.MissingRanks, rank)
		}
	}
	return found, err
}

// isExplainedBy reports whether a suspect's excess is at least a quarter of the wait that the rank caused another, on average.
func (s *Straggler) isExplainedBy(suspect Suspect) bool {
	return s.CausedWait > 0 && 4*suspect.Excess >= s.CausedWait/int64(len(s.waiters))
}

// passesOn returns the rank that this one waited for, outside the group in which it is mostly late, if that wait is at least
// half of what it then made another rank wait. A rank with a suspect has a cause of its own.
func (s *Straggler) passesOn() (cause tables.Packed) {
	if s.CausedWait == 0 || s.Suspect.Name != "" {
		return 0
	}
	lateIn := slices.MaxFunc(slices.Collect(maps.Keys(s.causedIn)), func(a, b groupID) int {
		return cmp.Or(cmp.Compare(s.causedIn[a], s.causedIn[b]), cmp.Compare(a.size, b.size), cmp.Compare(a.ranks, b.ranks))
	})
	elsewhere := map[tables.Packed]int64{}
	for by, wait := range s.waits {
		if by.group != lateIn {
			elsewhere[by.rank] += wait
		}
	}
	var all int64
	for _, rank := range slices.Sorted(maps.Keys(elsewhere)) {
		if all += elsewhere[rank]; elsewhere[rank] > elsewhere[cause] {
			cause = rank
		}
	}
	if 2*all < s.CausedWait/int64(len(s.waiters)) {
		return 0
	}
	return cause
}

// traceCauses follows each rank's lateness back to the rank that it began with. Ranks that wait for each other in a circle have none.
func (l *lateness) traceCauses() {
	const longestChain = 64
	next := map[tables.Packed]tables.Packed{}
	for rank, s := range l.ranks {
		next[rank] = s.passesOn()
	}
	for rank, s := range l.ranks {
		origin := next[rank]
		for links := 0; next[origin].Present() && links < longestChain; links++ {
			origin = next[origin]
		}
		if !next[origin].Present() {
			s.HeldUpBy = origin
		}
	}
}

// A lateness sums up the waits of matched collectives.
type lateness struct {
	RankComparison
	clocks Clocks
	ranks  map[tables.Packed]*Straggler
}

func (l *lateness) rankOf(c *Collective) *Straggler {
	if l.ranks[c.Rank] == nil {
		l.ranks[c.Rank] = &Straggler{
			Rank: c.Rank, ClockOffset: l.clocks.Offset(c.File, c.Rank),
			waiters: map[tables.Packed]bool{}, causedIn: map[groupID]int64{}, waits: map[waitCause]int64{},
		}
	}
	return l.ranks[c.Rank]
}

// addRank adds the collectives of one rank of one file. Its waits on several streams or threads can overlap, so each sum is a union.
func (l *lateness) addRank(collectives []*Collective) {
	type waits struct{ all, beforeRecording []interval.Interval }
	var all []interval.Interval
	byCause := map[*Straggler]*waits{}
	for _, c := range collectives {
		if c.Match == nil {
			l.Unmatched++
			continue
		}
		own := l.rankOf(c)
		own.Matched++
		if c.late {
			own.Late++
		}
		if c == c.Match.first {
			l.Matched++
		}
		if c.waitedFor == nil {
			continue
		}
		late, wait := l.rankOf(c.waitedFor), interval.Interval{Start: c.exchange.Start, End: c.exchange.Start + c.wait}
		group := groupID{c.GroupRanks, c.Match.size}
		late.causedIn[group] += c.wait
		own.waits[waitCause{group, late.Rank}] += c.wait
		w := cmp.Or(byCause[late], &waits{})
		byCause[late], all, w.all = w, append(all, wait), append(w.all, wait)
		if began := l.recordingStart(c.waitedFor) - l.clocks.Offset(c.File, c.Rank); began > wait.Start {
			w.beforeRecording = append(w.beforeRecording, interval.Interval{Start: wait.Start, End: min(wait.End, began)})
		}
	}
	for late, w := range byCause {
		late.CausedWait += interval.UnionLength(w.all)
		late.BeforeRecording += interval.UnionLength(w.beforeRecording)
		late.waiters[collectives[0].Rank] = true
	}
	if len(all) > 0 {
		l.rankOf(collectives[0]).Wait += interval.UnionLength(all)
	}
}

// recordingStart returns when the file of a collective begins, on the common clock.
func (l *lateness) recordingStart(c *Collective) int64 {
	return c.File.Start + c.File.Base() + l.clocks.Offset(c.File, c.Rank)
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
