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
	values func(*Labels) []int64                // Lists at least the numbers that the trace's events have.
	packed bool                                 // Its numbers are tables.Packed.
}

// A lookup is a table that an axis reads beside the event's own columns.
type lookup int

const (
	noLookup    lookup = iota
	pathLookup         // The event's path, as p.
	stackLookup        // Its stack, as s.
)

// Axes lists every axis.
var Axes = []Axis{
	{Name: "name", Doc: "The event's name.", number: column("name"), text: nameText, values: allTexts},
	{
		Name: "type", Doc: "Its type.", number: column("type"), values: upTo(int(tables.NoEvent)),
		text: func(_ *Labels, typ int64) string { return tables.Type(typ).String() },
	},
	{
		Name: "step", Doc: "Its step.", number: column("step"), packed: true,
		text:   func(l *Labels, packed int64) string { return l.step(tables.Packed(packed)) },
		values: func(l *Labels) []int64 { return packAll(l.trace.StepNumbers(Filter{})) },
	},
	{
		Name: "step-kind", Doc: "What an inference server did in its step: `prefill`, `decode`, `mixed` or `other`.", Needs: StepKinds,
		number: (*Trace).stepKindSQL, text: func(_ *Labels, kind int64) string { return stepKinds[kind] }, values: upTo(len(stepKinds)),
	},
	{
		Name: "rank", Doc: "Its rank.", number: column("rank"), text: packedText, packed: true,
		values: func(l *Labels) []int64 { return packAll(l.trace.Ranks) },
	},
	{
		Name: "run", Doc: "Its run, in a trace of several.", number: runOfFile,
		text:   func(l *Labels, run int64) string { return l.run(l.trace.Runs[run]) },
		values: func(l *Labels) []int64 { return upTo(len(l.trace.Runs))(l) },
	},
	{
		Name: "device", Doc: "Its device, within a rank.", number: column("device"), text: packedText, packed: true,
		values: streamIDs(func(s tables.Stream) tables.Packed { return s.Device }),
	},
	{
		Name: "stream", Doc: "Its stream, within a device.", number: column("stream"), text: packedText, packed: true,
		values: streamIDs(func(s tables.Stream) tables.Packed { return s.Stream }),
	},
	{Name: "shape", Doc: "The operator's input shapes; device work has its operator's.", Needs: Shapes, number: column("shape"), text: nameText, values: allTexts},
	{
		Name: "comm-kind", Doc: "The kind of collective.", values: upTo(len(tables.CommKinds) + 1),
		number: func(t *Trace) relation.SQL {
			return relation.Q("CASE WHEN ? THEN comm_kind + 1 ELSE 0 END", t.IsComm())
		},
		text: func(_ *Labels, kind int64) string { return append([]string{""}, tables.CommKinds...)[kind] },
	},
	{Name: "python-context", Doc: "The innermost Python frame.", Needs: Stacks, from: stackLookup, number: column("s.frame_name"), text: nameText, values: allTexts},
	{
		Name: "user-frame", Doc: "The innermost Python frame in your own code: not built in, and not in an installed package.",
		Needs: Stacks, from: stackLookup, number: column("s.user_frame"), text: nameText, values: allTexts,
	},
	{
		Name: "python-path", Doc: "All the Python frames, outermost first.", Needs: Stacks, number: column("attributed_stack"),
		text: func(l *Labels, id int64) string { return l.stack(l.paths.ByID[id]) }, values: allStacks,
	},
	{
		Name: "op", Doc: "The innermost operator. Device work without one is `(no launch)`, `(graph)` or `none`.", Needs: Operators, from: pathLookup,
		number: func(*Trace) relation.SQL {
			return relation.Q("CASE WHEN ? THEN p.device_op ELSE p.op END", DeviceTypes.Test("type"))
		},
		text:   func(l *Labels, id int64) string { return l.trace.opName(id) },
		values: func(l *Labels) []int64 { return append(allTexts(l), noLaunchOpID, graphOpID) },
	},
	{Name: "annotation", Doc: "The innermost annotation.", Needs: Operators, from: pathLookup, number: column("p.annotation"), text: nameText, values: allTexts},
	{
		Name: "module", Doc: "The path of `nn.Module` instances. Backward work has its forward operator's.",
		Needs: Modules, from: stackLookup, number: column("s.module"), text: plainText, values: allTexts,
	},
	{
		Name: "module-class", Doc: "The class of the innermost `nn.Module`.",
		Needs: Modules, from: stackLookup, number: column("s.module_class"), text: plainText, values: allTexts,
	},
	{
		Name: "phase", Doc: "`forward`, `backward`, `optimizer` or `other`.", Needs: Operators, from: pathLookup, number: column("p.phase"),
		text: func(_ *Labels, phase int64) string { return tables.Phases[phase] }, values: upTo(len(tables.Phases)),
	},
	{
		Name: "class", Doc: "`gemm`, `attention`, `conv`, `comm`, `norm`, `reduce`, `elementwise`, `memory`, `other`, or one of the spec's `classes`.",
		number: (*Trace).ClassSQL, text: func(l *Labels, class int64) string { return l.trace.ClassNames()[class] },
		values: func(l *Labels) []int64 { return upTo(len(l.trace.ClassNames()))(l) },
	},
}

func runOfFile(t *Trace) relation.SQL {
	runs := make([]int64, len(t.Files))
	for i, f := range t.Files {
		runs[i] = f.Run.Index
	}
	return relation.Q("([?]::BIGINT[])[file + 1]", runs)
}

// allTexts lists the ids of all texts, and 0 for none.
func allTexts(l *Labels) []int64 {
	return append(l.trace.Names.IDs(func(*Name) bool { return true }), 0)
}

func allStacks(l *Labels) (ids []int64) {
	for _, p := range l.paths.List {
		if p.Outer == nil || p.LastType() == tables.Python {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// upTo lists the numbers from 0 to one less than count.
func upTo(count int) func(*Labels) []int64 {
	return func(*Labels) (numbers []int64) {
		for number := range int64(count) {
			numbers = append(numbers, number)
		}
		return numbers
	}
}

// packAll lists some integers and the absent one, as their columns hold them.
func packAll(numbers []int64) []int64 {
	packed := []int64{0}
	for _, number := range numbers {
		packed = append(packed, int64(tables.Pack(number)))
	}
	return packed
}

func streamIDs(id func(tables.Stream) tables.Packed) func(*Labels) []int64 {
	return func(l *Labels) []int64 {
		ids := []int64{0}
		for _, f := range l.trace.Files {
			for _, s := range f.Streams {
				ids = append(ids, int64(id(s)))
			}
		}
		slices.Sort(ids)
		return slices.Compact(ids)
	}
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
