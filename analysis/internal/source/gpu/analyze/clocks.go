package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// The members of a collective end together, so the difference between their ends is the offset between their hosts' clocks.
// The lowest rank's clock is the common one. Each other rank is held against one rank, already placed, in each of its series.
// That costs the same for every collective, however many ranks there are.

// Clocks has the estimated clocks of the ranks that communicate.
type Clocks map[rankInRun]*clock

// Offset returns what to add to the times of a rank of a file, to put them on the clock of its run's lowest rank.
// It is 0 where the clocks agree, or where the collectives do not tell.
func (c Clocks) Offset(file *trace.File, rank tables.Packed) int64 {
	if k := c[rankInRun{file.Run, rank}]; k != nil {
		return k.offset
	}
	return 0
}

// ClockOffsets estimates the constant offset of each rank's clock.
func ClockOffsets(ctx context.Context, t *trace.Trace) (Clocks, error) {
	if !t.MultiRank() {
		return nil, nil
	}
	collectives, err := readCollectives(ctx, t, nil)
	if err != nil {
		return nil, err
	}
	_, clocks, byRank := splitIntoSeries(collectives)
	estimateClocks(clocks)
	return byRank, nil
}

// The grades of a series as evidence for clocks, best first.
const (
	knownGroupEvidence = iota
	unknownGroupEvidence
	messageEvidence // A send and its receive end together only if the message is too large for the buffer.
	noEvidence
)

func (s *series) evidence() int {
	switch {
	case s.kind == tables.Send:
		return messageEvidence
	case !s.synchronizes():
		return noEvidence
	case s.knownMembers():
		return knownGroupEvidence
	}
	return unknownGroupEvidence
}

// estimateClocks places the ranks one after another, always taking next one that the best evidence ties to those already placed.
func estimateClocks(clocks []*clock) {
	references := map[*series]*lane{}
	var queues [noEvidence][]*clock
	place := func(k *clock) {
		k.reached = true
		k.estimate(references)
		for _, l := range k.lanes {
			if grade := l.series.evidence(); grade != noEvidence && references[l.series] == nil {
				references[l.series] = l
				for _, other := range l.series.lanes {
					queues[grade] = append(queues[grade], other.clock)
				}
			}
		}
	}
	for _, first := range clocks {
		queues[0] = append(queues[0], first)
		for grade := 0; grade < noEvidence; {
			if len(queues[grade]) == 0 {
				grade++
				continue
			}
			next := queues[grade][0]
			queues[grade] = queues[grade][1:]
			if !next.reached {
				place(next)
				grade = 0
			}
		}
	}
}

// A comparison is one rank's lanes, each beside the lane of a rank whose clock is known.
type comparison []lanePair

type lanePair struct{ own, reference *lane }

// A pair is a collective, and the reference rank's that it is taken for.
type pair struct {
	own, reference *Collective
	lane           *lane // The reference's.
}

// offset returns the offset that would make the two end together.
func (p pair) offset() int64 { return p.lane.clock.exchange(p.reference).End - p.own.exchange.End }

// fits reports whether the two end together if the rank's clock has an offset.
func (p pair) fits(offset int64) bool {
	return abs(p.offset()-offset) <= p.lane.series.tolerance(p.own, p.reference)
}

// estimate sets the clock by the best grade of evidence that it has.
func (k *clock) estimate(references map[*series]*lane) {
	for grade := range noEvidence {
		var lanes comparison
		for _, l := range k.lanes {
			if reference := references[l.series]; reference != nil && l.series.evidence() == grade {
				lanes = append(lanes, lanePair{l, reference})
			}
		}
		if pairs := lanes.bestPairs(); len(pairs) > 0 {
			k.offset, k.stepShift = significantOffset(pairs, grade), stepShift(pairs)
			return
		}
	}
}

// bestPairs decides which collectives are the same. It trusts their numbers most, then their steps, then the clocks as they are.
// Only if all those fail does it search for the offset under which the most collectives end together.
func (lanes comparison) bestPairs() []pair {
	numbered := slices.DeleteFunc(slices.Clone(lanes), func(l lanePair) bool { return !l.own.series.numbered })
	if len(numbered) > 0 {
		return numbered.pairsByLabel()
	}
	nearlyAll := func(pairs []pair, possible int) bool { return len(pairs) > 0 && 10*len(pairs) >= 9*possible }
	best, inRange := lanes.pairsByTime(0)
	convincing := nearlyAll(best, inRange)
	if byStep := lanes.pairsByLabel(); len(byStep) > 0 {
		offset, all := median(byStep, pair.offset), len(byStep)
		if byStep = slices.DeleteFunc(byStep, func(p pair) bool { return !p.fits(offset) }); 2*len(byStep) > all && len(byStep) >= len(best) {
			best, convincing = byStep, nearlyAll(byStep, all)
		}
	}
	if convincing {
		return best
	}
	if found := lanes.search(); len(found) > len(best) {
		return found
	}
	return best
}

