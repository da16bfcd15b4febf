package pytorch

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// An axis is something to group events by. SQL groups by a number, and Go turns that into text.
type axis struct {
	name, doc string
	need      *need
	from      lookup
	number    func(*trace) store.SQL
	text      func(l *labels, number int64) string // Empty for none.
}

// A lookup is a table that an axis reads beside the event's own columns.
type lookup int

const (
	noLookup    lookup = iota
	pathLookup         // The event's path, as p.
	stackLookup        // Its stack, as s.
	classLookup        // Its name's class, as c.
)

// labels turns the numbers of axes into texts.
type labels struct {
	*trace
	all  *paths // Nil unless an axis needs them.
	name func(id int64) string
	step func(packed int64) string

	stacks map[*path]string
}

// stack returns the names of a stack's frames. Stacks share their outer frames, so each is written once.
func (l *labels) stack(p *path) string {
	written, ok := l.stacks[p]
	if !ok && p.parent != nil {
		written = extendPath(l.stack(p.parent), pathSeparator, l.name(p.Name))
		l.stacks[p] = written
	}
	return written
}

func column(name string) func(*trace) store.SQL {
	return func(*trace) store.SQL { return store.Q(name) }
}

func nameText(l *labels, id int64) string { return l.name(id) }

func packedText(_ *labels, packed int64) string { return label(unpack(packed)) }

func moduleText(l *labels, id int64) string { return l.all.modules[id] }

var axes = []axis{
	{name: "name", doc: "The event's name.", number: column("name"), text: nameText},
	{name: "type", doc: "Its type.", number: column("type"), text: func(_ *labels, typ int64) string { return kineto.Type(typ).String() }},
	{name: "step", doc: "Its step.", number: column("step"), text: func(l *labels, packed int64) string { return l.step(packed) }},
	{name: "rank", doc: "Its rank.", number: column("rank"), text: packedText},
	{name: "device", doc: "Its device, within a rank.", number: column("device"), text: packedText},
	{name: "stream", doc: "Its stream, within a device.", number: column("stream"), text: packedText},
	{name: "shape", doc: "The operator's input shapes; device work has its operator's.", need: needShapes, number: column("shape"), text: nameText},
	{
		name: "comm-kind", doc: "The kind of collective.",
		number: func(t *trace) store.SQL { return store.Q("CASE WHEN ? THEN comm_kind + 1 ELSE 0 END", t.isComm()) },
		text:   func(_ *labels, kind int64) string { return append([]string{""}, kineto.CommKinds...)[kind] },
	},
	{name: "python-context", doc: "The innermost Python frame.", need: needStacks, from: stackLookup, number: column("s.frame_name"), text: nameText},
	{
		name: "python-path", doc: "All the Python frames, outermost first.", need: needStacks, from: stackLookup, number: column("stack"),
		text: func(l *labels, id int64) string { return l.stack(l.all.byID[id]) },
	},
	{
		name: "op", doc: "The innermost operator. Device work without one is `(no launch)`, `(graph)` or `none`.", need: needOperators, from: pathLookup,
		number: func(*trace) store.SQL {
			return store.Q("CASE WHEN ? THEN p.device_op ELSE p.op END", deviceTypes.test("type"))
		},
		text: func(l *labels, id int64) string { return l.opName(id) },
	},
	{name: "annotation", doc: "The innermost annotation.", need: needOperators, from: pathLookup, number: column("p.annotation"), text: nameText},
	{
		name: "module", doc: "The path of `nn.Module` instances. Backward work has its forward operator's.",
		need: needModules, from: stackLookup, number: column("s.module"), text: moduleText,
	},
	{name: "module-class", doc: "The class of the innermost `nn.Module`.", need: needModules, from: stackLookup, number: column("s.module_class"), text: moduleText},
	{
		name: "phase", doc: "`forward`, `backward`, `optimizer` or `other`.", need: needOperators, from: pathLookup, number: column("p.phase"),
		text: func(_ *labels, phase int64) string { return phaseNames[phase] },
	},
	{
		name: "class", doc: "`gemm`, `attention`, `conv`, `comm`, `norm`, `reduce`, `elementwise`, `memory`, `other`, or one of the spec's `classes`.",
		from: classLookup, number: column("c.class"), text: func(l *labels, class int64) string { return l.classNames()[class] },
	},
}

func findAxis(name string) (axis, bool) {
	at := slices.IndexFunc(axes, func(a axis) bool { return a.name == name })
	if at < 0 {
		return axis{}, false
	}
	return axes[at], true
}

func axisChoices() []schema.Choice {
	choices := make([]schema.Choice, len(axes))
	for i, a := range axes {
		choices[i] = schema.Choice{Value: a.name, Doc: a.doc}
	}
	return choices
}

func (a axis) label(l *labels, number int64) string { return cmp.Or(a.text(l, number), "none") }

// joins returns the joins that some axes need.
func (t *trace) joins(ctx context.Context, axes []axis) ([]store.SQL, error) {
	var joins []store.SQL
	for _, join := range []struct {
		from  lookup
		text  string
		table func(context.Context) (store.SQL, error)
	}{
		{pathLookup, "JOIN ? p ON p.id = e.path", t.contexts},
		{stackLookup, "JOIN ? s ON s.id = e.stack", t.contexts},
		{classLookup, "JOIN ? c ON c.id = e.name", t.classesByName},
	} {
		if slices.ContainsFunc(axes, func(a axis) bool { return a.from == join.from }) {
			table, err := join.table(ctx)
			if err != nil {
				return nil, err
			}
			joins = append(joins, store.Q(join.text, table))
		}
	}
	return joins, nil
}

// labels returns the texts of some axes as people read them, and as a baseline matches them.
func (q *question) labels(axes []axis) (shown, matched *labels, err error) {
	t := q.trace
	shown = &labels{trace: t, stacks: map[*path]string{}, name: t.names.text, step: func(packed int64) string { return label(unpack(packed)) }}
	if slices.ContainsFunc(axes, func(a axis) bool { return a.from == stackLookup }) {
		shown.all, err = t.loadPaths()
	}
	if q.args.Has("baseline") {
		matched = &labels{trace: t, stacks: map[*path]string{}, all: shown.all, name: t.identities(), step: t.stepPositions()}
	}
	return shown, matched, err
}
