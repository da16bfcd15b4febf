package spec

import (
	"slices"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
)

// JSONSchema returns the JSON Schema of query specs. It requires no key of a query, since defaults may give any.
func JSONSchema(engine query.Engine) map[string]any {
	verbs := listVerbs(engine)
	keysOf := func(verbs verbSet) map[string]any {
		mapping := record(verbs.fields()...).JSONSchema()
		properties := mapping["properties"].(map[string]any)
		for _, value := range properties { // Null turns a default off.
			if property := value.(map[string]any); property["type"] != nil {
				property["type"] = slices.Concat(property["type"].([]string), []string{"null"})
			}
		}
		properties[keyVerb] = map[string]any{"enum": schema.Values(verbs.choices()), "description": verbField.Doc}
		return mapping
	}

	var forms []any
	for _, choice := range verbs.choices() {
		form := keysOf(verbs.named(choice.Value))
		form["description"] = choice.Doc
		forms = append(forms, form)
	}
	document := schema.JSONSchema("veloq-lsp query spec", record(Fields()...))
	properties := document["properties"].(map[string]any)
	properties[queriesField.Name].(map[string]any)["additionalProperties"] = map[string]any{"anyOf": forms}
	defaults := keysOf(verbs)
	defaults["description"] = defaultsField.Doc
	properties[defaultsField.Name] = defaults
	return document
}
