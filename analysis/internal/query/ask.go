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

func (e *engine) Ask(ctx context.Context, question Question) (Outcome, error) {
	question.Trace.Source = question.Source.Name()
	query := Query{Source: question.Source, Verb: question.Verb, Args: question.Args}
	outcome, err := e.ask(ctx, question, query)
	if problem, ok := errors.AsType[source.Problem](err); ok {
		r := &run{engine: e, Query: query}
		for _, early := range e.Check(question.Source, question.Verb, question.Args) {
			if slices.Contains(question.Verb.BeforeOpening, early.Code) {
				r.report(early)
			}
		}
		r.fail(problem)
		outcome, err = r.conclude(), nil
	}
	if !question.Verb.NoTrace {
		outcome.Answer.TracePath = question.Trace.path()
	}
	return outcome, err
}

func (e *engine) ask(ctx context.Context, question Question, query Query) (Outcome, error) {
	if question.Verb.NoTrace {
		return e.Run(ctx, query)
	}
	if rel, err := e.peek(ctx, question); err != nil {
		return Outcome{}, err
	} else if rel != nil {
		outcome, _, err := e.answer(ctx, query, nil, nil, rel)
		return outcome, err
	}

	var err error
	if query.Trace, err = e.Open(ctx, question.Trace, nil, question.Progress); err != nil {
		return Outcome{}, err
	}
	defer query.Trace.Release()
	warnings := query.Trace.Warnings()
	if question.Args.Has(keyBaseline) {
		ref := question.Trace
		ref.Patterns = []string{question.Args.Text(keyBaseline)}
		if query.Baseline, err = e.Open(ctx, ref, nil, question.Progress); err != nil {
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
func (e *engine) peek(ctx context.Context, question Question) (rel *relation.Relation, err error) {
	verb := question.Verb
	if verb.Peek == nil || question.Args.Has(keyBaseline) || slices.ContainsFunc(e.Check(question.Source, verb, question.Args), isError) {
		return nil, nil
	}
	_, files, err := e.locate(ctx, question.Trace, nil)
	if err != nil {
		return nil, err
	}
	err = bug.Catch("running a query", func() (err error) {
		rel, err = verb.Peek(ctx, e.withDefaults(verb, question.Args), e.request(question.Trace, locate.Plain(files), func(_, _ int64) {}))
		return err
	})
	if err != nil && ctx.Err() == nil {
		return nil, withLabels(queryFailure(question.Source, verb, err), locate.Plain(files))
	}
	return rel, err
}
