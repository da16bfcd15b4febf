package result

import (
	"cmp"
	"io"
	"regexp"
	"slices"
)

// WriteEnvelope writes the answer's [Answer.Envelope].
func WriteEnvelope(w io.Writer, a Answer) error { return WriteJSON(w, a.Envelope()) }

// Envelope returns the answer as VeloQ's envelope v1. A failed query has error in place of data;
// one that only missed a budget has both.
func (a Answer) Envelope() Object {
	envelope := Object{{"schema", "v1"}}
	if a.Source != "" {
		envelope = append(envelope,
			Member{"source", Object{{"kind", a.Source}, {"version", "v0"}}},
			Member{"command", a.command()})
		if a.TracePath != "" {
			envelope = append(envelope, Member{"trace", Object{{"kind", a.Source}, {"path", a.TracePath}}})
		}
	}
	if a.TraceSpan != nil {
		envelope = append(envelope, Member{"trace_span", a.TraceSpan})
	}
	if meta := a.meta(); len(meta) > 0 {
		envelope = append(envelope, Member{"meta", meta})
	}
	if a.Table != nil {
		data := Object{{"count", len(a.Table.Rows)}, {"total_matched", a.Table.matched()}, {"rows", a.Table.objects()}}
		if a.Auxiliary != nil {
			data = append(data, Member{"auxiliary", a.Auxiliary})
		}
		envelope = append(envelope, Member{"data", data})
	} else if a.Data != nil {
		envelope = append(envelope, Member{"data", a.Data})
	}
	if a.Error != nil {
		failure := Object{}.withText("code", a.Error.Code)
		failure = append(failure, Member{"message", a.Error.Message}, Member{"chain", append([]string{}, a.Error.Chain...)})
		envelope = append(envelope, Member{"error", failure.withText("hint", a.Error.Hint)})
	}
	return envelope
}

func (a Answer) command() string {
	if a.Verb == "" {
		return a.Source
	}
	return a.Source + "." + a.Verb
}

func (a Answer) meta() Object {
	var meta Object
	notes := a.Warnings
	if a.Error != nil {
		if len(a.Error.NextSteps) > 0 {
			meta = append(meta, Member{"next_steps", a.Error.NextSteps})
		}
		if a.Error.Warning != "" {
			notes = append([]Note{{Code: a.Error.Warning, Message: a.Error.Message}}, notes...)
		}
	}
	var warnings []Object
	for _, note := range notes {
		warnings = append(warnings, Object{{"severity", "warn"}, {"code", note.Code}, {"message", note.Message}}.withText("hint", note.Hint))
	}
	if warnings != nil {
		meta = append(meta, Member{"warnings", warnings})
	}
	return meta
}

// withText adds a field unless its text is empty.
func (o Object) withText(name, text string) Object {
	if text == "" {
		return o
	}
	return append(o, Member{name, text})
}

func (t *Table) matched() int64 { return max(t.Matched, int64(len(t.Rows))) }

// objects returns the rows as JSON has them.
func (t *Table) objects() []Object {
	var fields []rowField
	for i, column := range t.Columns {
		fields = nest(fields, column.Name, i)
	}
	objects := make([]Object, len(t.Rows))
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

func (t *Table) object(fields []rowField, row []any) Object {
	object := make(Object, 0, len(fields))
	for _, field := range fields {
		if field.fields != nil {
			if inner := t.object(field.fields, row); len(inner) > 0 {
				object = append(object, Member{field.name, inner})
			}
		} else if cell := row[field.column]; cell != nil || t.Columns[field.column].Nullable {
			object = append(object, Member{field.name, cell})
		}
	}
	return object
}
