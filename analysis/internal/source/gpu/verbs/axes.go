package verbs

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

func axisChoices() []schema.Choice {
	choices := make([]schema.Choice, len(trace.Axes))
	for i, axis := range trace.Axes {
		choices[i] = schema.Choice{Value: axis.Name, Doc: axis.Doc}
	}
	return choices
}

// groupedAxes returns the query's axes, each once.
func (q *boundQuery) groupedAxes() (grouped []trace.Axis) {
	for i, word := range q.args.List("group-by") {
		if a, ok := trace.FindAxis(word); ok && slices.Index(q.args.List("group-by"), word) == i {
			grouped = append(grouped, a)
		}
	}
	return grouped
}

// groupNamer returns a function that names a verb's group, and gives its text on each of the axes.
func (q *boundQuery) groupNamer(verb string, axes []trace.Axis) (func(analyze.GroupKey) (rowName, []string), error) {
	shown, err := q.trace.Labels(axes)
	var compared *trace.Labels
	if q.args.Has("baseline") {
		compared = shown.ForBaseline()
	}
	return func(key analyze.GroupKey) (name rowName, values []string) {
		values, parts := make([]string, len(axes)), make([]string, len(axes))
		for i, axis := range axes {
			values[i] = shown.Of(axis, key[i])
			parts[i] = axis.Name + ":" + values[i]
			if compared != nil {
				name.identity += compared.Of(axis, key[i]) + "\x01"
			}
		}
		slices.SortFunc(parts, func(a, b string) int {
			return strings.Compare(a[:strings.IndexByte(a, ':')], b[:strings.IndexByte(b, ':')])
		})
		name.key = verb + "|" + strings.Join(parts, "|")
		return name, values
	}, err
}

// axisFields returns the columns that name a group: its key, and its value on each axis.
func axisFields[T namedRow](axes []trace.Axis, values func(T) []string) relation.Fields[T] {
	fields := relation.Fields[T]{keyField[T]()}
	for i, axis := range axes {
		fields = append(fields, relation.Of(axisColumn(axis.Name, axis.Doc), func(row T) any { return values(row)[i] }))
	}
	if len(axes) == 0 {
		fields = append(fields, relation.Of(relation.Col("axes", result.JSON, "The row's value on each axis, as text.").Detailed(),
			func(T) any { return jsonCell(struct{}{}) }))
	}
	return fields
}

// axisColumn returns the column that has a row's text on an axis.
func axisColumn(axis, doc string) relation.Column {
	column := relation.Col("axes."+axis, result.Text, doc)
	if values := fixedValues(nil, axis); values != nil {
		return column.OneOf(values...)
	}
	return column
}
