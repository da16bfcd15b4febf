package analyze

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// An Inspection is all that is known of an event.
type Inspection struct {
	Event               *Event
	Parent, Step, Frame *Event   // Each is nil if there is none.
	Children            []*Event // In order of start.
	Stack               []*Event // The Python frames around it, outermost first.
	Links               []Link
}

// Inspect returns what is known of the event with a row id, or nil if the trace has none.
func Inspect(ctx context.Context, t *trace.Trace, id string) (*Inspection, error) {
	e, g, err := find(ctx, t, id)
	if e == nil {
		return nil, err
	}
	if err := g.loadLinked(ctx, []*Event{e}, family(e), relation.Q("step_event = ?", e.index)); err != nil {
		return nil, err
	}
	found := &Inspection{Event: e, Step: g.events[e.stepEvent], Frame: g.events[e.frame]}
	if found.Frame != nil {
		if err := g.load(ctx, relation.Q("type = ? AND ?", tables.Python, around(found.Frame))); err != nil {
			return nil, err
		}
	}
	for frame := found.Frame; frame != nil; frame = g.events[frame.parent] {
		found.Stack = append(found.Stack, frame)
	}
	slices.Reverse(found.Stack)
	if e.nests() {
		found.Parent = g.events[e.parent]
	}
	found.Children = inOrderOfStart(g.children(e))
	found.Links = distinctLinks(slices.DeleteFunc(g.links(), func(l Link) bool { return l.From != e && l.To != e }))
	return found, nil
}
