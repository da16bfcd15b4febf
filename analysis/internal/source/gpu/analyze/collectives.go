package analyze

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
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
	// The kernels that only the spec's classes make communication have no row in the table of collectives.
	statement := relation.Q(`SELECT e.file, e.event, coalesce(c.collective, e.event) AS first, e.type, e.name, e.start, e.start + e.duration, e.rank, e.step,
			coalesce(c.kind, e.comm_kind), c.tie, coalesce(c.point_to_point, false), c.size, c.group_size, c.group_name, c.group_ranks, c.sequence, c.peer
		FROM (SELECT * FROM ? WHERE ? OR type = ?) e LEFT JOIN ? c ON c.file = e.file AND c.event = e.event
		WHERE c.event IS NOT NULL OR e.type = ? ORDER BY e.file, first, e.event != first, e.start, e.event`,
		t.Events(t.Files), t.IsComm(), tables.Comm, t.Scan(t.Files, tables.CollectivesFile), tables.Kernel)

	var file, event, first, name, groupName, groupRanks int64
	var typ tables.Type
	var read Collective
	var args CollectiveArgs
	shared := map[CollectiveArgs]*CollectiveArgs{}
	err = t.Store.Scan(ctx, statement, []any{
		&file, &event, &first, &typ, &name, &read.Span.Start, &read.Span.End, &read.Rank, &read.Step,
		&args.Kind, &args.Tie, &args.pointToPoint, &args.Size, &args.GroupSize, &groupName, &groupRanks, &read.number, &args.peer,
	}, func() error {
		if event == first {
			args.Name, args.GroupName, args.GroupRanks = t.Names.Text(name), t.Names.Text(groupName), t.Names.Text(groupRanks)
			if args.GroupRanks == "[]" {
				args.GroupRanks = ""
			}
			if shared[args] == nil {
				shared[args] = new(args)
			}
			read.CollectiveArgs, read.File = shared[args], t.Files[file]
			all = append(all, new(read))
		}
		c := all[len(all)-1]
		c.addEvent(typ, read.Span)
		if listEvents != nil && listEvents(c) {
			c.Events = append(c.Events, EventID{int32(event), typ})
		}
		return nil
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
