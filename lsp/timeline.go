package lsp

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file has the requests of a client that draws timelines.

type timelineParams struct {
	URI    uri.URI   `json:"uri"`
	Query  string    `json:"query"`
	Row    *int      `json:"row"`
	Window *[2]int64 `json:"window"`
	Event  string    `json:"event"` // For veloq/openEvent.
}

func (p timelineParams) ref() result.TimelineRef {
	return result.TimelineRef{Query: p.Query, Row: p.Row, Window: p.Window}
}

type timelineResult struct {
	Version  int32          `json:"version"`
	Headline string         `json:"headline"`
	Scope    []string       `json:"scope"`
	Timeline jsontext.Value `json:"timeline,omitzero"`
}

// timeline returns the picture of a tracks query, or that around a row of another query, or a part of either.
func (s *server) timeline(ctx context.Context, params timelineParams) (*timelineResult, error) {
	v, _, err := s.awaitAnswer(ctx, params.URI, params.Query)
	if err != nil {
		return nil, err
	}
	answer, moment, err := s.session.Timeline(ctx, v.Snapshot, params.ref())
	if err != nil {
		return nil, refused(err)
	}
	picture, err := answer.Timeline(moment)
	return &timelineResult{Version: v.version, Headline: answer.Headline, Scope: answer.Scope, Timeline: jsontext.Value(picture)}, err
}

type openEventResult struct {
	Location *protocol.Location `json:"location,omitzero"`
	Content  string             `json:"content"`
}

// openEvent says where a click on an event of a timeline can lead: to its source code, and to its details as HTML.
func (s *server) openEvent(ctx context.Context, params timelineParams) (*openEventResult, error) {
	v, _, err := s.awaitAnswer(ctx, params.URI, params.Query)
	if err != nil {
		return nil, err
	}
	details, at, err := s.session.OpenEvent(ctx, v.Snapshot, params.ref(), params.Event)
	if err != nil {
		return nil, refused(err)
	}
	var content strings.Builder
	err = result.WriteHTML(&content, diagnostics.File{Path: v.path}, []result.Answer{details})
	opened := &openEventResult{Content: content.String()}
	if at != nil {
		opened.Location = new(s.newLocator(v).toLocation(*at))
	}
	return opened, err
}

// refused returns the error of a request that asked for what the document cannot give.
func refused(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return invalidParams("%v", err)
}
