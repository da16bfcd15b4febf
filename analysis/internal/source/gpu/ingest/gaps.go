package ingest

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// timedWork returns the device work that has a time, by device and then by start.
func (r *recording) timedWork() []work {
	timed := slices.DeleteFunc(slices.Clone(r.work), func(w work) bool { return r.at(w.event).flags&tables.UntimedFlag != 0 })
	presorted.Sort(timed, func(a, b work) int {
		if order := r.compareDevices(&a, &b); order != 0 {
			return order
		}
		if x, y := r.at(a.event), r.at(b.event); x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		return cmp.Or(cmp.Compare(a.correlation, b.correlation), r.compare(a.event, b.event))
	})
	return timed
}

// workRows yields timedWork, each item with the idle time before it. As it goes, it lists the meta's devices and leading gaps.
func (r *recording) workRows(yield func(*tables.WorkRow) bool) {
	timed := r.timedWork()
	var worked int64 // The time of the device's work so far.
	var row tables.WorkRow
	var hint presorted.Hint
	busy := none // The work that ends last so far.
	for i, w := range timed {
		e := r.at(w.event)
		if i == 0 || r.compareDevices(&timed[i-1], &w) != 0 {
			busy, worked, r.meta.Devices = none, 0, append(r.meta.Devices, r.device(r.process(e), w.device))
		}
		_, step := r.stepOf(w.event, &hint)
		row = tables.WorkRow{
			Event: w.event, DeviceIndex: int32(len(r.meta.Devices) - 1), Type: int32(e.typ), Name: r.texts.at(e.name).id, Class: int32(e.class),
			Start: e.start, Duration: e.duration, Step: step,
		}
		row.SinceAnchorStart, row.SinceAnchorEnd = r.anchorOffsets(w.event)
		if busy != none && e.start > r.at(busy).end() {
			r.describeGap(&row, busy, e)
			r.noteLeadingGap(&row, e, worked)
		}
		worked += e.duration
		if busy == none || e.end() >= r.at(busy).end() {
			busy = w.event
		}
		if !yield(&row) {
			return
		}
	}
}

func (r *recording) device(of process, id tables.Packed) tables.Device {
	return tables.Device{Rank: of.rank, ID: id, Process: r.texts.at(of.name).text}
}

// compareDevices orders device work by device, and then by process.
func (r *recording) compareDevices(a, b *work) int {
	if a.device != b.device {
		return cmp.Compare(a.device, b.device)
	}
	x, y := &r.threads[r.at(a.event).thread].process, &r.threads[r.at(b.event).thread].process
	if x == y {
		return 0
	}
	return cmp.Or(strings.Compare(r.texts.at(x.name).text, r.texts.at(y.name).text), cmp.Compare(x.rank, y.rank))
}

func (r *recording) describeGap(row *tables.WorkRow, previous eventIndex, next *event) {
	before := r.at(previous)
	row.Gap, row.Before, row.BeforeType, row.BeforeName = next.start-before.end(), previous, int32(before.typ), r.texts.at(before.name).id
	if next.parent == none {
		row.Cause = int32(tables.UnknownCause)
		return
	}
	call := r.at(next.parent)
	if call.end()-before.end() <= next.start-call.end() {
		row.Cause = int32(tables.DeviceCause)
		return
	}
	row.Cause = int32(tables.HostCause)
	// Whatever covers over half of the gap is running at its midpoint.
	for t := r.threads[call.thread].track; t != nil && row.HostOp == 0; t = t.main {
		blamed := r.ancestor(r.innermost(t.calls, &t.callHint, before.end()+row.Gap/2), func(e *event) bool {
			return (e.typ == tables.Operator || e.typ == tables.Annotation) && min(e.end(), next.start)-max(e.start, before.end()) > row.Gap/2
		})
		if blamed != none {
			row.HostOp = r.texts.at(r.at(blamed).name).id
		}
	}
}

// noteLeadingGap adds the gap before some work to the meta if it is a tables.LeadingGap, and blames it on the blocking call.
// Worked is the time of all the device's earlier work.
func (r *recording) noteLeadingGap(row *tables.WorkRow, next *event, worked int64) {
	const shortest, timesLonger = 1_000_000, 100
	if tables.Cause(row.Cause) != tables.DeviceCause || row.Gap < shortest || row.Gap/timesLonger < worked {
		return
	}
	start, t := next.start-row.Gap, r.threads[r.at(next.parent).thread].track
	blocking := r.ancestor(r.innermost(t.calls, &t.callHint, start+row.Gap/2), func(e *event) bool {
		return e.typ.Launches() && min(e.end(), next.start)-max(e.start, start) > row.Gap/2
	})
	if blocking != none {
		call := r.texts.at(r.at(blocking).name)
		row.HostOp = call.id
		r.meta.LeadingGaps = append(r.meta.LeadingGaps, tables.LeadingGap{DeviceIndex: int64(row.DeviceIndex), Start: start, End: next.start, Call: call.text})
	}
}
