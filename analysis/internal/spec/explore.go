package spec

import (
	"context"
	"errors"
	"fmt"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// This file runs the queries that the text does not hold: exports, and the timelines of rows.

// answered returns a query that has a result, how it was read, and that result. The error says why it has none.
func (s *spec) answered(name string) (*reading, answer, error) {
	q := s.query(name)
	if q == nil {
		return nil, answer{}, fmt.Errorf("the spec has no query %q", name)
	}
	a, _ := s.known.answer(name)
	r := q.readingFor(s.known.trace(q.trace))
	switch {
	case r != nil && hasResult(a.Answer):
		return r, a, nil
	case a.Answer.Error != nil:
		return nil, a, fmt.Errorf("the query %s has no rows: %s", name, a.Answer.Error.Message)
	}
	return nil, a, fmt.Errorf("the query %s has no answer yet", name)
}

// runAside answers a query on the traces of a query of the text. A query without a result is an error.
func (s *spec) runAside(ctx context.Context, host document.Host, q *queryDecl, aside query.Query) (query.Outcome, error) {
	var warnings []result.Note
	open := func(t *traceDecl) (query.Trace, error) {
		trace, err := s.openTrace(ctx, host, t)
		if err == nil {
			for _, warning := range trace.Warnings() {
				warnings = append(warnings, warning.Note)
			}
		}
		return trace, err
	}
	var err error
	if q.trace != nil {
		if aside.Trace, err = open(q.trace); err != nil {
			return query.Outcome{}, err
		}
		defer aside.Trace.Release()
	}
	if aside.Args.Has(keyBaseline) && q.baseline != nil {
		if aside.Baseline, err = open(q.baseline); err != nil {
			return query.Outcome{}, err
		}
		defer aside.Baseline.Release()
	}
	outcome, err := s.engine.Run(ctx, aside)
	if err == nil && !hasResult(outcome.Answer) && outcome.Answer.Error != nil {
		err = errors.New(outcome.Answer.Error.Message)
	}
	outcome.Answer.Name, outcome.Answer.Span = q.name, q.Span()
	outcome.Answer.Warnings = append(warnings, outcome.Answer.Warnings...)
	return outcome, err
}

// AllRows implements document.Explorer.
func (s *spec) AllRows(ctx context.Context, host document.Host, name string) (result.Answer, error) {
	r, _, err := s.answered(name)
	if err != nil {
		return result.Answer{}, err
	}
	outcome, err := s.runAside(ctx, host, r.query, query.Query{Source: r.verb.source, Verb: r.verb.Verb, Args: r.args, AllRows: true})
	return outcome.Answer, err
}

// rowTimeline returns the query that shows a row of an answer on a timeline.
func rowTimeline(r *reading, a result.Answer, row int) (source.Starter, result.Moment, bool) {
	if a.Table == nil || a.TraceSpan == nil || r.verb.Timeline == nil {
		return source.Starter{}, result.Moment{}, false
	}
	moment, ok := a.Table.Moments[row]
	return r.verb.Timeline.Query(moment, a.TraceSpan.Origin), moment, ok
}

// Timeline implements document.Explorer.
func (s *spec) Timeline(ctx context.Context, host document.Host, ref result.TimelineRef) (document.Timeline, error) {
	r, a, err := s.answered(ref.Query)
	if err != nil {
		return document.Timeline{}, err
	}
	run := func(ctx context.Context, starter source.Starter) (query.Outcome, error) {
		v := s.verbOf(r.verb.source, starter.Verb)
		return s.runAside(ctx, host, r.query, query.Query{Source: v.source, Verb: v.Verb, Args: starter.Args})
	}
	var timeline document.Timeline
	asked := source.Starter{Verb: r.verb.Name, Args: r.args}
	if ref.Row != nil {
		starter, moment, ok := rowTimeline(r, a.Answer, *ref.Row)
		if !ok {
			return timeline, fmt.Errorf("row %d of %s has no place on a timeline", *ref.Row, ref.Query)
		}
		asked, timeline.Moment = starter, &moment
	} else if !a.Answer.IsTimeline() {
		return timeline, fmt.Errorf("%s is no timeline", ref.Query)
	}
	if ref.Window != nil {
		asked.Args, timeline.Moment = r.verb.Timeline.Zoom(asked.Args, ref.Window[0], ref.Window[1]), nil
	}
	outcome, err := run(ctx, asked)
	timeline.Answer = outcome.Answer
	timeline.Inspect = func(ctx context.Context, row int) (result.Answer, error) {
		closer, ok := outcome.Drill(row)
		if !ok {
			return result.Answer{}, errors.New("merged events have no details")
		}
		details, err := run(ctx, closer)
		return details.Answer, err
	}
	return timeline, err
}
