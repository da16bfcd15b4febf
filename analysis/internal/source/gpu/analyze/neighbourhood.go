package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A neighbourhood is the part of one file that has been loaded around an event.
type neighbourhood struct {
	trace  *trace.Trace
	file   *trace.File
	events map[int64]*Event
	flows  map[flow]bool
}

type flow struct{ source, target int64 }

// find returns the event with a row id, or nil, and a neighbourhood that holds it.
func find(ctx context.Context, t *trace.Trace, id string) (*Event, *neighbourhood, error) {
	file, index := t.ParseRowID(id)
	if file == nil {
		return nil, nil, nil
	}
	g := &neighbourhood{trace: t, file: file, events: map[int64]*Event{}, flows: map[flow]bool{}}
	if err := g.load(ctx, relation.Q("event = ?", index)); err != nil || g.events[index] == nil || g.events[index].ID != id {
		return nil, nil, err
	}
	return g.events[index], g, nil
}

// load adds the events that meet any of the conditions.
func (g *neighbourhood) load(ctx context.Context, conditions ...relation.SQL) error {
	// Finding the events first reads only the columns of the conditions, and then few row groups whole.
	var missing []int64
	var index int64
	err := g.trace.Store.Scan(ctx, relation.Q("SELECT event FROM ? WHERE (?)", g.trace.Events([]*trace.File{g.file}), relation.Join(") OR (", conditions...)),
		[]any{&index}, func() error {
			if g.events[index] == nil {
				missing = append(missing, index)
			}
			return nil
		})
	if err != nil || len(missing) == 0 {
		return err
	}
	events, err := readEvents(ctx, g.trace, g.file, missing)
	for _, e := range events {
		g.events[e.index] = e
	}
	return err
}

// loadLinked adds the events that an id or a flow ties to one of these.
func (g *neighbourhood) loadLinked(ctx context.Context, events []*Event, also ...relation.SQL) error {
	var indexes, externals, correlations, ends []int64
	for _, e := range events {
		indexes = append(indexes, e.index)
		if e.externalID() != 0 {
			externals = append(externals, int64(e.External))
		}
		if e.Correlation.Present() && !e.isRoot() {
			correlations = append(correlations, int64(e.Correlation))
		}
	}
	var f flow
	err := g.trace.Store.Scan(ctx, relation.Q("SELECT source, target FROM ? WHERE ? OR ?",
		g.trace.Scan([]*trace.File{g.file}, tables.FlowsFile), relation.In("source", indexes), relation.In("target", indexes)),
		[]any{&f.source, &f.target}, func() error {
			g.flows[f], ends = true, append(ends, f.source, f.target)
			return nil
		})
	if err != nil {
		return err
	}
	return g.load(ctx, append(also, relation.In("event", ends), relation.In("external", externals), relation.In("correlation", correlations))...)
}

// around returns the condition on the events of e's thread that contain it.
func around(e *Event) relation.SQL {
	return relation.Q("thread = ? AND start <= ? AND start + duration >= ? AND type != ?", e.Thread.Index, e.Start, e.Start+e.Duration, tables.Other)
}

// family returns the condition on an event's parent, step and children.
func family(e *Event) relation.SQL {
	return relation.Q("event IN (?) OR parent = ? AND duration > 0", []int64{e.parent, e.stepEvent, e.frame}, e.index)
}

func (g *neighbourhood) children(parent *Event) (children []*Event) {
	for _, e := range g.events {
		if e.parent == parent.index && e.nests() {
			children = append(children, e)
		}
	}
	return children
}

// A Link is a relation between two events.
type Link struct {
	From, To *Event
	Kind     LinkKind
}

// A LinkKind is what ties two events together.
type LinkKind string

// The kinds of link.
const (
	NestingLink     LinkKind = "nesting"
	StepLink        LinkKind = "step"
	ExternalLink    LinkKind = "external"
	CorrelationLink LinkKind = "correlation"
	FlowLink        LinkKind = "flow"
)

// distinctLinks sorts some links by the ids of their ends, and drops the repeated ones.
func distinctLinks(links []Link) []Link {
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(strings.Compare(a.From.ID, b.From.ID), strings.Compare(a.To.ID, b.To.ID), cmp.Compare(a.Kind, b.Kind))
	})
	return slices.Compact(links)
}

// links returns every link between the loaded events. Those of an id are right only once all that share it are loaded.
func (g *neighbourhood) links() (links []Link) {
	add := func(from, to *Event, kind LinkKind) {
		if from != nil && to != nil && from != to {
			links = append(links, Link{from, to, kind})
		}
	}
	events := slices.SortedFunc(maps.Values(g.events), func(a, b *Event) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.index, b.index)) })
	chains, launchers := map[int64][]*Event{}, map[tables.Packed][]*Event{}
	for _, e := range events {
		if e.nests() {
			add(g.events[e.parent], e, NestingLink)
		}
		add(g.events[e.stepEvent], e, StepLink)
		if id := e.externalID(); id != 0 {
			add(latest(chains[id], e), e, ExternalLink)
			chains[id] = append(chains[id], e)
		}
		if e.Type.Launches() {
			launchers[e.Correlation] = append(launchers[e.Correlation], e)
		}
	}
	for _, e := range events {
		if call := g.events[e.parent]; e.Type.OnDevice() && call != nil {
			add(call, e, CorrelationLink)
			// A runtime call and the driver call inside it can share the id.
			others := slices.DeleteFunc(slices.Clone(launchers[e.Correlation]), func(l *Event) bool { return l.Type == call.Type || l.Start > e.Start })
			add(latest(others, e), e, CorrelationLink)
		}
	}
	for f := range g.flows {
		add(g.events[f.source], g.events[f.target], FlowLink)
	}
	return links
}

// latest returns the last of some events that can be of e's process. The ranks of a merged file share their ids.
func latest(events []*Event, e *Event) *Event {
	for _, other := range slices.Backward(events) {
		if (other.Rank == e.Rank || !other.Rank.Present() || !e.Rank.Present()) && other.Thread.Process == e.Thread.Process {
			return other
		}
	}
	return nil
}
