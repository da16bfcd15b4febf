package verbs

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/jsonout"
)

func schemaVerb() verb {
	verbs := traceVerbs()
	target := schema.Field{Name: "target", Required: true, Positional: true, Doc: "The verb to describe."}
	for _, v := range verbs {
		target.Choices = append(target.Choices, schema.Choice{Value: v.Name, Doc: v.Doc})
	}
	find := func(q *boundQuery) int { return slices.Index(schema.Values(target.Choices), q.args.Text("target")) }
	return verb{
		Verb: source.Verb{Name: "schema", Doc: "Gives the JSON Schema of a verb's data.", NoTable: true, NoTrace: true, Fields: []schema.Field{target}},
		check: func(q *boundQuery) {
			if q.args.Has("target") && find(q) < 0 {
				q.report(unknownWord(codeSchemaTarget, "target", q.args.Text("target"), "a verb", target.Choices))
			}
		},
		headline: func(q *boundQuery, _ *result.Table) string { return "JSON Schema of " + q.args.Text("target") },
		plan: func(_ context.Context, q *boundQuery) (relation.Relation, error) {
			v := verbs[find(q)]
			return relation.Relation{Data: jsonout.Object{{Name: "target", Value: v.Name}, {Name: "schema", Value: dataSchema(v)}}}, nil
		},
	}
}

func dataSchema(v verb) map[string]any {
	var shapes []any
	for _, columns := range v.shapes {
		shapes = append(shapes, rowSchema(columns))
	}
	row := map[string]any{"type": "object"}
	if len(shapes) == 1 {
		row = rowSchema(v.shapes[0])
	} else if len(shapes) > 1 {
		row["anyOf"] = shapes
	}
	return map[string]any{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "pytorch " + v.Name, "description": v.Doc,
		"type": "object", "required": []string{"count", "total_matched", "rows"},
		"properties": map[string]any{
			"count":         map[string]any{"type": "integer", "description": "The number of rows returned."},
			"total_matched": map[string]any{"type": "integer", "description": "The number of rows before the limit."},
			"rows":          map[string]any{"type": "array", "items": row},
			"auxiliary":     map[string]any{"type": "object"},
		},
	}
}

func rowSchema(columns []relation.Column) map[string]any {
	properties := map[string]any{}
	for _, c := range columns {
		var kind any = "integer"
		switch {
		case c.Hidden:
			continue
		case c.Type == result.Text:
			kind = "string"
		case c.Type == result.Boolean:
			kind = "boolean"
		case c.Type == result.JSON:
			kind = []string{"object", "array"}
		case c.Float || c.Additive || c.Type == result.Percent: // per: step makes fractions of sums.
			kind = "number"
		}
		properties[c.Name] = map[string]any{"type": kind, "description": c.Doc}
	}
	return map[string]any{"type": "object", "properties": properties, "required": []string{"key"}}
}
