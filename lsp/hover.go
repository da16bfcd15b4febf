package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"veloq-lsp/analysis/result"
)

// Hover waits for the evaluation while it has nothing to show, since no client asks for a hover again.
func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	v := s.settledView(ctx, params.TextDocument.URI)
	if v == nil {
		return nil, nil
	}
	hoverOf := func(v *view) *result.Hover { return s.session.Hover(ctx, v.Snapshot, v.offset(params.Position)) }
	var err error
	hover := hoverOf(v)
	if hover == nil && !v.Done() {
		if v, err = s.follow(ctx, v, func(next *view) bool { return hoverOf(next) != nil }); err != nil {
			return nil, err
		}
		hover = hoverOf(v)
	} else if !v.Done() && !s.can.refreshHints {
		// A trace's name has a general hover until the trace is read, and a client that asks once would never see the better one.
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		v, _ = s.follow(waiting, v, (*view).Done)
		hover, err = hoverOf(v), ctx.Err()
	}
	if hover == nil || err != nil {
		return nil, err
	}
	markdown := hover.Markdown
	if !s.can.hoverTables {
		markdown = forTerminal(markdown)
	}
	return &protocol.Hover{Contents: toMarkup(markdown, s.can.hoverMarkdown), Range: new(v.toRange(hover.Span))}, nil
}
