package verbs

import (
	"context"
	"encoding/json"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/jsonout"
)

type inspectRow struct {
	id      string
	details any // Nil if the trace has no such event.
}

var inspectFields = relation.Fields[inspectRow]{
	relation.Of(keyColumn, func(r inspectRow) any { return r.id }),
	relation.Of(rowIDColumn, func(r inspectRow) any { return r.id }),
	relation.Of(relation.Col("found", result.Boolean, "Whether the trace has an event with this id."),
		func(r inspectRow) any { return r.details != nil }),
	relation.Of(relation.Col("event", result.JSON, "Its arguments, parent, children, step, Python stack and links, and its entry as it was written."),
		func(r inspectRow) any { return r.details }),
}

func inspectVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "inspect", Doc: "Shows all that is known of some events.", Fields: []schema.Field{idsField}},
		shapes: [][]relation.Column{inspectFields.Columns()},
		plan:   planInspect,
		headline: func(q *boundQuery, table *result.Table) string {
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

func (e shownEvent) headline(q *boundQuery, facts string) string {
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

func planInspect(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	var rows []inspectRow
	for _, id := range q.args.List("ids") {
		row := inspectRow{id: id}
		found, err := analyze.Inspect(ctx, q.trace, id)
		if found != nil {
			row.details, err = describeEvent(found)
		}
		if err != nil {
			return relation.Relation{}, err
		}
		rows = append(rows, row)
	}
	return inspectFields.Tabulate(rows), nil
}

func describeEvent(found *analyze.Inspection) (json.RawMessage, error) {
	e, file := found.Event, found.Event.Thread.File
	original, err := file.ReadOriginal(e.Origin)
	if err != nil {
		return nil, source.NewProblem(codeDecode, "ids", "%s could not be read back from %s, which has changed", e.ID, file.Label).At(e.ID)
	}
	if original.Args == nil {
		original.Args = map[string]any{}
	}
	details := jsonout.Object{}
	add := func(name string, value any) {
		if value != nil {
			details = append(details, jsonout.Member{Name: name, Value: value})
		}
	}
	addEvent := func(name string, related *analyze.Event) {
		if related != nil {
			add(name, reference(related))
		}
	}
	addEvent("reference", e)
	add("trace_index", file.Index)
	add("original_index", e.Origin.Position)
	add("category", original.Category)
	add("phase", original.Phase)
	add("pid", original.PID)
	add("tid", original.TID)
	details = append(details, referencePart(e, "comm_kind", "bytes", "shape")...)
	add("args", original.Args)
	add("typed_args", referencePart(e, "external_id", "correlation_id", "device_id", "stream_id", "rank", "step"))
	addEvent("parent", found.Parent)
	add("children", references(found.Children))
	addEvent("step", found.Step)
	addEvent("python_context", found.Frame)
	add("python_stack", references(found.Stack))
	add("links", describeLinks(found.Links))
	add("raw", original.Whole)
	return jsonCell(details), nil
}
