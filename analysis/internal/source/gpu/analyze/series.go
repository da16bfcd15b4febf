package analyze

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A series is the collectives of one kind in one process group of one run, or the messages from one rank to another.
// Only collectives of one series can match.
type series struct {
	seriesKey
	lanes []*lane
}

type seriesKey struct {
	run                   *trace.Run
	groupName, groupRanks string
	groupSize             tables.Packed
	kind                  tables.CommKind // Send stands for both ends of a message.
	name                  string          // Only where the kind is unknown.
	sender, receiver      tables.Packed
	onHost                bool
	numbered              bool // The members agree on a number for each collective.
}

// synchronizes reports whether no member of one of its collectives can finish before all have joined.
// A sender, or the root of a broadcast, may be done before a receiver arrives.
func (s *series) synchronizes() bool {
	return !slices.Contains([]tables.CommKind{tables.Broadcast, tables.Reduce, tables.Gather, tables.Scatter, tables.Send}, s.kind)
}

// knownMembers reports whether all its ranks are certainly one group. Otherwise it may mix groups that do the same side by side.
func (s *series) knownMembers() bool { return s.groupRanks != "" || s.kind == tables.Send }

// clockSlack is how far the timestamps of two ranks may disagree for one instant, on clocks that agree.
const clockSlack = 20_000

// tolerance returns how far apart two members of one collective can end. Kernels end almost together.
// On the host, threads are woken when the system sees fit.
func (s *series) tolerance(a, b *Collective) int64 {
	shorter := min(a.exchange.Length(), b.exchange.Length())
	if s.onHost {
		return clockSlack + shorter
	}
	return clockSlack + shorter/10
}

// A lane is one rank's part of a series.
type lane struct {
	series      *series
	clock       *clock
	collectives []*Collective // In order of start.

	// These are made when the lane first serves to estimate another rank's clock.
	byEnd   []*Collective
	byLabel map[label]*Collective
}

// A label names a collective within its lane by what should be the same in the other lanes: its number in its group,
// or else its step, and its place among those that share that.
type label struct {
	number tables.Packed
	order  int
}

// labels yields the lane's collectives, each with its label.
func (l *lane) labels(yield func(label, *Collective) bool) {
	counts := map[tables.Packed]int{}
	for _, c := range l.collectives {
		number := c.number
		if !l.series.numbered {
			number = l.clock.step(c)
		}
		if !yield(label{number, counts[number]}, c) {
			return
		}
		counts[number]++
	}
}

// A clock relates a rank's times and step numbers to those of the other ranks of its run.
type clock struct {
	offset, stepShift int64 // What to add to them.
	lanes             []*lane
	reached           bool // Its estimate is under way or done.
}

func (k *clock) exchange(c *Collective) interval.Interval {
	return interval.Interval{Start: c.exchange.Start + k.offset, End: c.exchange.End + k.offset}
}

func (k *clock) step(c *Collective) tables.Packed {
	return tables.PackIf(c.Step.Value()+k.stepShift, c.Step.Present())
}

type rankInRun struct {
	run  *trace.Run
	rank tables.Packed
}

// takesPart reports whether the trace shows when a collective communicated, so that it can be compared with other ranks'.
func (c *Collective) takesPart() bool { return c.HasKernels() || c.onHost() }

// seriesOf returns the series of a collective. It reports false if there can be none, as for a send to an unknown rank.
func seriesOf(c *Collective) (seriesKey, bool) {
	key := seriesKey{
		run: c.File.Run, groupName: c.GroupName, groupRanks: c.GroupRanks, groupSize: c.GroupSize, kind: c.Kind,
		onHost: c.onHost(), numbered: c.number.Present() && !c.pointToPoint, // Each rank counts its own messages.
	}
	switch c.Kind {
	case tables.Send:
		key.sender, key.receiver = c.Rank, c.peer
	case tables.Receive:
		key.kind, key.sender, key.receiver = tables.Send, c.peer, c.Rank
	case tables.UnknownKind:
		key.name = c.Name
	}
	return key, c.takesPart() && c.Rank.Present() && (!c.pointToPoint || c.peer.Present())
}

// splitIntoSeries deals collectives out to series and lanes, and gives each rank a clock. Both lists are in the order of the collectives.
func splitIntoSeries(collectives []*Collective) (all []*series, clocks []*clock, byRank Clocks) {
	type laneKey struct {
		series *series
		clock  *clock
	}
	byKey, lanes, byRank := map[seriesKey]*series{}, map[laneKey]*lane{}, Clocks{}
	for _, c := range collectives {
		key, ok := seriesOf(c)
		if !ok {
			continue
		}
		s := byKey[key]
		if s == nil {
			s = &series{seriesKey: key}
			byKey[key], all = s, append(all, s)
		}
		k := byRank[rankInRun{key.run, c.Rank}]
		if k == nil {
			k = &clock{}
			byRank[rankInRun{key.run, c.Rank}], clocks = k, append(clocks, k)
		}
		l := lanes[laneKey{s, k}]
		if l == nil {
			l = &lane{series: s, clock: k}
			lanes[laneKey{s, k}], s.lanes, k.lanes = l, append(s.lanes, l), append(k.lanes, l)
		}
		l.collectives = append(l.collectives, c)
	}
	for _, l := range lanes {
		slices.SortStableFunc(l.collectives, func(a, b *Collective) int { return cmp.Compare(a.exchange.Start, b.exchange.Start) })
	}
	return all, clocks, byRank
}
