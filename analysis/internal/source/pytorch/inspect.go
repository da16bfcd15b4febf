package pytorch

import (
	"context"
	"encoding/json"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/jsonout"
)

var inspectColumns = []store.Column{
	keyColumn, rowIDColumn,
	store.Col("found", result.Boolean, "Whether the trace has an event with this id."),
	store.Col("event", result.JSON, "Its arguments, parent, children, step, Python stack and links, and its entry as it was written."),
}

func inspectVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "inspect", Doc: "Shows all that is known of some events.", Fields: []schema.Field{idsField}},
		shapes: [][]store.Column{inspectColumns},
		plan: func(ctx context.Context, q *question) (store.Relation, error) {
			relation := store.Relation{Columns: inspectColumns}
			for _, id := range q.args.List("ids") {
				e, g, err := q.trace.find(ctx, id)
				var details any
				if e != nil {
					details, err = g.inspect(ctx, e)
				}
				if err != nil {
					return relation, err
				}
				relation.Rows = append(relation.Rows, []any{id, id, e != nil, details})
			}
			return relation, nil
		},
		headline: func(q *question, table *result.Table) string {
			var first struct{ Reference shownEvent }
			decodeCell(table.Cell(0, "event"), &first)
			return human.Join(notFound(table, "event"), first.Reference.headline(q, ""))
		},
		drill: drillEvent("row_id"),
	}
}

// A shownEvent is what a headline needs of a reference.
type shownEvent struct {
	Name     string
	Duration int64 `json:"duration_ns"`
}

func (e shownEvent) headline(q *question, facts string) string {
	if e.Name == "" {
		return ""
	}
	return q.finding(facts, e.Name, human.Duration(e.Duration))
}

// notFound counts the ids whose row lacks a column.
func notFound(table *result.Table, column string) string {
	missing := 0
	for row := range table.Rows {
		if table.Cell(row, column) == nil {
			missing++
		}
	}
	if missing == 0 {
		return ""
	}
	return human.Plural(missing, "id") + " not found"
}

func (g *graph) inspect(ctx context.Context, e *event) (json.RawMessage, error) {
	raw, err := kineto.ReadEvent(g.file.Path, g.file.entry.Dir(), e.offset, e.length)
	if err != nil {
		return nil, source.NewProblem(codeDecode, "ids", "%s could not be read back from %s, which has changed", e.id, g.file.Label).At(e.id)
	}
	if err := g.loadLinked(ctx, []*event{e}, family(e), store.Q("step_event = ?", e.index)); err != nil {
		return nil, err
	}
	var stack []jsonout.Object
	if frame := g.events[e.frame]; frame != nil {
		if err := g.load(ctx, store.Q("type = ? AND ?", int(kineto.Python), around(frame))); err != nil {
			return nil, err
		}
		for ; frame != nil; frame = g.events[frame.parent] {
			stack = append(stack, frame.reference)
		}
		slices.Reverse(stack)
	}

	var details, typed jsonout.Object
	add := func(to *jsonout.Object, name string, value any) {
		if related, ok := value.(*event); ok && related != nil {
			*to = append(*to, jsonout.Member{Name: name, Value: related.reference})
		} else if !ok && value != nil {
			*to = append(*to, jsonout.Member{Name: name, Value: value})
		}
	}
	for _, name := range []string{"external_id", "correlation_id", "device_id", "stream_id", "rank", "step"} {
		add(&typed, name, e.field(name))
	}
	add(&details, "reference", e)
	add(&details, "trace_index", g.file.index)
	add(&details, "original_index", e.position)
	add(&details, "category", raw["cat"])
	add(&details, "phase", raw["ph"])
	for _, name := range []string{"pid", "tid"} {
		if number, ok := raw[name].(json.Number); ok {
			add(&details, name, number)
		}
	}
	for _, name := range []string{"comm_kind", "bytes", "shape"} {
		add(&details, name, e.field(name))
	}
	args, _ := raw["args"].(map[string]any)
	if args == nil {
		args = map[string]any{}
	}
	add(&details, "args", args)
	add(&details, "typed_args", append(jsonout.Object{}, typed...))
	if e.nests() {
		add(&details, "parent", g.events[e.parent])
	}
	add(&details, "children", references(g.children(e)))
	add(&details, "step", g.events[e.stepEvent])
	add(&details, "python_context", g.events[e.frame])
	add(&details, "python_stack", append([]jsonout.Object{}, stack...))
	add(&details, "links", describeLinks(slices.DeleteFunc(g.links(), func(l link) bool { return l.from != e && l.to != e })))
	add(&details, "raw", raw)
	return jsonCell(details), nil
}
