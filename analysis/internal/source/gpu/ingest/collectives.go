package ingest

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A collective is one call of communication with its kernels, or a kernel that has no call.
//
// PyTorch records a call in up to three layers: the operator c10d::allreduce_, in it record_param_comms, and in that the
// backend's annotation nccl:all_reduce. The innermost layer stands for the call.
type collective struct {
	call    eventIndex // None for a kernel without one.
	outer   eventIndex // The next layer outwards, or none.
	kernels []eventIndex
	tie     tables.Tie
	dropped bool // It has turned out to be a layer of another, or no collective at all.
}

// findCollectives lists the collectives. The events must have their classes.
func (r *recording) findCollectives() {
	if !r.meta.HasComm {
		return
	}
	calls, byLayer := r.findCalls()
	var loose []eventIndex
	for _, w := range r.work {
		e := r.at(w.event)
		if e.class != tables.CommClass {
			continue
		}
		if c := r.callAround(e, byLayer); c != nil {
			c.kernels, c.tie = append(c.kernels, w.event), tables.TiedByLink
		} else {
			loose = append(loose, w.event)
		}
	}
	r.joinAnnotations(calls)
	r.dropBookkeeping(calls)
	calls = slices.DeleteFunc(calls, func(c *collective) bool { return c.dropped })

	slices.SortFunc(loose, r.compare)
	for _, kernel := range r.tieByOrder(calls, r.tieByID(calls, byLayer, loose)) {
		calls = append(calls, &collective{call: none, outer: none, kernels: []eventIndex{kernel}, tie: tables.KernelOnly})
	}
	for _, c := range calls {
		r.addCollectiveRows(c)
	}
	r.collectiveNumbers = nil
}

// findCalls returns the calls in order of start, and for each layer the calls that it is or has in it.
func (r *recording) findCalls() (calls []*collective, byLayer map[eventIndex][]*collective) {
	var layers []eventIndex
	hasInner := map[eventIndex]bool{}
	for _, t := range r.tracks {
		for _, i := range t.calls {
			if e := r.at(i); r.isCommCall(e) && !r.onlyWaits(e) && !r.isLibraryRange(e) {
				layers, hasInner[r.enclosingCall(e)] = append(layers, i), true
			}
		}
	}
	presorted.Sort(layers, r.compare)
	byLayer = map[eventIndex][]*collective{}
	for _, i := range layers {
		if hasInner[i] {
			continue
		}
		c := &collective{call: i, outer: r.enclosingCall(r.at(i)), tie: tables.CallOnly}
		for layer := i; layer != none; layer = r.enclosingCall(r.at(layer)) {
			byLayer[layer] = append(byLayer[layer], c)
		}
		calls = append(calls, c)
	}
	return calls, byLayer
}

// onlyWaits reports whether an event says that it waits for an earlier collective, rather than start one.
func (r *recording) onlyWaits(e *event) bool {
	return r.texts.at(r.signatures.arg(e.signature, tables.ArgCollective)).text == "wait" || strings.Contains(r.texts.at(e.name).text, "::wait_tensor")
}

// isBackendAnnotation reports whether an event is named like those of PyTorch's process groups: nccl:all_reduce.
func (r *recording) isBackendAnnotation(e *event) bool {
	_, operation, found := strings.Cut(r.texts.at(e.name).text, ":")
	return e.typ != tables.Operator && found && !strings.HasPrefix(operation, ":")
}

// isLibraryRange reports whether an event is a range that the library itself marks within a call, as NCCL does with ncclSend.
func (r *recording) isLibraryRange(e *event) bool {
	return e.typ != tables.Operator && !r.isBackendAnnotation(e) && r.enclosingCall(e) != none
}

// callAround returns the call under which device work was launched, or nil. An outer layer that has several calls in it
// launches their work together at its end, so the latest of them gets it.
func (r *recording) callAround(work *event, byLayer map[eventIndex][]*collective) *collective {
	var inside []*collective
	for layer := r.enclosingCall(work); layer != none && len(inside) == 0; layer = r.enclosingCall(r.at(layer)) {
		inside = byLayer[layer]
	}
	if len(inside) == 0 {
		return nil
	}
	later, _ := slices.BinarySearchFunc(inside, work.parent, func(c *collective, launch eventIndex) int { return r.compare(c.call, launch) })
	return inside[max(later-1, 0)]
}

// A callKind is one kind of collective in one process.
type callKind struct {
	process process
	kind    tables.CommKind
}

