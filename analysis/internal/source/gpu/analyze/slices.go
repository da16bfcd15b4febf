package analyze

import (
	"context"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// SliceTypes are the events that are slices.
const SliceTypes trace.TypeSet = 1<<tables.Step | 1<<tables.Annotation

// A Slice is a step or an annotation, and what is attributed to it.
type Slice struct {
	interval.Interval
	File       *trace.File
	Event      int64
	Type       tables.Type
	Name       int64
	Rank, Step tables.Packed
	Children   int64
	GPU        int64 // The device work that was launched in it.
	Comm       int64 // The communication in it: host events, and the kernels that it launched.

	launched, gpuOffset int64 // Its range of all device work.
	inScope             bool  // It, or something of its own, has the rank, device and stream that were asked for.
}

// Slices lists the steps and annotations that pass the filter's name, only, window and step, in no particular order.
// What is attributed to them must pass its window, rank, device, stream and step.
func Slices(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]*Slice, error) {
	filter.Types = SliceTypes
	list, err := findSlices(ctx, t, filter)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	if t.Has(trace.DeviceWork) {
		work := relation.Q("(SELECT file, step_event, gpu_offset, gpu, ? AS time, ? AS comm FROM ? WHERE ?)", filter.ClippedSQL(), t.IsComm(),
			t.Events(t.FilesOf(filter)), relation.And(trace.DeviceTypes.Test("type"), filter.ScopeSQL(), filter.WindowSQL()))
		if err := attributeToSteps(ctx, t, work, list); err != nil {
			return nil, err
		}
		if err := attributeToAnnotations(ctx, t, filter, work, list); err != nil {
			return nil, err
		}
	}
	err = attributeHostEvents(ctx, t, filter, list)
	return slices.DeleteFunc(list, func(s *Slice) bool { return !s.inScope }), err
}

func findSlices(ctx context.Context, t *trace.Trace, filter trace.Filter) (list []*Slice, err error) {
	events := t.Events(t.FilesOf(filter))
	only, err := t.OnlySQL(filter.Only)
	if err != nil {
		return nil, err
	}
	var s Slice
	var file int64
	var device, stream tables.Packed
	err = t.Store.Scan(ctx, relation.Q(`WITH s AS MATERIALIZED (
			SELECT file, event, type, name, start, start + duration, rank, device, stream, step, gpu, gpu_offset FROM ? e WHERE ?)
		SELECT s.*, c.n FROM s LEFT JOIN (
			SELECT file, parent, count(*) AS n FROM ? e WHERE duration > 0 AND type < ? AND parent IN (SELECT event FROM s) GROUP BY ALL
		) c ON c.file = s.file AND c.parent = s.event`,
		events, relation.And(SliceTypes.Test("type"), t.NameSQL(filter), only, filter.WindowSQL(), filter.StepSQL()), events, tables.Kernel),
		[]any{&file, &s.Event, &s.Type, &s.Name, &s.Start, &s.End, &s.Rank, &device, &stream, &s.Step, &s.launched, &s.gpuOffset, &s.Children}, func() error {
			s.File, s.inScope = t.Files[file], true
			// A slice that names no device may still have launched work on the one that was asked for.
			for _, id := range []struct{ wanted, own tables.Packed }{{filter.Rank, s.Rank}, {filter.Device, device}, {filter.Stream, stream}} {
				if id.wanted.Present() && id.own != id.wanted {
					if id.own.Present() {
						return nil
					}
					s.inScope = false
				}
			}
			list = append(list, new(s))
			return nil
		})
	return list, err
}

// attributeToSteps gives a step the device work that has that step.
func attributeToSteps(ctx context.Context, t *trace.Trace, work relation.SQL, list []*Slice) error {
	type eventKey struct{ file, event int64 }
	steps := map[eventKey]*Slice{}
	for _, s := range list {
		if s.Type == tables.Step {
			steps[eventKey{s.File.Index, s.Event}] = s
		}
	}
	var key eventKey
	var gpu, comm int64
	return t.Store.Scan(ctx, relation.Q("SELECT file, step_event, sum(time), sum(time) FILTER (comm) FROM ? GROUP BY ALL", work),
		[]any{&key.file, &key.event, &gpu, &comm}, func() error {
			if s := steps[key]; s != nil {
				s.GPU, s.Comm, s.inScope = gpu, comm, true
			}
			return nil
		})
}

