package analyze

import (
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Correlation is an event with its parent, step and children, and the operators, launch calls and device work tied to it.
type Correlation struct {
	Seed   *Event   // Nil if the trace has no event with the id.
	Events []*Event // In order of start.
	Links  []Link
}

// Correlate follows the event with a row id from operator to launch call to kernel, and back.
func Correlate(ctx context.Context, t *trace.Trace, id string) (Correlation, error) {
	seed, around, err := find(ctx, t, id)
	if seed == nil {
		return Correlation{}, err
	}
	w := &walk{neighbourhood: around, seed: seed, reached: map[*Event]bool{}}
	err = w.run(ctx)
	return Correlation{seed, inOrderOfStart(slices.Collect(maps.Keys(w.reached))), distinctLinks(w.taken)}, err
}

// A walk collects what one event is tied to.
type walk struct {
	*neighbourhood
	seed    *Event
	reached map[*Event]bool
	taken   []Link
}

func (w *walk) run(ctx context.Context) error {
	e := w.seed
	if err := w.loadLinked(ctx, []*Event{e}, family(e), w.launchedUnder()); err != nil {
		return err
	}
	w.reached[e] = true
	if !e.isRoot() {
		if err := w.follow(ctx, true); err != nil {
			return err
		}
	}
	if !e.Type.OnDevice() {
		if err := w.follow(ctx, false); err != nil {
			return err
		}
	}
	if err := w.addOwners(ctx); err != nil {
		return err
	}
	for _, related := range append(w.children(e), w.events[e.stepEvent]) {
		w.add(related)
	}
	if e.nests() {
		w.add(w.events[e.parent])
	}
	for _, l := range w.links() {
		if w.reached[l.From] && w.reached[l.To] && l.Kind != ExternalLink && l.Kind != FlowLink {
			w.taken = append(w.taken, l)
		}
	}
	return nil
}

func (w *walk) add(e *Event) {
	if e != nil {
		w.reached[e] = true
	}
}

// follow goes along ids and flows from the seed: up to the operator, or down to the device.
func (w *walk) follow(ctx context.Context, up bool) error {
	visited := map[*Event]bool{w.seed: true}
	expanded := map[*Event]bool{w.seed: true} // Those whose links have been loaded.
	for frontier := []*Event{w.seed}; len(frontier) > 0; {
		// Each round goes as far as the loaded events allow, and loads what those that it stopped at need.
		if unloaded := slices.DeleteFunc(slices.Clone(frontier), func(e *Event) bool { return expanded[e] }); len(unloaded) > 0 {
			kin := w.sharingIDs(unloaded)
			if err := w.loadLinked(ctx, kin); err != nil {
				return err
			}
			for _, e := range kin {
				expanded[e] = true
			}
		}
		byEnd := map[*Event][]Link{}
		for _, l := range w.links() {
			if end, _ := l.ends(up); l.Kind != NestingLink && l.Kind != StepLink {
				byEnd[end] = append(byEnd[end], l)
			}
		}
		queue := frontier
		for frontier = nil; len(queue) > 0; queue = queue[1:] {
			current := queue[0]
			if !expanded[current] {
				frontier = append(frontier, current)
				continue
			}
			for _, l := range byEnd[current] {
				_, next := l.ends(up)
				if l.Kind == ExternalLink && (up && !current.Type.Launches() && current != w.seed || !up && next.isRoot() && next != w.seed) {
					continue
				}
				w.taken, w.reached[next] = append(w.taken, l), true
				if !visited[next] && (up && !next.isRoot() || next.Type.Launches()) {
					visited[next], queue = true, append(queue, next)
				}
			}
		}
	}
	return nil
}

// ends returns the end of a link that a walk comes from, and the one it goes to.
func (l Link) ends(up bool) (current, next *Event) {
	if up {
		return l.To, l.From
	}
	return l.From, l.To
}

// sharingIDs returns the events, and the loaded ones with their external ids: a chain that a walk is likely to follow.
func (w *walk) sharingIDs(events []*Event) []*Event {
	ids := map[int64]bool{}
	for _, e := range events {
		ids[e.externalID()] = true
	}
	for _, e := range w.events {
		if e.externalID() != 0 && ids[e.externalID()] {
			events = append(events, e)
		}
	}
	return events
}

// launchedUnder is the condition on the device work that belongs to the seed.
func (w *walk) launchedUnder() relation.SQL {
	e := w.seed
	if e.Type == tables.Step {
		return relation.Q("? AND step_event = ?", trace.DeviceTypes.Test("type"), e.index)
	}
	return relation.Q("? AND gpu_offset >= ? AND gpu_offset < ?", trace.DeviceTypes.Test("type"), e.gpuOffset, e.gpuOffset+e.gpu)
}

// addOwners adds what ids cannot be trusted to give: the seed's device work with its launch calls,
// and the operator around the seed's own launch call.
func (w *walk) addOwners(ctx context.Context) error {
	e := w.seed
	var calls, correlations []int64
	for _, work := range w.events {
		owned := work.gpuOffset >= e.gpuOffset && work.gpuOffset < e.gpuOffset+e.gpu && e.Type != tables.Step || work.stepEvent == e.index
		if work.Type.OnDevice() && !e.Type.OnDevice() && (owned || w.reached[work]) {
			w.add(work)
			calls, correlations = append(calls, work.parent), append(correlations, int64(work.Correlation))
		}
	}
	call := e
	if e.Type.OnDevice() {
		call = w.events[e.parent]
	}
	conditions := []relation.SQL{relation.In("event", calls), relation.In("correlation", correlations)}
	if call != nil && call.Type.Launches() {
		conditions = append(conditions, around(call))
	}
	if err := w.load(ctx, conditions...); err != nil {
		return err
	}
	for _, l := range w.links() {
		if l.Kind == CorrelationLink && w.reached[l.To] && !e.Type.OnDevice() {
			w.add(l.From)
		}
	}
	if call == nil || !call.Type.Launches() {
		return nil
	}
	var between []*Event
	for outer := call; outer != nil; outer = w.events[outer.parent] {
		if between = append(between, outer); outer.Type == tables.Operator {
			for _, owner := range between {
				w.add(owner)
			}
			break
		}
	}
	return nil
}
