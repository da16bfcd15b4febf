package lowering

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

// none is the value on an axis of a record that has none.
const none = "none"

// An axis is something that records can be grouped by, and filtered by under the same name.
type axis struct {
	name, doc string
	value     func(*trace, *record) string
}

func (a axis) of(t *trace, r *record) string { return cmp.Or(a.value(t, r), none) }

func findAxis(name string) (axis, bool) {
	i := slices.IndexFunc(axes, func(a axis) bool { return a.name == name })
	if i < 0 {
		return axis{}, false
	}
	return axes[i], true
}

var axes = []axis{
	{"tosa-op", "The TOSA operator, such as `CONV2D`.", func(_ *trace, r *record) string { return r.tosaOp() }},
	{"aten-op", "The operator that the model was exported with, such as `aten.linear.default`.", func(_ *trace, r *record) string { return r.atenOp() }},
	{"module", "The path of the innermost module, such as `blocks.0.conv`, or `(root)`.", func(_ *trace, r *record) string { return r.modulePath() }},
	{"line", "The innermost line of your code, such as `model.py:25`.", func(t *trace, r *record) string { return t.names.line(r) }},
	{"pass", "The last pass that made or rewrote the node, among those that can be named.", func(_ *trace, r *record) string { return r.stack.lastPass() }},
	{"passes", "All the named passes, oldest first, joined by ` > `.", func(_ *trace, r *record) string { return strings.Join(r.stack.passes(), " > ") }},
	{"call", "The id of the call in the model, such as `conv2d_1`.", func(_ *trace, r *record) string { return r.call.v }},
}

func axisNames() []string {
	names := make([]string, len(axes))
	for i, a := range axes {
		names[i] = a.name
	}
	return names
}

func filterFields() []schema.Field {
	fields := make([]schema.Field, len(axes))
	for i, a := range axes {
		fields[i] = schema.Field{Name: a.name, Kind: schema.Text, Doc: a.doc + " A glob; `none` keeps the records without one."}
	}
	return fields
}

// filter returns the records that pass every filter in args but the one named except.
func (t *trace) filter(args schema.Args, except string) []*record {
	records := slices.Clone(t.records)
	for _, a := range axes {
		if !args.Has(a.name) || a.name == except {
			continue
		}
		glob := args.Text(a.name)
		if a.name == "tosa-op" {
			glob = strings.TrimPrefix(glob, "Op.") // As the file spells it.
		}
		records = slices.DeleteFunc(records, func(r *record) bool { return !source.MatchGlob(glob, a.of(t, r)) })
	}
	return records
}
