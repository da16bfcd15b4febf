package ingest

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// findFaults flags and counts what shows that the capture misleads. It needs the sorted launches, and the work linked to them.
func (r *recording) findFaults() {
	r.flagLostWork(r.flagCollisions())
	for _, w := range r.work {
		if e := r.at(w.event); e.parent != none && e.flags&tables.UntimedFlag == 0 && e.start < r.at(e.parent).start {
			r.meta.Faults.EarlyWork++
		}
	}
}

// kernelLaunchMarks are the parts of a name by which a runtime's or a driver's call is known to launch kernels.
var kernelLaunchMarks = []string{"LaunchKernel", "LaunchCooperativeKernel", "KernelLaunch", "GraphLaunch"}

// flagLostWork flags the calls that launched a kernel which the file does not have.
// With a colliding id, the kernel may only have gone to another call.
func (r *recording) flagLostWork(colliding map[tables.Packed]bool) {
	for _, l := range r.launches {
		e := r.at(l.event)
		// A driver's call inside a runtime's is the same launch.
		if r.texts.at(e.name).launchesKernel && !colliding[l.correlation] && (e.parent == none || !r.at(e.parent).typ.Launches()) {
			e.flags |= tables.LostWorkFlag
		}
	}
	var events []eventIndex // The kernels without a launch call, and then the calls without a kernel.
	for _, w := range r.work {
		e := r.at(w.event)
		if e.parent == none && e.typ == tables.Kernel {
			events = append(events, w.event)
		}
		for call := e.parent; call != none && r.at(call).typ.Launches(); call = r.at(call).parent {
			r.at(call).flags &^= tables.LostWorkFlag
		}
	}
	for _, l := range r.launches {
		if e := r.at(l.event); e.flags&tables.LostWorkFlag != 0 || r.texts.at(e.name).capture {
			events = append(events, l.event)
		}
	}
	slices.SortFunc(events, func(a, b eventIndex) int { return cmp.Or(cmp.Compare(r.at(a).start, r.at(b).start), cmp.Compare(b, a)) })
	r.excuseLaunches(events)
}

// excuseLaunches goes through the calls without a kernel and the kernels without a call, in order of start. It takes the flag
// from the calls whose kernel was not lost: those made while a stream was captured into a graph, which run nothing,
// and one earlier call for each kernel that merely lacks its id.
func (r *recording) excuseLaunches(events []eventIndex) {
	type state struct {
		lost               []eventIndex
		capturing, seenAny bool
	}
	byProcess := map[process]*state{}
	excuse := func(s *state, count int) {
		for _, call := range s.lost[len(s.lost)-count:] {
			r.at(call).flags &^= tables.LostWorkFlag
		}
		s.lost = s.lost[:len(s.lost)-count]
	}
	for _, i := range events {
		e := r.at(i)
		s := cmp.Or(byProcess[r.process(e)], &state{})
		byProcess[r.process(e)] = s
		switch name := r.texts.at(e.name).text; {
		case e.typ == tables.Kernel:
			excuse(s, min(len(s.lost), 1))
		case strings.Contains(name, "BeginCapture"):
			s.capturing, s.seenAny = true, true
		case strings.Contains(name, "EndCapture"):
			if !s.seenAny { // The capture began before the recording did.
				excuse(s, len(s.lost))
			}
			s.capturing, s.seenAny = false, true
		case s.capturing:
			e.flags &^= tables.LostWorkFlag
		case e.flags&tables.LostWorkFlag != 0:
			s.lost = append(s.lost, i)
		}
	}
	for _, s := range byProcess {
		r.meta.Faults.LostWork += int64(len(s.lost))
	}
}

// flagCollisions flags the device work whose correlation id belongs to calls of several processes that nothing tells apart.
// It returns those ids.
func (r *recording) flagCollisions() (colliding map[tables.Packed]bool) {
	colliding = map[tables.Packed]bool{}
	for i := 1; i < len(r.launches); i++ {
		if id := r.launches[i].correlation; id == r.launches[i-1].correlation {
			a, b := &r.threads[r.at(r.launches[i-1].event).thread], &r.threads[r.at(r.launches[i].event).thread]
			if a.PID != b.PID && a.process.admits(b.process) {
				colliding[id] = true
			}
		}
	}
	for _, w := range r.work {
		if e := r.at(w.event); e.parent != none && colliding[w.correlation] {
			e.flags |= tables.CollidingFlag
			r.meta.Faults.CollidingWork++
		}
	}
	return colliding
}
