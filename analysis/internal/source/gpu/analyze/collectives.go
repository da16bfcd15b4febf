package analyze

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Collective is one rank's call of communication with its kernels, or a kernel that has no call.
type Collective struct {
	*CollectiveArgs
	File       *trace.File
	Rank, Step tables.Packed
	Span       interval.Interval // From its first event's start to its last one's end, so with the time in the device's queue.
	KernelTime int64
	Events     []EventID // Its call, if it has one, and then its kernels.
	Ordinal    int64     // Its place among those of its file, rank, step and kind.
	Match      *Match    // Nil unless other ranks have it too.

	exchange interval.Interval // When it communicated: its kernels' span, or its call's if that runs on the host.
	number   tables.Packed     // Its place in its process group, if the file says.

	// It spent the first wait nanoseconds of its exchange waiting for another rank's collective.
	wait      int64
	waitedFor *Collective
	late      bool // Another rank waited for it.
}

// CollectiveArgs say what a collective does. A job repeats itself, so collectives that agree in them share one value.
type CollectiveArgs struct {
	Name            string // Of its first event.
	Kind            tables.CommKind
	Tie             tables.Tie
	Size, GroupSize tables.Packed
	// GroupRanks lists the members of its process group. Both texts are empty if the file does not say them.
	GroupName, GroupRanks string

	pointToPoint bool
	peer         tables.Packed
}

// An EventID names an event within its file.
type EventID struct {
	Index int32
	Type  tables.Type
}

// HasKernels reports whether the trace has any device work of the collective.
func (a *CollectiveArgs) HasKernels() bool { return a.Tie != tables.CallOnly }

func (a *CollectiveArgs) onHost() bool { return !a.HasKernels() && tables.RunsOnHost(a.Name) }

// Time returns how long the collective communicated: the time of its kernels, or with gloo its own. It is 0 if that is not known.
func (c *Collective) Time() int64 {
	if c.onHost() {
		return c.Span.Length()
	}
	return c.KernelTime
}

// Collectives lists the collectives of the filter's files, rank and step, by file and then in order of start.
func Collectives(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]*Collective, error) {
	files := map[*trace.File]bool{}
	for _, f := range t.FilesOf(filter) {
		files[f] = true
	}
	wanted := func(c *Collective) bool {
		return files[c.File] && filter.AdmitsRank(c.Rank) && filter.AdmitsStep(c.Step)
	}
	all, err := readCollectives(ctx, t, wanted)
	if err != nil {
		return nil, err
	}
	matchCollectives(all)
	list := slices.DeleteFunc(all, func(c *Collective) bool { return !wanted(c) })
	numberCollectives(list)
	return list, nil
}

// numberCollectives gives each its ordinal. Kernels without a call come after the calls, as they do in VeloQ.
func numberCollectives(list []*Collective) {
	type place struct {
		file       *trace.File
		rank, step tables.Packed
		kind       tables.CommKind
	}
	counts := map[place]int64{}
	for _, withoutCall := range []bool{false, true} {
		for _, c := range list {
			if key := (place{c.File, c.Rank, c.Step, c.Kind}); withoutCall == (c.Tie == tables.KernelOnly) {
				c.Ordinal = counts[key]
				counts[key]++
			}
		}
	}
}

// readCollectives returns the collectives of all ranks, by file, rank and start. Only those that pass listEvents get
// their Events, which may be nil for none.
func readCollectives(ctx context.Context, t *trace.Trace, listEvents func(*Collective) bool) (all []*Collective, err error) {
	if !t.HasComm() {
		return nil, nil
	}
	shared := map[CollectiveArgs]*CollectiveArgs{}
	err = readCollectiveParts(ctx, t, func(file *trace.File, part collectivePart) {
		if part.IsFirst {
			args := part.args(t.Names)
			if shared[args] == nil {
				shared[args] = new(args)
			}
			all = append(all, &Collective{CollectiveArgs: shared[args], File: file, Rank: part.Rank, Step: part.Step, Span: part.Span, number: part.Number})
		}
		c := all[len(all)-1]
		c.addEvent(part.Event.Type, part.Span)
		if listEvents != nil && listEvents(c) {
			c.Events = append(c.Events, part.Event)
		}
	})
	slices.SortStableFunc(all, func(a, b *Collective) int {
		return cmp.Or(cmp.Compare(a.File.Index, b.File.Index), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Span.Start, b.Span.Start))
	})
	return all, err
}

// addEvent adds the call, or the next kernel in order of start.
func (c *Collective) addEvent(typ tables.Type, span interval.Interval) {
	c.Span = interval.Interval{Start: min(c.Span.Start, span.Start), End: max(c.Span.End, span.End)}
	if c.KernelTime == 0 {
		c.exchange = span
	}
	if typ.OnDevice() {
		c.exchange.End = max(c.exchange.End, span.End)
		c.KernelTime += span.Length()
	}
}
