package lsp

import (
	"context"

	"go.lsp.dev/protocol"
)

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	hover := s.session.Hover(ctx, v.Snapshot, v.offset(params.Position))
	if hover == nil {
		return nil, nil
	}
	markdown := hover.Markdown
	if !s.can.hoverTables {
		markdown = forTerminal(markdown)
	}
	return &protocol.Hover{Contents: toMarkup(markdown, s.can.hoverMarkdown), Range: new(v.toRange(hover.Span))}, nil
}
