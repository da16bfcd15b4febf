package query

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/bug"
)

func (e *engine) Ask(ctx context.Context, query Query, ref TraceRef, progress func(done, total int64)) (Outcome, error) {
	ref.Source = query.Source.Name()
	query.Trace, query.Baseline = nil, nil
	outcome, err := e.ask(ctx, query, ref, progress)
	if problem, ok := errors.AsType[source.Problem](err); ok {
		r := &run{engine: e, Query: query}
		for _, early := range e.Check(query.Source, query.Verb, query.Args) {
			if stageOf(query.Verb, early) == beforeOpening {
				r.report(early)
			}
		}
		r.fail(problem)
		outcome, err = r.conclude(), nil
	}
	if !query.Verb.NoTrace {
		outcome.Answer.TracePath = ref.path()
	}
	return outcome, err
}

func (e *engine) ask(ctx context.Context, query Query, ref TraceRef, progress progressFunc) (Outcome, error) {
	if query.Verb.NoTrace {
		return e.Run(ctx, query)
	}
	if rel, err := e.peek(ctx, query, ref); err != nil {
		return Outcome{}, err
	} else if rel != nil {
		outcome, _, err := e.answer(ctx, query, nil, nil, rel)
		return outcome, err
	}

	ref.forSummary = query.Verb.IsSummary != nil && query.Verb.IsSummary(query.Args)
	var err error
	if query.Trace, err = e.Open(ctx, ref, nil, progress); err != nil {
		return Outcome{}, err
	}
	defer query.Trace.Release()
	warnings := query.Trace.Warnings()
	if query.Args.Has(keyBaseline) {
		ref.Patterns, ref.Runs = []string{query.Args.Text(keyBaseline)}, query.BaselineRuns
		if query.Baseline, err = e.Open(ctx, ref, nil, progress); err != nil {
			return Outcome{}, err
		}
		defer query.Baseline.Release()
		for _, warning := range query.Baseline.Warnings() {
			warnings = append(warnings, ofBaseline(warning))
		}
	}
	outcome, err := e.Run(ctx, query)
	outcome.Problems = append(warnings, outcome.Problems...)
	outcome.takeNotes()
	return outcome, err
}

// peek returns the relation of a verb that can answer without reading the trace, or nil.
func (e *engine) peek(ctx context.Context, query Query, ref TraceRef) (rel *relation.Relation, err error) {
	verb := query.Verb
	if verb.Peek == nil || query.Args.Has(keyBaseline) || slices.ContainsFunc(e.Check(query.Source, verb, query.Args), isError) {
		return nil, nil
	}
	_, files, err := e.locate(ctx, ref, nil)
	if err != nil {
		return nil, err
	}
	err = bug.Catch("running a query", func() (err error) {
		rel, err = verb.Peek(ctx, e.withDefaults(verb, query.Args), e.request(ref, locate.Plain(files), func(_, _ int64) {}))
		return err
	})
	if err != nil && ctx.Err() == nil {
		return nil, withLabels(queryFailure(query.Source, verb, err), locate.Plain(files))
	}
	return rel, err
}
