package analyze

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Match is one collective, on each rank that has it.
type Match struct {
	// Late is the member that the others waited for, or nil if none waited. A collective lasts until the last rank
	// joins it, so that rank has the shortest.
	Late *Collective
	Skew int64 // The longest less the shortest.

	first *Collective // One member, by which the match is counted once.
	size  int         // The number of members.
}

// A member is a collective with its exchange on the common clock.
type member struct {
	interval.Interval
	collective *Collective
}

// matchCollectives matches the collectives of different ranks, and works out who waited for whom. It returns the ranks' clocks.
func matchCollectives(collectives []*Collective) Clocks {
	all, clocks, byRank := splitIntoSeries(collectives)
	estimateClocks(clocks)
	for _, s := range all {
		if len(s.lanes) > 1 {
			s.matchByTime(s.matchByLabel())
		}
	}
	return byRank
}

// matchByLabel matches the collectives that have the same label, where their times allow. It returns the others.
func (s *series) matchByLabel() (rest []member) {
	type candidate struct {
		label
		among int // How many share its number. It is set only where times cannot confirm a match, so that counts must.
	}
	candidates := map[candidate][]member{}
	for _, l := range s.lanes {
		counts := map[tables.Packed]int{}
		if !s.synchronizes() && !s.numbered {
			for label := range l.labels {
				counts[label.number]++
			}
		}
		for label, c := range l.labels {
			key := candidate{label, counts[label.number]}
			candidates[key] = append(candidates[key], member{l.clock.exchange(c), c})
		}
	}
	for key, members := range candidates {
		switch {
		case len(members) > 1 && s.knownMembers() && s.numbered:
			s.settle(members)
		case len(members) > 1 && (coincide(members) || !s.synchronizes() && key.number.Present()):
			for _, group := range s.splitGroups(members) {
				s.settle(group)
			}
		case !s.knownMembers() || !s.numbered:
			rest = append(rest, members...)
		}
	}
	return rest
}

// coincide reports whether some members share an instant, or at least end together.
func coincide(members []member) bool {
	lastStart, firstEnd, lastEnd := members[0].Start, members[0].End, members[0].End
	for _, m := range members {
		lastStart, firstEnd, lastEnd = max(lastStart, m.Start), min(firstEnd, m.End), max(lastEnd, m.End)
	}
	return lastStart < firstEnd || lastEnd-firstEnd <= clockSlack
}

// splitGroups tells apart, by when they end, the groups that a series may mix. A group has at least two ranks,
// so a rank that ends alone shows that these are the uneven ends of one group.
func (s *series) splitGroups(members []member) [][]member {
	if s.knownMembers() || s.onHost {
		return [][]member{members}
	}
	slices.SortFunc(members, byEnd)
	groups := s.endingTogether(members)
	if slices.ContainsFunc(groups, func(group []member) bool { return len(group) == 1 }) {
		return [][]member{members}
	}
	return groups
}

func byEnd(a, b member) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.collective.Rank, b.collective.Rank), cmp.Compare(a.Start, b.Start))
}

// matchByTime matches the collectives that end together. This is for recordings that begin at different points, or lack some.
// Without a recorded group, time alone is too little evidence, so their sizes must agree as well.
func (s *series) matchByTime(members []member) {
	bySize := map[tables.Packed][]member{}
	for _, m := range members {
		var size tables.Packed
		if !s.knownMembers() {
			size = m.collective.Size
		}
		bySize[size] = append(bySize[size], m)
	}
	for _, alike := range bySize {
		slices.SortFunc(alike, byEnd)
		for _, group := range s.endingTogether(alike) {
			if len(group) > 1 {
				s.settle(group)
			}
		}
	}
}

// endingTogether cuts a list in order of end wherever the next end is too far off, or a rank repeats.
func (s *series) endingTogether(members []member) (groups [][]member) {
	start, lastSeen := 0, map[tables.Packed]int{}
	for i, m := range members {
		at, seen := lastSeen[m.collective.Rank]
		if i > 0 && (seen && at >= start || m.End-members[i-1].End > s.tolerance(m.collective, members[i-1].collective)) {
			groups, start = append(groups, members[start:i]), i
		}
		lastSeen[m.collective.Rank] = i
	}
	return append(groups, members[start:])
}

// settle makes a match of some members, and gives each its wait.
func (s *series) settle(members []member) {
	slices.SortFunc(members, byLength)
	match := &Match{Skew: members[len(members)-1].Length() - members[0].Length(), first: members[0].collective, size: len(members)}
	for _, m := range members {
		m.collective.Match = match
	}
	if s.synchronizes() {
		match.blame(members, false)
		return
	}
	// A rank that had left before another arrived neither waited for it nor held it up. So each arrival, from the last,
	// is compared only with the ranks that were still there.
	slices.SortFunc(members, byEnd)
	lastStarts := make([]int64, len(members))
	for i, m := range members {
		if lastStarts[i] = m.Start; i > 0 {
			lastStarts[i] = max(m.Start, lastStarts[i-1])
		}
	}
	for len(members) > 0 {
		left, _ := slices.BinarySearchFunc(members, lastStarts[len(members)-1], func(m member, start int64) int { return cmp.Compare(m.End, start) })
		slices.SortFunc(members[left:], byLength)
		match.blame(members[left:], true)
		members = members[:left]
	}
}

func byLength(a, b member) int {
	return cmp.Or(cmp.Compare(a.Length(), b.Length()), cmp.Compare(a.collective.Rank, b.collective.Rank))
}

// blame makes all members wait for the first, which is the shortest. Where members need not end together,
// untilArrival keeps a wait from lasting beyond that member's start.
func (match *Match) blame(members []member, untilArrival bool) {
	late := members[0]
	for _, m := range members[1:] {
		wait := m.Length() - late.Length()
		if untilArrival {
			wait = min(wait, late.Start-m.Start)
		}
		if wait > 0 {
			m.collective.wait, m.collective.waitedFor, late.collective.late = wait, late.collective, true
			match.Late = cmp.Or(match.Late, late.collective)
		}
	}
}

// HasMatches reports whether any collective can be compared across ranks.
func HasMatches(ctx context.Context, t *trace.Trace) bool {
	collectives, _ := readCollectives(ctx, t, nil) // If they cannot be read, there are none to ask about.
	matchCollectives(collectives)
	return slices.ContainsFunc(collectives, func(c *Collective) bool { return c.Match != nil })
}
