package pytorch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/jsonout"
)

var idsField = schema.Field{Name: "ids", Kind: schema.List, Required: true, Positional: true, Doc: "Row ids, such as `kernel:91`, as `search` gives them."}

// An event is one event, with what its relations are made from. Its ids are packed.
type event struct {
	id        string
	reference jsonout.Object
	typ       kineto.Type

	index, typeID, thread, start, duration, rank, external, correlation int64
	parent, frame, stepEvent, gpu, reach, position, offset, length      int64
}

func (e *event) field(name string) any {
	for _, member := range e.reference {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// nests reports whether the event is its parent's child. Device work and instants are not.
func (e *event) nests() bool { return e.parent >= 0 && e.duration > 0 && !e.typ.OnDevice() }

func (e *event) isRoot() bool { return !e.typ.OnDevice() && !e.typ.Launches() }

// externalID returns a number that the events of one chain of External ids share, or 0. In files of 2023 the launch
// calls and kernels repeat their correlation id there, so their chain is apart from that of the operator it happens to name.
func (e *event) externalID() int64 {
	switch {
	case e.typ == kineto.Other || e.external == pack(0):
		return 0
	case !e.isRoot() && e.external == e.correlation:
		return -e.external
	}
	return e.external
}

func byStart(a, b *event) int {
	return cmp.Or(cmp.Compare(a.start, b.start), strings.Compare(a.id, b.id))
}

// references returns the events' references, in order of start.
func references(events []*event) []jsonout.Object {
	slices.SortFunc(events, byStart)
	list := make([]jsonout.Object, len(events))
	for i, e := range events {
		list[i] = e.reference
	}
	return list
}

// A graph is the part of one file that has been loaded around an event.
type graph struct {
	trace  *trace
	file   *file
	events map[int64]*event
	flows  map[[2]int64]bool
}

// find returns the event with a row id, or nil, and a graph that holds it.
func (t *trace) find(ctx context.Context, id string) (*event, *graph, error) {
	_, rest, _ := strings.Cut(id, ":")
	digits, _, _ := strings.Cut(rest, "@")
	index, err := strconv.ParseInt(digits, 10, 32)
	at := slices.IndexFunc(t.files, func(f *file) bool { return f.suffix == rest[len(digits):] })
	if err != nil || at < 0 {
		return nil, nil, nil //nolint:nilerr // A malformed id is one that is not found.
	}
	g := &graph{trace: t, file: t.files[at], events: map[int64]*event{}, flows: map[[2]int64]bool{}}
	if err := g.load(ctx, store.Q("event = ?", index)); err != nil || g.events[index] == nil || g.events[index].id != id {
		return nil, nil, err
	}
	return g.events[index], g, nil
}

// load adds the events that meet any of the conditions.
func (g *graph) load(ctx context.Context, conditions ...store.SQL) error {
	t := g.trace
	finish, err := t.finishReferences(ctx)
	if err != nil {
		return err
	}
	const own = "event, type_id, thread, start_ns, duration_ns, packed_rank, external, correlation, parent, frame, step_event, gpu, reach, position, text_offset, text_length"
	var shown []store.SQL
	for _, c := range referenceColumns {
		shown = append(shown, store.Ident(c.Name))
	}
	// Finding the events first reads only the columns of the conditions, and then few row groups whole.
	var found []int64
	events := t.events([]*file{g.file})
	err = t.store.Each(ctx, store.Q("SELECT event FROM ? WHERE (?)", events, store.Join(") OR (", conditions...)), func(row []any) error {
		if g.events[integer(row[0])] == nil {
			found = append(found, integer(row[0]))
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		return err
	}
	selected := t.selectReferences(store.Q("FROM ? e WHERE ?", events, among("event", found)),
		store.Q("e.rank AS packed_rank, external, correlation, parent, frame, step_event, gpu, reach, position, text_offset, text_length"))
	return t.store.Each(ctx, store.Q("SELECT ?, ? FROM (?)", store.Join(", ", shown...), store.Q(own), finish(selected)), func(row []any) error {
		e := &event{id: text(row[0])}
		for i, c := range referenceColumns {
			if row[i] != nil {
				e.reference = append(e.reference, jsonout.Member{Name: c.Name, Value: row[i]})
			}
		}
		scanIntegers(row[len(referenceColumns):],
			&e.index, &e.typeID, &e.thread, &e.start, &e.duration, &e.rank, &e.external, &e.correlation,
			&e.parent, &e.frame, &e.stepEvent, &e.gpu, &e.reach, &e.position, &e.offset, &e.length)
		e.typ, g.events[e.index] = kineto.Type(e.typeID), e
		return nil
	})
}

// loadLinked adds the events that an id or a flow ties to one of these.
func (g *graph) loadLinked(ctx context.Context, events []*event, also ...store.SQL) error {
	var indexes, externals, correlations, ends []int64
	for _, e := range events {
		indexes = append(indexes, e.index)
		if e.externalID() != 0 {
			externals = append(externals, e.external)
		}
		if e.correlation != 0 && !e.isRoot() {
			correlations = append(correlations, e.correlation)
		}
	}
	err := g.trace.store.Each(ctx, store.Q("SELECT source, target FROM ? WHERE ? OR ?",
		g.trace.scan([]*file{g.file}, kineto.FlowsFile), among("source", indexes), among("target", indexes)), func(row []any) error {
		g.flows[[2]int64{integer(row[0]), integer(row[1])}] = true
		ends = append(ends, integer(row[0]), integer(row[1]))
		return nil
	})
	if err != nil {
		return err
	}
	return g.load(ctx, append(also, among("event", ends), among("external", externals), among("correlation", correlations))...)
}

// around returns the condition on the events of e's thread that contain it.
func around(e *event) store.SQL {
	return store.Q("thread = ? AND start <= ? AND start + duration >= ? AND type != ?", e.thread, e.start, e.start+e.duration, int(kineto.Other))
}

// family returns the condition on an event's parent, step and children.
func family(e *event) store.SQL {
	return store.Q("event IN (?) OR parent = ? AND duration > 0", []int64{e.parent, e.stepEvent, e.frame}, e.index)
}

func (g *graph) children(parent *event) (children []*event) {
	for _, e := range g.events {
		if e.parent == parent.index && e.nests() {
			children = append(children, e)
		}
	}
	return children
}

// A link is a relation between two events.
type link struct {
	from, to *event
	kind     string
}

// The kinds of link, and how sure each is.
const (
	nestingLink     = "nesting"
	stepLink        = "step"
	externalLink    = "external"
	correlationLink = "correlation"
	flowLink        = "flow"
)

var confidences = map[string]string{
	nestingLink: "interval", stepLink: "interval", externalLink: "external-id", correlationLink: "correlation-id", flowLink: "ac2g",
}

// describeLinks returns links as an answer lists them.
func describeLinks(links []link) []jsonout.Object {
	slices.SortFunc(links, func(a, b link) int {
		return cmp.Or(strings.Compare(a.from.id, b.from.id), strings.Compare(a.to.id, b.to.id), strings.Compare(a.kind, b.kind))
	})
	list := []jsonout.Object{}
	for _, l := range slices.Compact(links) {
		list = append(list, jsonout.Object{
			{Name: "key", Value: "link|" + l.kind + "|" + l.from.id + "|" + l.to.id},
			{Name: "from_row_id", Value: l.from.id}, {Name: "to_row_id", Value: l.to.id},
			{Name: "kind", Value: l.kind}, {Name: "confidence", Value: confidences[l.kind]},
		})
	}
	return list
}

// links returns every link between the loaded events. Those of an id are right only once all that share it are loaded.
func (g *graph) links() (links []link) {
	add := func(from, to *event, kind string) {
		if from != nil && to != nil && from != to {
			links = append(links, link{from, to, kind})
		}
	}
	events := slices.SortedFunc(maps.Values(g.events), func(a, b *event) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.index, b.index)) })
	chains, launchers := map[int64][]*event{}, map[int64][]*event{}
	for _, e := range events {
		if e.nests() {
			add(g.events[e.parent], e, nestingLink)
		}
		add(g.events[e.stepEvent], e, stepLink)
		if id := e.externalID(); id != 0 {
			add(g.latest(chains[id], e), e, externalLink)
			chains[id] = append(chains[id], e)
		}
		if e.typ.Launches() {
			launchers[e.correlation] = append(launchers[e.correlation], e)
		}
	}
	for _, e := range events {
		if call := g.events[e.parent]; e.typ.OnDevice() && call != nil {
			add(call, e, correlationLink)
			// A runtime call and the driver call inside it can share the id.
			others := slices.DeleteFunc(slices.Clone(launchers[e.correlation]), func(l *event) bool { return l.typ == call.typ || l.start > e.start })
			add(g.latest(others, e), e, correlationLink)
		}
	}
	for ends := range g.flows {
		add(g.events[ends[0]], g.events[ends[1]], flowLink)
	}
	return links
}

// latest returns the last of some events that can be of e's process. The ranks of a merged file share their ids.
func (g *graph) latest(events []*event, e *event) *event {
	process := func(e *event) string { return kineto.ProcessOf(g.file.Threads[e.thread].PID) }
	for _, other := range slices.Backward(events) {
		if (other.rank == e.rank || other.rank == 0 || e.rank == 0) && process(other) == process(e) {
			return other
		}
	}
	return nil
}
