package lsp

import (
	"context"

	"go.lsp.dev/protocol"
)

// InlayHint waits for the evaluation to end, unless the client can be told to ask again.
func (s *server) InlayHint(ctx context.Context, params *protocol.InlayHintParams) ([]protocol.InlayHint, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	if !s.can.refreshHints {
		var err error
		if v, err = s.follow(ctx, v, (*view).Done); err != nil {
			return nil, err
		}
	}
	within := v.span(params.Range)
	var hints []protocol.InlayHint
	for _, hint := range v.Hints() {
		// VS Code drops all the hints of an answer for one empty label.
		if !within.Contains(hint.Offset) || hint.Label == "" {
			continue
		}
		converted := protocol.InlayHint{Position: v.position(hint.Offset), Label: protocol.String(hint.Label), PaddingLeft: new(true)}
		if hint.Tooltip != "" {
			converted.Tooltip = toMarkup(hint.Tooltip, s.can.hoverMarkdown)
		}
		hints = append(hints, converted)
	}
	return hints, nil
}

// CodeLens offers a command that the client must implement, so only a client that asks for lenses gets any.
func (s *server) CodeLens(ctx context.Context, params *protocol.CodeLensParams) ([]protocol.CodeLens, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil || !s.settings.codeLens {
		return nil, nil
	}
	var lenses []protocol.CodeLens
	for _, answer := range v.Answers() {
		if answer.Table == nil && answer.Data == nil {
			continue
		}
		command := protocol.Command{Title: "Show results", Command: "veloq.showResults"}
		for _, argument := range []string{string(v.uri), answer.Name} {
			raw, err := protocol.Marshal(argument)
			if err != nil {
				return nil, err
			}
			command.Arguments = append(command.Arguments, raw)
		}
		lenses = append(lenses, protocol.CodeLens{Range: v.toRange(answer.Span), Command: command})
	}
	return lenses, nil
}
