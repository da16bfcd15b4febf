package kineto

import (
	"cmp"
	"slices"
	"strings"
)

// A Cause is why a device was idle. Its numbers are stored in the cache.
type Cause int32

// The causes.
const (
	NoGap        Cause = iota
	HostCause          // The next launch call ended after the gap's midpoint: the device was waiting for work.
	DeviceCause        // The work had been queued by then.
	UnknownCause       // The next work has no launch call.
)

// Causes names each Cause.
var Causes = []string{NoGap: "", HostCause: "host", DeviceCause: "device", UnknownCause: "unknown"}

// workRows yields the timed device work by device and then by start, each with the idle time before it.
// As it goes, it lists the meta's units.
func (r *recording) workRows(yield func(*WorkRow) bool) {
	timed := slices.DeleteFunc(slices.Clone(r.work), func(w work) bool { return r.at(w.event).flags&untimedFlag != 0 })
	sortRuns(timed, func(a, b work) int {
		if order := r.compareUnits(&a, &b); order != 0 {
			return order
		}
		if x, y := r.at(a.event), r.at(b.event); x.start != y.start {
			return cmp.Compare(x.start, y.start)
		}
		return cmp.Or(cmp.Compare(a.correlation, b.correlation), r.compare(a.event, b.event))
	})

	var row WorkRow
	var near finger
	busy := none // The work that ends last so far.
	for i, w := range timed {
		e := r.at(w.event)
		if i == 0 || r.compareUnits(&timed[i-1], &w) != 0 {
			realm := r.realm(e)
			busy, r.meta.Units = none, append(r.meta.Units, Unit{Rank: realm.rank.pointer(), Device: unpack(w.device).pointer(), Process: realm.prefix})
		}
		_, step := r.stepOf(w.event, &near)
		row = WorkRow{
			Event: w.event, Unit: int32(len(r.meta.Units) - 1), Type: int32(e.typ), Name: r.texts.at(e.name).id,
			Start: e.start, Duration: e.duration, Step: step.packed(),
		}
		row.Lead, row.Trail = r.anchorOffsets(e)
		if busy != none && e.start > r.at(busy).end() {
			r.describeGap(&row, busy, e)
		}
		if busy == none || e.end() >= r.at(busy).end() {
			busy = w.event
		}
		if !yield(&row) {
			return
		}
	}
}

// compareUnits orders device work by device, and then by process.
func (r *recording) compareUnits(a, b *work) int {
	if a.device != b.device {
		return cmp.Compare(a.device, b.device)
	}
	x, y := &r.threads[r.at(a.event).thread].realm, &r.threads[r.at(b.event).thread].realm
	if x == y {
		return 0
	}
	return cmp.Or(strings.Compare(x.prefix, y.prefix), cmp.Compare(x.rank.packed(), y.rank.packed()))
}

func (r *recording) describeGap(row *WorkRow, previous ref, next *event) {
	before := r.at(previous)
	row.Gap, row.Before, row.BeforeType, row.BeforeName = next.start-before.end(), previous, int32(before.typ), r.texts.at(before.name).id
	if next.parent == none {
		row.Cause = int32(UnknownCause)
		return
	}
	call := r.at(next.parent)
	if row.Cause = int32(DeviceCause); call.end()-before.end() <= next.start-call.end() {
		return
	}
	row.Cause = int32(HostCause)
	// Whatever covers over half of the gap is running at its midpoint.
	for t := r.threads[call.thread].track; t != nil && row.HostOp == 0; t = t.main {
		blamed := r.ancestor(r.innermost(t.calls, &t.nearCall, before.end()+row.Gap/2), func(e *event) bool {
			return (e.typ == Operator || e.typ == Annotation) && min(e.end(), next.start)-max(e.start, before.end()) > row.Gap/2
		})
		if blamed != none {
			row.HostOp = r.texts.at(r.at(blamed).name).id
		}
	}
}
