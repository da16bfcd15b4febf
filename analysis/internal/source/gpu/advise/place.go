package advise

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// contexts has each event's call path and Python stack, as their places in the list of all paths.
type contexts struct {
	*trace.Paths
	paths, stacks []int32 // Stacks is nil for a file without Python stacks.
}

func (r *rank) readContexts() (*contexts, error) {
	all, err := r.trace.Paths()
	if err != nil {
		return nil, err
	}
	c := &contexts{Paths: all}
	if c.paths, err = r.PathColumn("path", all); err == nil && r.File.HasPythonStack {
		c.stacks, err = r.PathColumn("attributed_stack", all)
	}
	return c, err
}

// A tally sums the time of a finding by the call path and the Python stack that it ran under.
type tally struct {
	*rank
	*contexts
	byPath, byStack []int64
	total           int64

	example     Example
	exampleTime int64
}

func (r *rank) newTally() (*tally, error) {
	c, err := r.contexts()
	if err != nil {
		return nil, err
	}
	return &tally{rank: r, contexts: c, byPath: make([]int64, len(c.List)), byStack: make([]int64, len(c.List))}, nil
}

func (t *tally) add(event dependency.Event, time int64) {
	if t.total += time; event == dependency.None {
		return
	}
	if t.byPath[t.paths[event]] += time; t.stacks != nil {
		t.byStack[t.stacks[event]] += time
	}
}

// offer takes an example if it has more of the finding's time than any before.
func (t *tally) offer(span interval.Interval, event dependency.Event, time int64) {
	if time <= t.exampleTime {
		return
	}
	t.example, t.exampleTime = Example{Interval: span, Event: event}, time
	if event != dependency.None {
		t.example.Type = t.Type(event)
	}
}

// tallyEvents tallies some events by their duration.
func (r *rank) tallyEvents(events []dependency.Event) (*tally, error) {
	t, err := r.newTally()
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		span := r.Span(event)
		t.add(event, span.Length())
		t.offer(span, event, span.Length())
	}
	return t, nil
}

// tallyPath tallies the host's time on the critical path within some time.
// Its example is one of the given events, or without any a stretch of that time.
func (r *rank) tallyPath(time interval.Set, events []dependency.Event) (*tally, error) {
	t, err := r.newTally()
	if err != nil {
		return nil, err
	}
	critical := r.hostPath.Intersect(time)
	overlap := critical.Overlap()
	windows := heaviestWindows(r.Chosen, overlap)
	for segment := range r.PathWithFrames(windows) {
		if segment.Kind.OnHost() {
			t.add(segment.Owner, overlap(segment.Interval))
		}
	}
	for _, event := range events {
		t.offer(r.Span(event), event, overlap(r.Span(event)))
	}
	if len(events) == 0 {
		for _, stretch := range critical {
			t.offer(stretch, dependency.None, stretch.Length())
		}
	}
	return t, nil
}

// placeWindows is how many windows are enough to tell where a finding is. Steps repeat each other, and a trace may have thousands.
const placeWindows = 8

// heaviestWindows returns the few windows that have the most of some time, in order.
func heaviestWindows(all []dependency.Window, overlap func(interval.Interval) int64) []dependency.Window {
	windows := slices.SortedStableFunc(slices.Values(all), func(a, b dependency.Window) int {
		return cmp.Compare(overlap(b.Interval), overlap(a.Interval))
	})
	windows = windows[:min(len(windows), placeWindows)]
	slices.SortFunc(windows, func(a, b dependency.Window) int { return cmp.Compare(a.Start, b.Start) })
	return windows
}

// placeEvents sets a finding's place to where most of some events' time is.
func (r *rank) placeEvents(f *Finding, events []dependency.Event) error {
	t, err := r.tallyEvents(events)
	if err == nil {
		f.Place = t.place()
	}
	return err
}

// placePath sets a finding's place to where most of the critical path within some events is. They stand for its operator.
func (r *rank) placePath(f *Finding, events []dependency.Event) error {
	t, err := r.tallyPath(r.Time(events), events)
	if err == nil {
		f.Place = t.place()
		f.Operator = r.heaviestName(events)
	}
	return err
}

// heaviestName returns the name of some events that has the most time on the critical path.
func (r *rank) heaviestName(events []dependency.Event) string {
	times, overlap := map[string]int64{}, r.hostPath.Overlap()
	for _, event := range events {
		times[r.Name(event).Text] += overlap(r.Span(event))
	}
	return first(heaviest(times))
}

func (t *tally) place() Place {
	return Place{Operator: first(t.operators()), Function: first(heaviest(t.sumBy(t.byStack, t.userFrame))), Example: t.example}
}

// operators returns the operators that have some of the time, the one with the most first.
func (t *tally) operators() []string { return heaviest(t.sumBy(t.byPath, t.operator)) }

// sumBy sums some times by a name for each path. It leaves out the paths without one.
func (t *tally) sumBy(times []int64, name func(*trace.Path) string) map[string]int64 {
	sums := map[string]int64{}
	for i, time := range times {
		if time > 0 {
			sums[name(t.List[i])] += time
		}
	}
	delete(sums, "")
	return sums
}

// operator returns the operator that the user called: the outermost of ATen's, or else the innermost of any.
func (t *tally) operator(path *trace.Path) string {
	name := t.trace.Names.Text(path.Op)
	for p := path; p != nil; p = p.Outer {
		if text := t.trace.Names.Text(p.Name); p.LastType() == tables.Operator && strings.HasPrefix(text, "aten::") {
			name = text
		}
	}
	return name
}

func (t *tally) userFrame(stack *trace.Path) string { return t.trace.Names.Text(stack.UserFrame) }

// heaviest returns some names in order of their time.
func heaviest(times map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Or(cmp.Compare(times[b], times[a]), strings.Compare(a, b)) })
}

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}