// pairsByLabel pairs the collectives that have the same number, or the same place in the same step.
func (lanes comparison) pairsByLabel() (pairs []pair) {
	for _, l := range lanes {
		if l.reference.byLabel == nil {
			l.reference.byLabel = maps.Collect(l.reference.labels)
		}
		for label, own := range l.own.labels {
			if reference := l.reference.byLabel[label]; reference != nil && label.number.Present() {
				pairs = append(pairs, pair{own, reference, l.reference})
			}
		}
	}
	return pairs
}

// pairsByTime pairs the collectives that end together under an offset. It also counts those that could have,
// since they ran while the reference was recording its series.
func (lanes comparison) pairsByTime(offset int64) (pairs []pair, inRange int) {
	for _, l := range lanes {
		if l.reference.byEnd == nil {
			l.reference.byEnd = slices.SortedFunc(slices.Values(l.reference.collectives), func(a, b *Collective) int {
				return cmp.Compare(a.exchange.End, b.exchange.End)
			})
		}
		byEnd := l.reference.byEnd
		for _, own := range l.own.collectives {
			end := own.exchange.End + offset - l.reference.clock.offset
			after, _ := slices.BinarySearchFunc(byEnd, end, func(c *Collective, end int64) int { return cmp.Compare(c.exchange.End, end) })
			nearest := byEnd[min(after, len(byEnd)-1)]
			if before := byEnd[max(after-1, 0)]; end-before.exchange.End < abs(nearest.exchange.End-end) {
				nearest = before
			}
			p := pair{own, nearest, l.reference}
			if p.fits(offset) {
				pairs = append(pairs, p)
			}
			if p.fits(offset) || 0 < after && after < len(byEnd) {
				inRange++
			}
		}
	}
	return pairs, inRange
}

// search tries taking the middle collective of the longest lane for each of those near the middle of its reference.
// It returns the pairs under the best offset, if they are most of the collectives.
func (lanes comparison) search() (best []pair) {
	const reach = 32
	if len(lanes) == 0 {
		return nil
	}
	longest, possible := lanes[0], 0
	for _, l := range lanes {
		possible += min(len(l.own.collectives), len(l.reference.collectives))
		if len(l.own.collectives) > len(longest.own.collectives) {
			longest = l
		}
	}
	middle, references := len(longest.own.collectives)/2, longest.reference.collectives
	own := longest.own.collectives[middle]
	for distance := 0; distance <= reach && len(best) < possible; distance++ {
		for _, at := range slices.Compact([]int{middle + distance, middle - distance}) {
			if at < 0 || at >= len(references) {
				continue
			}
			if pairs, _ := lanes.pairsByTime(pair{own, references[at], longest.reference}.offset()); len(pairs) > len(best) {
				best = pairs
			}
		}
	}
	// Where both the steps and the clocks say that these are other collectives, one or two that fit may be chance.
	const convincing = 3
	if 2*len(best) <= possible || own.Step.Present() && len(best) < convincing {
		return nil
	}
	return best
}

// significantOffset returns the offset that some pairs show, or 0 if they may as well come from clocks that agree.
func significantOffset(pairs []pair, grade int) int64 {
	const convincing = 3
	offset := median(pairs, pair.offset)
	scatter := median(pairs, func(p pair) int64 { return abs(p.offset() - offset) })
	startsApart := median(pairs, func(p pair) int64 { return abs(p.lane.clock.exchange(p.reference).Start - p.own.exchange.Start) })
	overlapping := 0
	for _, p := range pairs {
		if p.own.exchange.Overlaps(p.lane.clock.exchange(p.reference)) {
			overlapping++
		}
	}
	switch {
	case abs(offset) <= clockSlack+3*scatter:
		return 0
	case 2*overlapping > len(pairs) && len(pairs) < convincing:
		return 0
	case grade == unknownGroupEvidence && 2*startsApart < abs(offset):
		return 0 // They may be two groups' collectives, which start together and take different times.
	case grade == messageEvidence && len(pairs) == 1:
		return 0
	}
	return offset
}

// stepShift returns what to add to a rank's step numbers to get the reference's.
func stepShift(pairs []pair) int64 {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.own.Step.Present() || !p.reference.Step.Present() })
	if len(pairs) == 0 {
		return 0
	}
	return median(pairs, func(p pair) int64 { return p.lane.clock.step(p.reference).Value() - p.own.Step.Value() })
}

func median(pairs []pair, of func(pair) int64) int64 {
	values := make([]int64, len(pairs))
	for i, p := range pairs {
		values[i] = of(p)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func abs(n int64) int64 { return max(n, -n) }
