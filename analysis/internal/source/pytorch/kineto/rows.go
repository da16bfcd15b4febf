package kineto

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// eventRows yields the events. As it goes, it completes the meta and the tally.
func (r *recording) eventRows(tally *tally) iter.Seq[*EventRow] {
	return func(yield func(*EventRow) bool) {
		var row EventRow
		var near finger
		work := r.work
		for i := range r.events.count {
			e, rest := r.at(i), r.spill.read()
			r.fill(&row, i, e, rest, &near)
			if len(work) > 0 && work[0].event == i {
				row.GPU, row.Reach, work = e.duration, work[0].position, work[1:]
			}
			if tally.add(r, e, &row, rest); !yield(&row) {
				return
			}
		}
	}
}

func (r *recording) fill(row *EventRow, i ref, e *event, rest *spilled, near *finger) {
	name, reach := r.texts.at(e.name), r.reach.of(i)
	stepEvent, step := r.stepOf(i, near)
	if e.typ != Step {
		step = step.or(rest.args[spilledStep])
	}
	*row = EventRow{
		Event: i, Type: int32(e.typ), Name: name.id, Start: e.start, Duration: e.duration, Self: e.self, Flags: int32(e.flags),
		GPU: reach.length, Reach: reach.position,
		Thread: e.thread, Rank: r.realm(e).rank.packed(), Step: step.packed(),
		Device: rest.args[spilledDevice].packed(), Stream: rest.args[spilledStream].packed(),
		External: rest.args[spilledExternal].packed(), Correlation: rest.args[spilledCorrelation].packed(),
		Bytes:     rest.args[spilledBytes].packed(),
		StepEvent: stepEvent, Parent: e.parent, Frame: e.frame,
		Path: r.nodes.id(e.path), Shape: r.texts.at(e.shape).id, CommKind: int32(cmp.Or(e.kind, name.kind)),
		Position: rest.position, Offset: rest.offset, Length: int32(rest.length),
	}
	switch e.typ {
	case Other:
		row.Self = e.duration
	case Step:
		row.StepGPU = r.stepTimes[i]
	}
	row.Lead, row.Trail = r.anchorOffsets(e)
	if len(r.groups) > 0 && (name.comm || e.typ == Kernel) {
		row.ProcessGroup = r.texts.at(r.groups[i]).id
	}
	if r.stacks != nil {
		row.Stack, row.Actual = r.nodes.id(r.stacks[i].blamed), r.nodes.id(r.stacks[i].actual)
	}
}

// anchorOffsets returns an event's Lead and Trail.
func (r *recording) anchorOffsets(e *event) (lead, trail int64) {
	start, end, ok := r.anchor(e)
	if !ok {
		return 0, -maxDuration
	}
	return e.start - start, e.end() - end
}

// A tally sums up the events as they are written.
type tally struct {
	uses       []*[NoEvent]use // By text.
	shapes     []bool          // By text.
	streams    map[Stream]bool
	lastStream Stream
	coverage   [len(coveredArgs)]int64
}

type use struct{ count, total int64 }

var coveredArgs = [...]string{"rank", "device_id", "stream_id", "external_id", "correlation_id", "step", "bytes", "shape"}

func (r *recording) newTally() *tally {
	return &tally{uses: make([]*[NoEvent]use, len(r.texts.list)), shapes: make([]bool, len(r.texts.list)), streams: map[Stream]bool{}}
}

func (t *tally) add(r *recording, e *event, row *EventRow, rest *spilled) {
	if t.uses[e.name] == nil {
		t.uses[e.name] = new([NoEvent]use)
	}
	u := &t.uses[e.name][e.typ]
	u.count, u.total, t.shapes[e.shape] = u.count+1, u.total+e.duration, true

	step := rest.args[spilledStep].packed()
	if e.typ == Step {
		step = row.Step
	}
	for i, value := range [len(coveredArgs)]int64{row.Rank, row.Device, row.Stream, row.External, row.Correlation, step, row.Bytes, row.Shape} {
		if value != 0 {
			t.coverage[i]++
		}
	}
	if stream := (Stream{row.Rank, row.Device, row.Stream}); e.typ.OnDevice() && (stream != t.lastStream || len(t.streams) == 0) {
		t.streams[stream], t.lastStream = true, stream
	}
	m := &r.meta
	if m.Survey.Types[e.typ]++; e.typ != Other && e.flags&untimedFlag == 0 {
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
	m.Streams = slices.SortedFunc(maps.Keys(t.streams), func(a, b Stream) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Device, b.Device), cmp.Compare(a.Stream, b.Stream))
	})
	for _, thread := range r.threads {
		m.Threads = append(m.Threads, Thread{
			PID: r.texts.at(thread.pid).text, TID: r.texts.at(thread.tid).text, Worker: r.texts.at(thread.worker).text, Rank: thread.rank.pointer(),
		})
	}
}

// nameRows returns the texts that events, shapes, process groups and paths refer to.
func (t *tally) nameRows(r *recording) []NameRow {
	referred := t.shapes
	for _, group := range r.groups {
		referred[group] = true
	}
	for _, n := range r.nodes.list {
		referred[n.name] = true
	}
	var rows []NameRow
	for i := 1; i < len(r.texts.list); i++ {
		info, first := r.texts.list[i], len(rows)
		row := NameRow{ID: info.id, Text: info.text, Type: int32(NoEvent)}
		if t.uses[i] == nil {
			if referred[i] {
				rows = append(rows, row)
			}
			continue
		}
		for typ, u := range t.uses[i] {
			if u.count > 0 {
				row.Type, row.Count, row.Total, row.Comm = int32(typ), u.count, u.total, info.comm
				// A Triton operator has its kernel's name.
				row.Nests = info.nests || len(rows) > first && Type(typ) != Other
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (r *recording) pathRows() []PathRow {
	rows := make([]PathRow, 0, len(r.nodes.list))
	for _, n := range r.nodes.list[min(len(r.nodes.list), 1):] {
		rows = append(rows, PathRow{ID: n.id, Parent: int32(n.parent), Name: r.texts.at(n.name).id, Type: int32(n.typ), Backward: n.backward})
	}
	return rows
}
