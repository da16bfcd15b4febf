package result

import (
	"cmp"
	"encoding/json"
	"io"
	"regexp"
	"slices"

	"veloq-lsp/internal/jsonout"
)

// WriteEnvelope writes the answer's [Answer.Envelope].
func WriteEnvelope(w io.Writer, a Answer) error { return jsonout.Write(w, a.Envelope()) }

// Envelope returns the answer as VeloQ's envelope v1. A failed query has error in place of data;
// one that only missed a budget has both.
func (a Answer) Envelope() json.Marshaler {
	envelope := jsonout.Object{{Name: "schema", Value: "v1"}}
	if a.Source != "" {
		envelope = append(envelope,
			jsonout.Member{Name: "source", Value: jsonout.Object{{Name: "kind", Value: a.Source}, {Name: "version", Value: "v0"}}},
			jsonout.Member{Name: "command", Value: a.command()})
		if a.TracePath != "" {
			envelope = append(envelope, jsonout.Member{Name: "trace", Value: jsonout.Object{{Name: "kind", Value: a.Source}, {Name: "path", Value: a.TracePath}}})
		}
	}
	if a.TraceSpan != nil {
		envelope = append(envelope, jsonout.Member{Name: "trace_span", Value: a.TraceSpan})
	}
	if meta := a.meta(); len(meta) > 0 {
		envelope = append(envelope, jsonout.Member{Name: "meta", Value: meta})
	}
	if a.Table != nil {
		data := jsonout.Object{{Name: "count", Value: len(a.Table.Rows)}, {Name: "total_matched", Value: a.Table.matched()}, {Name: "rows", Value: a.Table.objects()}}
		if a.Auxiliary != nil {
			data = append(data, jsonout.Member{Name: "auxiliary", Value: a.Auxiliary})
		}
		envelope = append(envelope, jsonout.Member{Name: "data", Value: data})
	} else if a.Data != nil {
		envelope = append(envelope, jsonout.Member{Name: "data", Value: a.Data})
	}
	if a.Error != nil {
		failure := withText(nil, "code", a.Error.Code)
		failure = append(failure, jsonout.Member{Name: "message", Value: a.Error.Message}, jsonout.Member{Name: "chain", Value: append([]string{}, a.Error.Chain...)})
		envelope = append(envelope, jsonout.Member{Name: "error", Value: withText(failure, "hint", a.Error.Hint)})
	}
	return envelope
}

func (a Answer) command() string {
	if a.Verb == "" {
		return a.Source
	}
	return a.Source + "." + a.Verb
}

func (a Answer) meta() jsonout.Object {
	var meta jsonout.Object
	notes := a.Warnings
	if a.Error != nil {
		if len(a.Error.NextSteps) > 0 {
			meta = append(meta, jsonout.Member{Name: "next_steps", Value: a.Error.NextSteps})
		}
		if a.Error.Warning != "" {
			notes = append([]Note{{Code: a.Error.Warning, Message: a.Error.Message}}, notes...)
		}
	}
	var warnings []jsonout.Object
	for _, note := range notes {
		warnings = append(warnings, withText(jsonout.Object{{Name: "severity", Value: "warn"}, {Name: "code", Value: note.Code}, {Name: "message", Value: note.Message}}, "hint", note.Hint))
	}
	if len(a.Budgets) > 0 {
		meta = append(meta, jsonout.Member{Name: "budgets", Value: a.Budgets})
	}
	if warnings != nil {
		meta = append(meta, jsonout.Member{Name: "warnings", Value: warnings})
	}
	return meta
}

// withText adds a field unless its text is empty.
func withText(o jsonout.Object, name, text string) jsonout.Object {
	if text == "" {
		return o
	}
	return append(o, jsonout.Member{Name: name, Value: text})
}

func (t *Table) matched() int64 { return max(t.Matched, int64(len(t.Rows))) }

// objects returns the rows as JSON has them.
func (t *Table) objects() []jsonout.Object {
	var fields []rowField
	for i, column := range t.Columns {
		fields = nest(fields, column.Name, i)
	}
	objects := make([]jsonout.Object, len(t.Rows))
	for i, row := range t.Rows {
		objects[i] = t.object(fields, row)
	}
	return objects
}

// A rowField is one field of a row's object: a column's cell, or an object of further fields.
type rowField struct {
	name   string
	column int
	fields []rowField
}

// dotted matches a nested column's name. An expression that SQL named, such as sum(e.bytes), is not one.
var dotted = regexp.MustCompile(`^(\w+)\.([A-Za-z_][\w.-]*)$`)

func nest(fields []rowField, name string, column int) []rowField {
	parts := dotted.FindStringSubmatch(name)
	if parts == nil {
		return append(fields, rowField{name: name, column: column})
	}
	i := slices.IndexFunc(fields, func(f rowField) bool { return f.name == parts[1] })
	if i < 0 {
		i, fields = len(fields), append(fields, rowField{name: parts[1]})
	} else if fields[i].fields == nil {
		return append(fields, rowField{name: name, column: column})
	}
	fields[i].fields = nest(fields[i].fields, parts[2], column)
	if parts[1] == "axes" { // A map, so its keys are sorted; tables keep the order asked for.
		slices.SortFunc(fields[i].fields, func(a, b rowField) int { return cmp.Compare(a.name, b.name) })
	}
	return fields
}

func (t *Table) object(fields []rowField, row []any) jsonout.Object {
	object := make(jsonout.Object, 0, len(fields))
	for _, field := range fields {
		if field.fields != nil {
			if inner := t.object(field.fields, row); len(inner) > 0 {
				object = append(object, jsonout.Member{Name: field.name, Value: inner})
			}
		} else if cell := row[field.column]; cell != nil || t.Columns[field.column].Nullable {
			object = append(object, jsonout.Member{Name: field.name, Value: cell})
		}
	}
	return object
}
