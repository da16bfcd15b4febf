package candle

import (
	"encoding/json"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

var viewVerb = newVerb(source.Verb{
	Name:    "view",
	Doc:     "The `candle-graph/viewer/6` payload, as the crate's own viewer page embeds it.",
	NoTable: true,
}, source.Funcs{
	Headline: func(_ schema.Args, t source.Trace, _ *result.Table) string { return t.Headline() },
}, func(t *trace, _ schema.Args) (relation.Relation, error) {
	payload, err := t.Packet.View()
	return relation.Relation{Data: json.RawMessage(payload)}, err
})
