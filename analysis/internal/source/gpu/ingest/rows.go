package ingest

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// eventRows yields the events. As it goes, it completes the meta and the tally.
func (r *recording) eventRows(tally *tally, signatureIDs []int64) iter.Seq[*tables.EventRow] {
	return func(yield func(*tables.EventRow) bool) {
		var row tables.EventRow
		var hint presorted.Hint
		work := r.work
		for i := range r.events.count {
			e, args := r.at(i), r.args.read()
			r.fill(&row, i, args, &hint)
			row.Signature = signatureIDs[e.signature]
			if len(work) > 0 && work[0].event == i {
				row.GPU, row.GPUOffset, work = e.duration, work[0].offset, work[1:]
			}
			tally.add(r, e, &row, args)
			if !yield(&row) {
				return
			}
		}
	}
}

func (r *recording) fill(row *tables.EventRow, i eventIndex, args *eventArgs, hint *presorted.Hint) {
	e := r.at(i)
	name, launched := r.texts.at(e.name), r.gpuRanges.of(i)
	stepEvent, step := r.stepOf(i, hint)
	*row = tables.EventRow{
		Event: i, Type: int32(e.typ), Name: name.id, Start: e.start, Duration: e.duration, Self: e.self, Flags: int32(e.flags), Class: int32(e.class),
		GPU: launched.length, GPUOffset: launched.offset,
		Thread: e.thread, Rank: r.process(e).rank, Step: cmp.Or(step, args.values[stepArg]),
		Device: args.values[deviceArg], Stream: args.values[streamArg],
		External: args.values[externalArg], Correlation: args.values[correlationArg], Bytes: args.values[bytesArg],
		StepEvent: stepEvent, Parent: e.parent, Frame: e.frame,
		Path: r.nodes.id(e.path), CommKind: int32(cmp.Or(e.kind, name.kind)),
		Shape:    r.texts.at(r.signatures.arg(e.signature, tables.ArgShapes)).id,
		Position: args.origin.Position, Offset: args.origin.Offset, Length: int32(args.origin.Length),
	}
	switch e.typ {
	case tables.Other:
		row.Self = e.duration
	case tables.Step:
		row.StepGPU = r.stepTimes[i]
	}
	row.SinceAnchorStart, row.SinceAnchorEnd = r.anchorOffsets(i)
	if r.stacks != nil {
		row.AttributedStack, row.CallStack = r.nodes.id(r.stacks[i].attributed), r.nodes.id(r.stacks[i].running)
	}
}

// anchorOffsets returns an event's SinceAnchorStart and SinceAnchorEnd.
func (r *recording) anchorOffsets(i eventIndex) (sinceStart, sinceEnd int64) {
	anchor, ok := r.anchor(i)
	if !ok {
		return 0, tables.NoAnchor
	}
	return r.at(i).start - anchor.Start, r.at(i).end() - anchor.End
}

// A tally sums up the events as they are written.
type tally struct {
	uses       []*[tables.NoEvent]use // By text.
	streams    map[tables.Stream]bool
	lastStream tables.Stream
	coverage   [len(coveredArgs)]int64
}

type use struct{ count, total int64 }

var coveredArgs = [...]string{"rank", "device_id", "stream_id", "external_id", "correlation_id", "step", "bytes", "shape"}

func (r *recording) newTally() *tally {
	return &tally{uses: make([]*[tables.NoEvent]use, len(r.texts.list)), streams: map[tables.Stream]bool{}}
}

func (t *tally) add(r *recording, e *event, row *tables.EventRow, args *eventArgs) {
	if t.uses[e.name] == nil {
		t.uses[e.name] = new([tables.NoEvent]use)
	}
	u := &t.uses[e.name][e.typ]
	u.count, u.total = u.count+1, u.total+e.duration

	for i, value := range [len(coveredArgs)]tables.Packed{
		row.Rank, row.Device, row.Stream, row.External, row.Correlation, args.values[stepArg], row.Bytes, tables.Packed(row.Shape),
	} {
		if value != 0 {
			t.coverage[i]++
		}
	}
	if stream := (tables.Stream{Rank: row.Rank, Device: row.Device, Stream: row.Stream}); e.typ.OnDevice() && (stream != t.lastStream || len(t.streams) == 0) {
		t.streams[stream], t.lastStream = true, stream
	}
	m := &r.meta
	if m.Survey.Types[e.typ]++; e.typ != tables.Other && e.flags&tables.UntimedFlag == 0 {
		if !m.Timed {
			m.Timed, m.Start, m.End = true, e.start, e.end()
		}
		m.Start, m.End = min(m.Start, e.start), max(m.End, e.end())
	}
}

// finish completes the meta.
func (t *tally) finish(r *recording) {
	m := &r.meta
	m.Survey.Coverage = map[string]int64{"worker": m.Survey.Events}
	for i, arg := range coveredArgs {
		m.Survey.Coverage[arg] = t.coverage[i]
	}
	m.HasFlows, m.HasShapes = len(r.flows) > 0, m.Survey.Coverage["shape"] > 0
	m.Streams = slices.SortedFunc(maps.Keys(t.streams), func(a, b tables.Stream) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Device, b.Device), cmp.Compare(a.Stream, b.Stream))
	})
	for _, thread := range r.threads {
		m.Threads = append(m.Threads, tables.Thread{
			PID: r.texts.at(thread.PID).text, TID: r.texts.at(thread.TID).text, Worker: r.texts.at(thread.Worker).text,
			Process: r.texts.at(thread.Process).text, Rank: thread.Rank,
		})
	}
}

// nameRows returns the texts that events, shapes, process groups and paths refer to.
func (t *tally) nameRows(r *recording) []tables.NameRow {
	var rows []tables.NameRow
	for i := 1; i < len(r.texts.list); i++ {
		info, first := r.texts.list[i], len(rows)
		row := tables.NameRow{ID: info.id, Text: info.text, Type: int32(tables.NoEvent)}
		if t.uses[i] == nil {
			if info.referred {
				rows = append(rows, row)
			}
			continue
		}
		for typ, u := range t.uses[i] {
			if u.count > 0 {
				row.Type, row.Count, row.Total = int32(typ), u.count, u.total
				// A Triton operator has its kernel's name.
				row.Nests = info.nests || len(rows) > first && tables.Type(typ) != tables.Other
				rows = append(rows, row)
			}
		}
	}
	return rows
}
