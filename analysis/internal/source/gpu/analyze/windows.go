package analyze

import (
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An activity is what a device is busy with.
type activity int

const (
	computing activity = iota
	communicating
	copying
	activityCount
)

// A workItem is one kernel, copy or fill.
type workItem struct {
	interval.Interval
	activity activity
	step     tables.Packed
	early    bool // It was queued before the first step.
}

// A Window is a stretch of one device's time: that of one step, or of the work before or after the steps.
type Window struct {
	interval.Interval
	Step       tables.Packed
	AfterSteps bool // It is the work that goes on after the last step's.
	Partial    bool // Its start is not known: it is the first step's, or work outside the steps.
	DeviceTime
}

// DeviceTime says what a device did in some time. All but Span are lengths of unions, since work overlaps.
type DeviceTime struct{ Span, Compute, Comm, ComputeOrComm, Busy int64 }

// ExposedComm returns the time in which a communication kernel ran, and no compute kernel.
func (d DeviceTime) ExposedComm() int64 { return d.ComputeOrComm - d.Compute }

// Overlap returns the time of communication that compute hid.
func (d DeviceTime) Overlap() int64 { return d.Comm - d.ExposedComm() }

// ExposedMemory returns the time in which only copies or fills ran.
func (d DeviceTime) ExposedMemory() int64 { return d.Busy - d.ComputeOrComm }

// Idle returns the time in which nothing ran.
func (d DeviceTime) Idle() int64 { return d.Span - d.Busy }

func (d *DeviceTime) add(more DeviceTime) {
	*d = DeviceTime{d.Span + more.Span, d.Compute + more.Compute, d.Comm + more.Comm, d.ComputeOrComm + more.ComputeOrComm, d.Busy + more.Busy}
}

// measureWindows cuts one device's time into windows, and measures each.
func measureWindows(work []workItem) []Window {
	slices.SortFunc(work, func(a, b workItem) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.step, a.step)) })
	windows := stepWindows(work)
	for _, measure := range []struct {
		takes [activityCount]bool
		field func(*Window) *int64
	}{
		{[activityCount]bool{computing: true}, func(w *Window) *int64 { return &w.Compute }},
		{[activityCount]bool{communicating: true}, func(w *Window) *int64 { return &w.Comm }},
		{[activityCount]bool{computing: true, communicating: true}, func(w *Window) *int64 { return &w.ComputeOrComm }},
		{[activityCount]bool{true, true, true}, func(w *Window) *int64 { return &w.Busy }},
	} {
		var union interval.Union
		at := 0
		for _, item := range work {
			if !measure.takes[item.activity] {
				continue
			}
			// What the item adds to the union may reach into several windows.
			for added := union.Add(item.Interval); added.Length() > 0; {
				for windows[at].End <= added.Start {
					at++
				}
				until := min(added.End, windows[at].End)
				*measure.field(&windows[at]) += until - added.Start
				added.Start = until
			}
		}
	}
	return windows
}

// stepWindows tiles the span of some work, which is in order of start. A step's window ends with the last work
// that was launched in it, since the device runs behind the host.
func stepWindows(work []workItem) (windows []Window) {
	ends, last := map[tables.Packed]int64{}, work[0].End
	for _, item := range work {
		if end, ok := ends[item.step]; item.step.Present() && (!ok || item.End > end) {
			ends[item.step] = item.End
		}
		last = max(last, item.End)
	}
	start := work[0].Start
	add := func(end int64, step tables.Packed) {
		w := Window{Interval: interval.Interval{Start: start, End: max(start, end)}, Step: step, Partial: !step.Present() || len(windows) == 0}
		w.Span = w.Length()
		windows, start = append(windows, w), w.End
	}
	steps := slices.Sorted(maps.Keys(ends))
	if len(steps) == 0 {
		add(last, 0)
		return windows
	}
	// Work that was queued before the first step leads if it starts the trace, and goes on for as long as the first step's
	// work is queued behind it. Other work without a step was launched later, and moves no window.
	if work[0].early {
		leading := start
		for _, item := range work {
			if item.early && item.End < ends[steps[0]] {
				leading = max(leading, item.End)
			}
		}
		add(leading, 0)
	}
	for _, step := range steps {
		add(ends[step], step)
	}
	if last > start {
		add(last, 0)
		windows[len(windows)-1].AfterSteps = true
	}
	return windows
}