// attributeToAnnotations gives an annotation the device work that was launched under it.
func attributeToAnnotations(ctx context.Context, t *trace.Trace, filter trace.Filter, work relation.SQL, list []*Slice) error {
	annotations := slices.DeleteFunc(slices.Clone(list), func(s *Slice) bool { return s.Type == tables.Step })
	if len(annotations) == 0 {
		return nil
	}
	// Unless a filter narrows it, an annotation knows its device time, and only communication is left to find.
	narrowed := filter.Window != nil || filter.InSteps || filter.Device.Present() || filter.Stream.Present() || filter.Step.Present() ||
		filter.Rank.Present() && slices.ContainsFunc(t.FilesOf(filter), func(f *trace.File) bool { return !f.Rank.Present() || len(f.Ranks) > 1 })
	type runningSum struct{ offset, gpu, comm int64 } // The sums of the work up to and including the one at this offset.
	byFile := map[int64][]runningSum{}
	var file int64
	var item runningSum
	err := t.Store.Scan(ctx, relation.Q(`SELECT file, gpu_offset, time, CASE WHEN comm THEN time END FROM ?
		WHERE gpu > 0 AND (? OR comm) ORDER BY file, gpu_offset`, work, narrowed), []any{&file, &item.offset, &item.gpu, &item.comm}, func() error {
		if byFile[file] == nil {
			byFile[file] = []runningSum{{offset: -1}}
		}
		last := byFile[file][len(byFile[file])-1]
		byFile[file] = append(byFile[file], runningSum{item.offset, last.gpu + item.gpu, last.comm + item.comm})
		return nil
	})
	for _, s := range annotations {
		if sums := byFile[s.File.Index]; sums != nil {
			before := func(offset int64) runningSum {
				return sums[sort.Search(len(sums), func(i int) bool { return sums[i].offset >= offset })-1]
			}
			from, to := before(s.gpuOffset), before(s.gpuOffset+s.launched)
			s.GPU, s.Comm, s.inScope = to.gpu-from.gpu, to.comm-from.comm, s.inScope || to != from
		}
		if !narrowed {
			s.GPU = s.launched
		}
	}
	return err
}

// attributeHostEvents gives each slice the host communication that it contains, on any thread.
func attributeHostEvents(ctx context.Context, t *trace.Trace, filter trace.Filter, list []*Slice) error {
	undecided := slices.ContainsFunc(list, func(s *Slice) bool { return !s.inScope })
	type hostEvent struct {
		event, start, end, comm int64
		rank                    tables.Packed
	}
	byFile := map[int64][]hostEvent{}
	var file int64
	var row hostEvent
	chosen := relation.And((trace.AllTypes &^ trace.DeviceTypes).Test("type"), filter.ScopeSQL(), filter.WindowSQL(), relation.Q("? OR ?", undecided, t.IsComm()))
	err := t.Store.Scan(ctx, relation.Q("SELECT file, event, start, start + duration, rank, CASE WHEN ? THEN ? END FROM ? WHERE ? ORDER BY file, start",
		t.IsComm(), filter.ClippedSQL(), t.Events(t.FilesOf(filter)), chosen), []any{&file, &row.event, &row.start, &row.end, &row.rank, &row.comm}, func() error {
		byFile[file] = append(byFile[file], row)
		return nil
	})
	for _, s := range list {
		events := byFile[s.File.Index]
		for _, e := range events[sort.Search(len(events), func(i int) bool { return events[i].start >= s.Start }):] {
			if e.start > s.End {
				break
			}
			if e.end <= s.End && e.event != s.Event && (e.rank == s.Rank || !e.rank.Present() || !s.Rank.Present()) {
				s.Comm, s.inScope = s.Comm+e.comm, true
			}
		}
	}
	return err
}
