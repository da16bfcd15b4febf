package trace

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An Axis is something to group events by. SQL groups by a number, and Labels turn that into text.
type Axis struct {
	Name, Doc string
	Needs     Recorded

	from   lookup
	number func(*Trace) relation.SQL
	text   func(l *Labels, number int64) string // Empty for none.
}

// A lookup is a table that an axis reads beside the event's own columns.
type lookup int

const (
	noLookup    lookup = iota
	pathLookup         // The event's path, as p.
	stackLookup        // Its stack, as s.
	classLookup        // Its name's class, as c.
)

// Axes lists every axis.
var Axes = []Axis{
	{Name: "name", Doc: "The event's name.", number: column("name"), text: nameText},
	{Name: "type", Doc: "Its type.", number: column("type"), text: func(_ *Labels, typ int64) string { return tables.Type(typ).String() }},
	{Name: "step", Doc: "Its step.", number: column("step"), text: func(l *Labels, packed int64) string { return l.step(tables.Packed(packed)) }},
	{Name: "rank", Doc: "Its rank.", number: column("rank"), text: packedText},
	{Name: "device", Doc: "Its device, within a rank.", number: column("device"), text: packedText},
	{Name: "stream", Doc: "Its stream, within a device.", number: column("stream"), text: packedText},
	{Name: "shape", Doc: "The operator's input shapes; device work has its operator's.", Needs: Shapes, number: column("shape"), text: nameText},
	{
		Name: "comm-kind", Doc: "The kind of collective.",
		number: func(t *Trace) relation.SQL {
			return relation.Q("CASE WHEN ? THEN comm_kind + 1 ELSE 0 END", t.IsComm())
		},
		text: func(_ *Labels, kind int64) string { return append([]string{""}, tables.CommKinds...)[kind] },
	},
	{Name: "python-context", Doc: "The innermost Python frame.", Needs: Stacks, from: stackLookup, number: column("s.frame_name"), text: nameText},
	{
		Name: "python-path", Doc: "All the Python frames, outermost first.", Needs: Stacks, from: stackLookup, number: column("attributed_stack"),
		text: func(l *Labels, id int64) string { return l.stack(l.paths.ByID[id]) },
	},
	{
		Name: "op", Doc: "The innermost operator. Device work without one is `(no launch)`, `(graph)` or `none`.", Needs: Operators, from: pathLookup,
		number: func(*Trace) relation.SQL {
			return relation.Q("CASE WHEN ? THEN p.device_op ELSE p.op END", DeviceTypes.Test("type"))
		},
		text: func(l *Labels, id int64) string { return l.trace.opName(id) },
	},
	{Name: "annotation", Doc: "The innermost annotation.", Needs: Operators, from: pathLookup, number: column("p.annotation"), text: nameText},
	{
		Name: "module", Doc: "The path of `nn.Module` instances. Backward work has its forward operator's.",
		Needs: Modules, from: stackLookup, number: column("s.module"), text: plainText,
	},
	{Name: "module-class", Doc: "The class of the innermost `nn.Module`.", Needs: Modules, from: stackLookup, number: column("s.module_class"), text: plainText},
	{
		Name: "phase", Doc: "`forward`, `backward`, `optimizer` or `other`.", Needs: Operators, from: pathLookup, number: column("p.phase"),
		text: func(_ *Labels, phase int64) string { return tables.Phases[phase] },
	},
	{
		Name: "class", Doc: "`gemm`, `attention`, `conv`, `comm`, `norm`, `reduce`, `elementwise`, `memory`, `other`, or one of the spec's `classes`.",
		from: classLookup, number: column("c.class"), text: func(l *Labels, class int64) string { return l.trace.classNames()[class] },
	},
}

func column(name string) func(*Trace) relation.SQL {
	return func(*Trace) relation.SQL { return relation.Q(name) }
}

func nameText(l *Labels, id int64) string { return l.name(id) }

func plainText(l *Labels, id int64) string { return l.trace.Names.Text(id) }

func packedText(_ *Labels, packed int64) string { return tables.Packed(packed).String() }

// FindAxis returns the axis with a name.
func FindAxis(name string) (Axis, bool) {
	at := slices.IndexFunc(Axes, func(a Axis) bool { return a.Name == name })
	if at < 0 {
		return Axis{}, false
	}
	return Axes[at], true
}

// Number returns the expression for an event's number on the axis. It may read the tables that Joins brings.
func (a Axis) Number(t *Trace) relation.SQL { return a.number(t) }

// Joins returns the joins that some axes need, for Select.
func (t *Trace) Joins(ctx context.Context, axes []Axis) ([]relation.SQL, error) {
	var joins []relation.SQL
	for _, join := range []struct {
		from  lookup
		text  string
		table func(context.Context) (relation.SQL, error)
	}{
		{pathLookup, "JOIN ? p ON p.id = e.path", t.pathTable},
		{stackLookup, "JOIN ? s ON s.id = e.attributed_stack", t.pathTable},
		{classLookup, "JOIN ? c ON c.id = e.name", t.classesByName},
	} {
		if slices.ContainsFunc(axes, func(a Axis) bool { return a.from == join.from }) {
			table, err := join.table(ctx)
			if err != nil {
				return nil, err
			}
			joins = append(joins, relation.Q(join.text, table))
		}
	}
	return joins, nil
}
