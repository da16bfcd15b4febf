package analysis

import (
	"context"
	"errors"
	"fmt"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file has what a reader of an answer asks for next. The session's methods run queries.

// asideHost is the host of a query that is no part of an evaluation, and so watches no file.
func (s *Session) asideHost(cancel func()) *host {
	return &host{options: s.workspace.options, cancel: cancel, read: s.read, watch: func(string) {}}
}

// AllRows returns an answer as an export has it: with all its rows, unless its query sets a limit.
// The error says why it has none.
func (s *Session) AllRows(ctx context.Context, snapshot *Snapshot, answer result.Answer) (result.Answer, error) {
	if answer.Table == nil && answer.Data == nil && answer.Error != nil {
		return answer, fmt.Errorf("%s has no rows: %s", answer.Name, answer.Error.Message)
	}
	doc, ok := snapshot.rev.doc.(document.Explorer)
	if !ok {
		return answer, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return doc.AllRows(ctx, s.asideHost(cancel), answer.Name)
}

func (s *Session) timeline(ctx context.Context, cancel func(), snapshot *Snapshot, ref result.TimelineRef) (document.Timeline, error) {
	doc, ok := snapshot.rev.doc.(document.Explorer)
	if !ok {
		return document.Timeline{}, errors.New("only a query spec has timelines")
	}
	return doc.Timeline(ctx, s.asideHost(cancel), ref)
}

// Timeline returns the timeline that ref names, and for a row's timeline what to show at first. The error says why there is none.
func (s *Session) Timeline(ctx context.Context, snapshot *Snapshot, ref result.TimelineRef) (result.Answer, *result.Moment, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeline, err := s.timeline(ctx, cancel, snapshot, ref)
	return timeline.Answer, timeline.Moment, err
}

// OpenEvent returns the details of an event of a timeline, and its source code if that can be found.
func (s *Session) OpenEvent(ctx context.Context, snapshot *Snapshot, ref result.TimelineRef, id string) (result.Answer, *result.Location, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeline, err := s.timeline(ctx, cancel, snapshot, ref)
	if err != nil {
		return result.Answer{}, nil, err
	}
	for row := range timeline.Answer.Table.Rows {
		if timeline.Answer.Table.Cell(row, "row_id") != id {
			continue
		}
		details, err := timeline.Inspect(ctx, row)
		if at, found := s.LocateRow(ctx, snapshot, timeline.Answer, row); found {
			return details, &at, err
		}
		return details, nil, err
	}
	return result.Answer{}, nil, fmt.Errorf("the timeline has no event %q", id)
}

// AddTimeline returns the change that adds a query whose timeline shows one row of an answer.
func (s *Snapshot) AddTimeline(answer string, row int) (diagnostics.Fix, bool) {
	if doc, ok := s.rev.doc.(document.Explorer); ok {
		return doc.AddTimeline(answer, row)
	}
	return diagnostics.Fix{}, false
}

// Drilled returns the name of the query that looks closer at a row, if the document has it already.
func (s *Snapshot) Drilled(answer string, row int) (diagnostics.Span, bool) {
	if doc, ok := s.rev.doc.(document.Explorer); ok {
		return doc.Drilled(answer, row)
	}
	return diagnostics.Span{}, false
}

// Leads reports whether a row leads anywhere: to source code, to a closer query or to a timeline.
func (s *Snapshot) Leads(answer result.Answer, row int) bool {
	_, hasSource := answer.Links[row]
	_, hasMoment := answer.Table.Moments[row]
	doc, explores := s.rev.doc.(document.Explorer)
	return hasSource || hasMoment || explores && doc.CanDrill(answer.Name, row)
}
