package ingest

import (
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Some device work has no launch call: ROCm gives collectives the correlation id 0, and early Triton kernels were
// launched past the profiler. Such work borrows an anchor from the work around it, and with that a step.
// Only the work that was queued before the recording began gets none.

// maxQueuedGap is the longest pause between two items of work that were both waiting in a queue.
const maxQueuedGap = 10_000

// anchorUnlaunchedWork finds the anchors of the device work that has no launch call.
func (r *recording) anchorUnlaunchedWork() {
	if !r.meta.HasLaunches || !slices.ContainsFunc(r.work, func(w work) bool { return r.at(w.event).parent == none }) {
		return
	}
	r.borrowedAnchors = map[eventIndex]interval.Interval{}
	lastOperator := int64(math.MinInt64)
	for i := range r.events.count {
		if e := r.at(i); e.typ == tables.Operator {
			lastOperator = max(lastOperator, e.start)
		}
	}
	for timed := r.timedWork(); len(timed) > 0; {
		count := 1
		for count < len(timed) && r.compareDevices(&timed[0], &timed[count]) == 0 {
			count++
		}
		r.anchorOnDevice(timed[:count], lastOperator)
		timed = timed[count:]
	}
}

// queuedEarly returns those of one device's work, which is in order of start, that were queued before the recording began.
func (r *recording) queuedEarly(timed []work) map[eventIndex]bool {
	firstID, firstLaunched := tables.Packed(math.MaxInt64), int64(math.MaxInt64)
	for _, w := range timed {
		if e := r.at(w.event); e.parent != none {
			firstID, firstLaunched = min(firstID, w.correlation), min(firstLaunched, e.start)
		}
	}
	// Work was launched during the recording if it follows launched work on its stream, or if its id is a later one.
	var leading []work
	begun, neverLaunched := map[ThreadIndex]bool{}, map[Text]bool{}
	for _, w := range timed {
		e := r.at(w.event)
		switch {
		case e.parent != none:
			begun[e.thread] = true
		case begun[e.thread], w.correlation > firstID, w.correlation.Value() == 0 && e.start >= firstLaunched:
			neverLaunched[e.name] = true
		default:
			leading = append(leading, w)
		}
	}
	// A kernel whose launches are not recorded may also be the first of the first step. But a stream keeps its order,
	// so all that precedes early work is early too.
	early, earlyStreams := map[eventIndex]bool{}, map[ThreadIndex]bool{}
	for _, w := range slices.Backward(leading) {
		if e := r.at(w.event); earlyStreams[e.thread] || !neverLaunched[e.name] {
			early[w.event], earlyStreams[e.thread] = true, true
		}
	}
	return early
}

// anchorOnDevice anchors the unlaunched work of one device, which is in order of start.
// LastOperator is the time at which the host's last operator began.
func (r *recording) anchorOnDevice(timed []work, lastOperator int64) {
	early := r.queuedEarly(timed)
	var busy *event                        // The anchored work that ends last so far.
	var busyAnchor interval.Interval       // Its anchor.
	latest := map[ThreadIndex]eventIndex{} // The anchored work that each stream began last.
	following := 0                         // The index of the next launched work.
	for i, w := range timed {
		if early[w.event] {
			continue
		}
		e := r.at(w.event)
		if e.parent == none {
			for following < len(timed) && (following <= i || r.at(timed[following].event).parent == none) {
				following++
			}
			var next *event
			if following < len(timed) {
				next = r.at(timed[following].event)
			}
			before, anchor := busy, busyAnchor
			if own, ok := latest[e.thread]; ok && e.start-r.at(own).end() <= maxQueuedGap {
				before = r.at(own)
				anchor, _ = r.anchor(own)
			}
			r.borrowedAnchors[w.event] = r.borrowAnchor(e, before, anchor, next, lastOperator)
		}
		if latest[e.thread] = w.event; busy == nil || e.end() >= busy.end() {
			busy = e
			busyAnchor, _ = r.anchor(w.event)
		}
	}
}

// borrowAnchor chooses the anchor of some work, given the work before it with its anchor, and the next launched work.
// Either neighbour may be nil.
func (r *recording) borrowAnchor(e, before *event, beforeAnchor interval.Interval, next *event, lastOperator int64) interval.Interval {
	instant := func(time int64) interval.Interval { return interval.Interval{Start: time, End: time} }
	switch {
	case before != nil && e.start-before.end() <= maxQueuedGap:
		return beforeAnchor
	case next == nil && before == nil:
		return instant(e.start)
	case next == nil:
		return instant(min(e.start, max(lastOperator, beforeAnchor.Start)))
	}
	call := r.at(next.parent)
	switch {
	case e.start < call.start: // The device was waiting for the host, so the work began as soon as it was launched.
		return instant(e.start)
	case before != nil && e.start-before.end() <= next.start-e.end():
		return beforeAnchor
	}
	return interval.Interval{Start: call.start, End: call.end()}
}
