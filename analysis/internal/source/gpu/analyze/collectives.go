package analyze

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Collective is a call, its kernels, or both.
type Collective struct {
	Call    *CommEvent // Nil for a kernel without one.
	Kernels []*CommEvent
	Tie     Tie
	Match   *Match // Nil unless other ranks have it too.
	Ordinal int64  // Its place among those of its file, rank, step and kind.
}

// A Tie is how a collective's kernels were tied to its call.
type Tie int

// The ties.
const (
	TiedByLink  Tie = iota // They were launched under it, or share its id.
	TiedByOrder            // The kernel has the call's place in their series.
	CallOnly
	KernelOnly
)

// Events returns the call, if there is one, and then the kernels.
func (c Collective) Events() []*CommEvent {
	if c.Call == nil {
		return c.Kernels
	}
	return append([]*CommEvent{c.Call}, c.Kernels...)
}

// Span returns the time from the start of its first event to the end of its last.
func (c Collective) Span() interval.Interval {
	events := c.Events()
	span := events[0].Interval
	for _, e := range events {
		span.Start, span.End = min(span.Start, e.Start), max(span.End, e.End)
	}
	return span
}

// A series is the communication of one kind in one step of one rank.
type series struct{ calls, kernels, gloo []*CommEvent }

// Collectives lists the collective calls with their kernels, in no particular order. It applies the filter's rank and step.
func Collectives(ctx context.Context, t *trace.Trace, filter trace.Filter) (list []Collective, err error) {
	type seriesKey struct {
		file       *trace.File
		rank, step tables.Packed
		kind       tables.CommKind
	}
	events, err := commEvents(ctx, t)
	bySeries := map[seriesKey]*series{}
	for _, e := range events {
		if !filter.AdmitsRank(e.Rank) || !filter.AdmitsStep(e.Step) {
			continue
		}
		key := seriesKey{e.File, e.Rank, e.Step, e.Kind}
		s := cmp.Or(bySeries[key], &series{})
		bySeries[key] = s
		switch {
		case e.Type.OnDevice():
			s.kernels = append(s.kernels, e)
		case e.Type != tables.Annotation:
			s.calls = append(s.calls, e)
		case e.isCollective():
			s.gloo = append(s.gloo, e)
		}
	}
	for _, s := range bySeries {
		list = append(list, s.pair()...)
	}
	return list, err
}

// pair gives each call the kernels that were launched under it, or else the kernel in its own place.
func (s *series) pair() (list []Collective) {
	byOffset := slices.SortedFunc(slices.Values(s.kernels), func(a, b *CommEvent) int { return cmp.Compare(a.gpuOffset, b.gpuOffset) })
	from := func(offset int64) int {
		return sort.Search(len(byOffset), func(i int) bool { return byOffset[i].gpuOffset >= offset })
	}
	byExternal := map[tables.Packed][]*CommEvent{}
	for _, kernel := range s.kernels {
		if kernel.external.Value() != 0 {
			byExternal[kernel.external] = append(byExternal[kernel.external], kernel)
		}
	}
	attached := map[*CommEvent]bool{}
	for i, call := range s.calls {
		c := Collective{Call: call, Kernels: byOffset[from(call.gpuOffset):from(call.gpuOffset+call.gpu)], Ordinal: int64(i)}
		if len(c.Kernels) == 0 {
			c.Kernels = byExternal[call.external]
		}
		switch {
		case len(c.Kernels) > 0:
			c.Tie = TiedByLink
		case i < len(s.kernels):
			c.Kernels, c.Tie = s.kernels[i:i+1], TiedByOrder
		case len(s.gloo) == len(s.calls):
			c.Tie, c.Match = CallOnly, s.gloo[i].match
		default:
			c.Tie = CallOnly
		}
		for _, kernel := range c.Kernels {
			attached[kernel], c.Match = true, cmp.Or(c.Match, kernel.match)
		}
		list = append(list, c)
	}
	for _, kernel := range s.kernels {
		if !attached[kernel] {
			list = append(list, Collective{Kernels: []*CommEvent{kernel}, Tie: KernelOnly, Match: kernel.match, Ordinal: int64(len(list))})
		}
	}
	return list
}
