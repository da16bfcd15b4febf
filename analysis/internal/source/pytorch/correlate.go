package pytorch

import (
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var correlateColumns = []store.Column{
	keyColumn,
	store.Col("seed_row_id", result.Text, "The id that was asked about."),
	store.Col("seed", result.JSON, "Its event, if the trace has one."),
	store.Col("events", result.JSON, "The event with its parent, step and children, and the operators, launch calls and device work tied to it."),
	store.Col("links", result.JSON, "The relations between those events."),
}

func correlateVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "correlate", Doc: "Follows events from operator to launch call to kernel, and back.", Fields: []schema.Field{idsField}},
		shapes: [][]store.Column{correlateColumns},
		plan: func(ctx context.Context, q *question) (store.Relation, error) {
			relation := store.Relation{Columns: correlateColumns}
			for _, id := range q.args.List("ids") {
				e, g, err := q.trace.find(ctx, id)
				w := &walk{graph: g, seed: e, reached: map[*event]bool{}}
				var seed any
				if e != nil {
					seed, err = jsonCell(e.reference), w.run(ctx)
				}
				if err != nil {
					return relation, err
				}
				events := references(slices.Collect(maps.Keys(w.reached)))
				relation.Rows = append(relation.Rows, []any{id, id, seed, jsonCell(events), jsonCell(describeLinks(w.taken))})
			}
			return relation, nil
		},
		headline: func(q *question, table *result.Table) string {
			var seed shownEvent
			var events []struct{}
			decodeCell(table.Cell(0, "seed"), &seed)
			decodeCell(table.Cell(0, "events"), &events)
			return human.Join(notFound(table, "seed"), seed.headline(q, human.Plural(len(events), "event")))
		},
	}
}

// A walk collects what one event is tied to.
type walk struct {
	*graph
	seed    *event
	reached map[*event]bool
	taken   []link
}

func (w *walk) run(ctx context.Context) error {
	e := w.seed
	if err := w.loadLinked(ctx, []*event{e}, family(e), w.launchedUnder()); err != nil {
		return err
	}
	w.reached[e] = true
	if !e.isRoot() {
		if err := w.follow(ctx, true); err != nil {
			return err
		}
	}
	if !e.typ.OnDevice() {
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
		if w.reached[l.from] && w.reached[l.to] && l.kind != externalLink && l.kind != flowLink {
			w.taken = append(w.taken, l)
		}
	}
	return nil
}

func (w *walk) add(e *event) {
	if e != nil {
		w.reached[e] = true
	}
}

// follow goes along ids and flows from the seed: up to the operator, or down to the device.
func (w *walk) follow(ctx context.Context, up bool) error {
	visited := map[*event]bool{w.seed: true}
	expanded := map[*event]bool{w.seed: true} // Those whose links have been loaded.
	for frontier := []*event{w.seed}; len(frontier) > 0; {
		// Each round goes as far as the loaded events allow, and loads what those that it stopped at need.
		if unloaded := slices.DeleteFunc(slices.Clone(frontier), func(e *event) bool { return expanded[e] }); len(unloaded) > 0 {
			kin := w.sharingIDs(unloaded)
			if err := w.loadLinked(ctx, kin); err != nil {
				return err
			}
			for _, e := range kin {
				expanded[e] = true
			}
		}
		byEnd := map[*event][]link{}
		for _, l := range w.links() {
			if end, _ := l.ends(up); l.kind != nestingLink && l.kind != stepLink {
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
				if l.kind == externalLink && (up && !current.typ.Launches() && current != w.seed || !up && next.isRoot() && next != w.seed) {
					continue
				}
				w.taken, w.reached[next] = append(w.taken, l), true
				if !visited[next] && (up && !next.isRoot() || next.typ.Launches()) {
					visited[next], queue = true, append(queue, next)
				}
			}
		}
	}
	return nil
}

// ends returns the end of a link that a walk comes from, and the one it goes to.
func (l link) ends(up bool) (current, next *event) {
	if up {
		return l.to, l.from
	}
	return l.from, l.to
}

// sharingIDs returns the events, and the loaded ones with their external ids: a chain that a walk is likely to follow.
func (w *walk) sharingIDs(events []*event) []*event {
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
func (w *walk) launchedUnder() store.SQL {
	e := w.seed
	if e.typ == kineto.Step {
		return store.Q("? AND step_event = ?", deviceTypes.test("type"), e.index)
	}
	return store.Q("? AND reach >= ? AND reach < ?", deviceTypes.test("type"), e.reach, e.reach+e.gpu)
}

// addOwners adds what ids cannot be trusted to give: the seed's device work with its launch calls,
// and the operator around the seed's own launch call.
func (w *walk) addOwners(ctx context.Context) error {
	e := w.seed
	var calls, correlations []int64
	for _, work := range w.events {
		owned := work.reach >= e.reach && work.reach < e.reach+e.gpu && e.typ != kineto.Step || work.stepEvent == e.index
		if work.typ.OnDevice() && !e.typ.OnDevice() && (owned || w.reached[work]) {
			w.add(work)
			calls, correlations = append(calls, work.parent), append(correlations, work.correlation)
		}
	}
	call := e
	if e.typ.OnDevice() {
		call = w.events[e.parent]
	}
	conditions := []store.SQL{among("event", calls), among("correlation", correlations)}
	if call != nil && call.typ.Launches() {
		conditions = append(conditions, around(call))
	}
	if err := w.load(ctx, conditions...); err != nil {
		return err
	}
	for _, l := range w.links() {
		if l.kind == correlationLink && w.reached[l.to] && !e.typ.OnDevice() {
			w.add(l.from)
		}
	}
	if call == nil || !call.typ.Launches() {
		return nil
	}
	var between []*event
	for outer := call; outer != nil; outer = w.events[outer.parent] {
		if between = append(between, outer); outer.typ == kineto.Operator {
			for _, owner := range between {
				w.add(owner)
			}
			break
		}
	}
	return nil
}
