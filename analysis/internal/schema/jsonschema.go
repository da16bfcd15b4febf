package schema

// JSONSchema returns the JSON Schema (draft 2020-12) of a document that root describes, ready to be marshalled.
func JSONSchema(title string, root Field) map[string]any {
	document := root.JSONSchema()
	document["$schema"], document["title"] = "https://json-schema.org/draft/2020-12/schema", title
	return document
}

// JSONSchema returns the schema of the field's value. Choices are given as examples,
// since a field's owner may take other spellings too.
func (f Field) JSONSchema() map[string]any {
	scalar := []string{"string", "number", "boolean"}
	s := map[string]any{}
	switch f.Kind {
	case Text:
		s["type"] = scalar
	case Integer:
		s["type"], s["pattern"] = []string{"integer", "string"}, `^\s*[-+]?[0-9_]+\s*$`
	case Boolean:
		s["type"], s["pattern"] = []string{"boolean", "string"}, `^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$`
	case List:
		s["type"], s["items"] = []string{"array", "string", "number"}, map[string]any{"type": scalar}
	case Sequence:
		s["type"], s["items"] = []string{"array", "null"}, f.elem().JSONSchema()
	case Map:
		s["type"], s["additionalProperties"] = []string{"object", "null"}, f.elem().JSONSchema()
	case Record:
		properties := map[string]any{}
		var required []string
		for _, field := range f.Fields {
			if properties[field.Name] = field.JSONSchema(); field.Required {
				required = append(required, field.Name)
			}
		}
		s["type"], s["properties"], s["additionalProperties"] = []string{"object", "null"}, properties, false
		if required != nil {
			s["type"], s["required"] = "object", required
		}
	case OneOf:
		var forms []any
		for _, form := range f.Fields {
			forms = append(forms, form.JSONSchema())
		}
		s["anyOf"] = forms
	}
	if f.Nullable {
		s = map[string]any{"anyOf": []any{s, map[string]any{"type": "null"}}}
	}
	if f.Doc != "" {
		s["description"] = f.Doc
	}
	if len(f.Choices) > 0 {
		s["examples"] = Values(f.Choices)
	}
	if value, err := f.Parse(f.Default); f.Default != "" && err == nil {
		s["default"] = value
	}
	return s
}