// joinAnnotations makes one call of an operator and the backend's annotation where they do not nest. Gloo writes its
// annotation on a worker thread, and an asynchronous backend's outlasts the operator in which it begins.
func (r *recording) joinAnnotations(calls []*collective) {
	waiting := map[callKind][]*collective{} // The operators without an annotation so far, oldest first.
	latest := map[process]*collective{}
	for _, c := range calls {
		e := r.at(c.call)
		key := callKind{r.process(e), e.kind}
		if e.typ == tables.Operator && len(c.kernels) == 0 && e.kind != tables.UnknownKind {
			waiting[key], latest[key.process] = append(waiting[key], c), c
		}
		if !r.isBackendAnnotation(e) || c.outer != none {
			continue
		}
		for len(waiting[key]) > 0 && waiting[key][0].dropped {
			waiting[key] = waiting[key][1:]
		}
		// The latest operator also serves for a backend that does one kind by means of another.
		operator := latest[key.process]
		if len(waiting[key]) > 0 && (operator.dropped || r.at(operator.call).thread != e.thread || r.at(operator.call).end() < e.start) {
			operator = waiting[key][0]
		}
		if operator != nil && !operator.dropped {
			c.outer, operator.dropped = operator.call, true
		}
	}
}

// dropBookkeeping drops the calls that neither launched anything nor say what they are. In files without the
// collectives' arguments, those are mostly the waits: on their own, or in a call beside its annotation.
func (r *recording) dropBookkeeping(calls []*collective) {
	hasProper := map[eventIndex]bool{} // The outermost layers that have an annotation or a kernel in them.
	outermost := func(c *collective) eventIndex {
		layer := c.call
		for outer := c.outer; outer != none; outer = r.enclosingCall(r.at(outer)) {
			layer = outer
		}
		return layer
	}
	for _, c := range calls {
		if len(c.kernels) > 0 || r.isBackendAnnotation(r.at(c.call)) {
			hasProper[outermost(c)] = true
		}
	}
	for _, c := range calls {
		if e := r.at(c.call); len(c.kernels) == 0 && !r.isBackendAnnotation(e) && (e.kind == tables.UnknownKind || hasProper[outermost(c)]) {
			c.dropped = true
		}
	}
}

// tieByID gives each kernel without a launch call to the call whose external id it repeats. It returns the others.
func (r *recording) tieByID(calls []*collective, byLayer map[eventIndex][]*collective, loose []eventIndex) []eventIndex {
	type externalID struct {
		process process
		id      int32
	}
	byID := map[externalID]*collective{}
	for _, c := range calls {
		for layer := c.call; layer != none && len(c.kernels) == 0 && len(byLayer[layer]) == 1; layer = r.enclosingCall(r.at(layer)) {
			byID[externalID{r.process(r.at(layer)), r.at(layer).serial}] = c
		}
	}
	return slices.DeleteFunc(loose, func(kernel eventIndex) bool {
		e := r.at(kernel)
		c := byID[externalID{r.process(e), e.serial}]
		if c == nil || e.serial == 0 || e.parent != none || e.start < r.at(c.call).start {
			return false
		}
		c.kernels, c.tie = append(c.kernels, kernel), tables.TiedByLink
		return true
	})
}

// tieByOrder gives each kernel without a launch call to the oldest call of its kind that began before it and has no kernel.
// It returns the others.
func (r *recording) tieByOrder(calls []*collective, loose []eventIndex) []eventIndex {
	waiting := map[callKind][]*collective{}
	for _, c := range calls {
		if e := r.at(c.call); len(c.kernels) == 0 && !r.runsOnHost(e) {
			key := callKind{r.process(e), e.kind}
			waiting[key] = append(waiting[key], c)
		}
	}
	return slices.DeleteFunc(loose, func(kernel eventIndex) bool {
		e := r.at(kernel)
		key := callKind{r.process(e), cmp.Or(e.kind, r.texts.at(e.name).kind)}
		if e.parent != none || len(waiting[key]) == 0 || e.start < r.at(waiting[key][0].call).start {
			return false
		}
		c := waiting[key][0]
		c.kernels, c.tie, waiting[key] = []eventIndex{kernel}, tables.TiedByOrder, waiting[key][1:]
		return true
	})
}

func (r *recording) runsOnHost(call *event) bool {
	return tables.RunsOnHost(r.texts.at(call.name).text)
}
