package pytorch

import (
	"cmp"
	"maps"
	"slices"
)

// What a device can be busy with, in order of precedence.
const (
	computing = iota
	communicating
	copying
	activities
)

// A busy is one kernel, copy or fill.
type busy struct {
	interval
	activity int
	step     int64 // Packed.
}

// A window is a stretch of one device's time, and its parts.
type window struct {
	interval
	step    int64 // Packed.
	label   string
	partial bool
	parts   parts
}

type parts struct{ span, compute, comm, computeOrComm, busy int64 }

func (p *parts) add(more parts) {
	*p = parts{p.span + more.span, p.compute + more.compute, p.comm + more.comm, p.computeOrComm + more.computeOrComm, p.busy + more.busy}
}

// afterSteps labels the window of the work that goes on after the last step's.
const afterSteps = "after"

// measure cuts one device's time into windows, and measures each.
func measure(work []busy) []window {
	slices.SortFunc(work, func(a, b busy) int { return cmp.Compare(a.start, b.start) })
	windows := stepWindows(work)
	// Each union is measured as it grows: what an interval adds is the part after all earlier ones.
	for _, union := range []struct {
		takes [activities]bool
		field func(*parts) *int64
	}{
		{[activities]bool{computing: true}, func(p *parts) *int64 { return &p.compute }},
		{[activities]bool{communicating: true}, func(p *parts) *int64 { return &p.comm }},
		{[activities]bool{computing: true, communicating: true}, func(p *parts) *int64 { return &p.computeOrComm }},
		{[activities]bool{true, true, true}, func(p *parts) *int64 { return &p.busy }},
	} {
		at, covered := 0, everything.start
		for _, b := range work {
			for covered = max(covered, b.start); union.takes[b.activity] && covered < b.end; {
				for windows[at].end <= covered {
					at++
				}
				until := min(b.end, windows[at].end)
				*union.field(&windows[at].parts) += until - covered
				covered = until
			}
		}
	}
	return windows
}

// stepWindows tiles the span of some work, which is in order of start. A step's window ends with the last work
// that was launched in it, since the device runs behind the host.
func stepWindows(work []busy) (windows []window) {
	ends, last := map[int64]int64{}, everything.start
	for _, b := range work {
		if end, ok := ends[b.step]; b.step != 0 && (!ok || b.end > end) {
			ends[b.step] = b.end
		}
		last = max(last, b.end)
	}
	start := work[0].start
	add := func(end, step int64, label string) {
		w := window{interval: interval{start, max(start, end)}, step: step, label: label, partial: step == 0 || len(windows) == 0}
		w.parts.span = w.length()
		windows, start = append(windows, w), w.end
	}
	steps := slices.Sorted(maps.Keys(ends))
	if len(steps) == 0 {
		add(last, 0, label(nil))
		return windows
	}
	// Work that was queued before the recording began has no step. It leads if it starts the trace,
	// and goes on for as long as the first step's work is queued behind it.
	if work[0].step == 0 {
		leading := start
		for _, b := range work {
			if b.step == 0 && b.end < ends[steps[0]] {
				leading = max(leading, b.end)
			}
		}
		add(leading, 0, label(nil))
	}
	for _, step := range steps {
		add(ends[step], step, label(unpack(step)))
	}
	if last > start {
		add(last, 0, afterSteps)
	}
	return windows
}
