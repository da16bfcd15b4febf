package lsp

import (
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"
)

func (s *server) Completion(ctx context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	// Incomplete, because what is on offer depends on what has been typed: a list may be cut, or a unit may follow.
	list := &protocol.CompletionList{}
	for i, completion := range s.session.Complete(v.Snapshot, v.offset(params.Position)) {
		item := protocol.CompletionItem{
			Label:          completion.Label,
			Kind:           protocol.CompletionItemKindValue,
			SortText:       protocol.NewOptional(fmt.Sprintf("%05d", i)),
			TextEdit:       v.toEdit(completion.Edit),
			InsertTextMode: protocol.InsertTextModeAsIs,
		}
		if completion.Key {
			item.Kind = protocol.CompletionItemKindProperty
		}
		if completion.Detail != "" {
			item.Detail.Set(completion.Detail)
		}
		if completion.Doc != "" {
			item.Documentation = toMarkup(completion.Doc, s.can.completionMarkdown)
		}
		// Clients match what the edit replaces against this. A label may be shortened, and has no quote.
		filter := strings.Trim(completion.Edit.Text, "\"' ")
		if typed := v.Text()[completion.Edit.Span.Start:completion.Edit.Span.End]; strings.IndexAny(typed, `"'`) == 0 {
			filter = typed[:1] + filter + typed[:1]
		}
		item.FilterText.Set(filter)
		list.Items, list.IsIncomplete = append(list.Items, item), true
	}
	return list, nil
}
