package ingest

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A launch is a runtime or driver call with a correlation id.
type launch struct {
	correlation tables.Packed
	event       eventIndex
}

// A work is a kernel, copy or fill.
type work struct {
	correlation tables.Packed
	device      tables.Packed
	offset      int64 // See gpuRanges.
	event       eventIndex
}

// linkWork ties device work to its launch call, whose context it takes.
func (r *recording) linkWork() {
	r.work = slices.DeleteFunc(r.work, func(w work) bool { return r.at(w.event).typ == tables.Other })
	r.launches = slices.DeleteFunc(r.launches, func(l launch) bool { return r.at(l.event).path == 0 })
	presorted.Sort(r.launches, func(a, b launch) int {
		if a.correlation != b.correlation {
			return cmp.Compare(a.correlation, b.correlation)
		}
		return r.compare(a.event, b.event)
	})
	r.meta.HasLaunches = len(r.launches) > 0
	var hint presorted.Hint
	for _, w := range r.work {
		e := r.at(w.event)
		e.self = e.duration
		if w.correlation.Present() {
			e.parent = r.launchOf(e, w.correlation, &hint)
		}
		if e.parent == none {
			continue
		}
		call := r.at(e.parent)
		e.path, e.frame = call.path, call.frame
		r.inheritComm(w.event, e.parent)
		if operator := r.ancestor(e.parent, func(outer *event) bool { return outer.typ == tables.Operator }); operator != none {
			e.signature = r.signatures.inherit(e.signature, r.at(operator).signature, operatorArgs)
		}
		if r.stacks != nil {
			r.stacks[w.event] = r.stacks[e.parent]
		}
	}
	r.linkSyncs()
	r.findFaults()
	r.launches = nil
	r.chargeLaunches()
}

// chargeLaunches flags the first work of each launch call. One graph launch owns hundreds of kernels.
func (r *recording) chargeLaunches() {
	launched := make([]eventIndex, 0, len(r.work))
	for _, w := range r.work {
		if r.at(w.event).parent != none {
			launched = append(launched, w.event)
		}
	}
	presorted.Sort(launched, func(a, b eventIndex) int { return cmp.Compare(r.at(a).parent, r.at(b).parent) })
	for start, i := 0, 1; i <= len(launched); i++ {
		if i == len(launched) || r.at(launched[i]).parent != r.at(launched[start]).parent {
			r.at(slices.MinFunc(launched[start:i], r.compare)).flags |= tables.ChargedFlag
			start = i
		}
	}
}

// launchOf picks among the calls with a correlation id, which the ranks of a merged file share.
// It takes the latest to start before the work does, and of a runtime call and the driver call inside it, the former.
func (r *recording) launchOf(e *event, correlation tables.Packed, hint *presorted.Hint) eventIndex {
	const mostCandidates = 4096 // More calls than this on one id mean that the ids are meaningless.
	first := hint.Search(len(r.launches), func(i int) bool { return r.launches[i].correlation >= correlation })
	best := none
	for _, l := range r.launches[first:min(first+mostCandidates, len(r.launches))] {
		if l.correlation != correlation {
			break
		}
		call := r.at(l.event)
		if !r.process(call).admits(r.process(e)) {
			continue
		}
		if best == none || call.start <= e.start && (call.typ == tables.Runtime || r.at(best).typ == tables.Driver || !r.at(best).contains(call)) {
			best = l.event
		}
	}
	return best
}
