package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
)

var (
	errTimeout  = errors.New("the query's time is up")
	errReleased = errors.New("the query's trace has been released")
)

func (e *engine) Run(ctx context.Context, query Query) (Outcome, error) {
	if query.Trace == nil && !query.Verb.NoTrace {
		return Outcome{}, fmt.Errorf("%s is run without a trace", query.Verb.Name)
	}
	if query.Verb.NoTable || query.Verb.NoTrace {
		query.Baseline = nil
	} else if query.Args.Has(keyBaseline) != (query.Baseline != nil) {
		return Outcome{}, errors.New("the key baseline and the baseline's trace must be given together")
	}
	if query.Verb.NoTrace {
		query.Trace = nil
	}
	// Which keys were given is part of the query, since only those are blamed for an empty answer.
	key := resultKey{fmt.Sprintf("%s %s %#v %t", query.Source.Name(), query.Verb.Name, query.Args, query.AllRows), openedOf(query.Trace), openedOf(query.Baseline)}
	if outcome, ok := e.results.get(key); ok {
		return outcome.clone(), ctx.Err()
	}
	outcome, err := e.running.do(ctx, fmt.Sprintf("%p %p %s", key.trace, key.baseline, key.query), nil,
		func(ctx context.Context, _ progressFunc) (Outcome, error) {
			if outcome, ok := e.results.get(key); ok { // It has just been answered.
				return outcome, nil
			}
			// The run may outlive its caller's hold.
			for _, opened := range []*openedTrace{key.trace, key.baseline} {
				if opened != nil {
					if !e.pool.hold(opened) {
						return Outcome{}, errReleased
					}
					defer e.pool.release(opened)
				}
			}
			outcome, cacheable, err := e.answer(ctx, query, key.trace, key.baseline, nil)
			if cacheable && !query.Verb.Volatile && !query.AllRows {
				e.results.put(key, outcome)
			}
			return outcome, err
		})
	return outcome.clone(), err
}

// answer runs a query within the time limit, on a relation that Peek gave if there is one.
// It reports whether asking again would give the same outcome. The error is for cancellation.
func (e *engine) answer(ctx context.Context, query Query, trace, baseline *openedTrace, peeked *relation.Relation) (_ Outcome, cacheable bool, _ error) {
	limited, cancel := context.WithTimeoutCause(ctx, e.limits.queryTime, errTimeout)
	defer cancel()
	r := &run{engine: e, Query: query, trace: trace}
	err := e.withIntactCache(limited, trace, baseline, func(trace, baseline *openedTrace) error {
		r = &run{engine: e, Query: query, trace: trace, baseline: baseline, peeked: peeked}
		return errors.Join(r.execute(limited), limited.Err())
	})
	if ctx.Err() != nil {
		return Outcome{}, false, ctx.Err()
	}
	for _, warning := range slices.Concat(laterWarnings(trace, r.trace), laterWarnings(baseline, r.baseline)) {
		r.report(warning)
	}
	_, usersFault := errors.AsType[source.Problem](err)
	switch {
	case errors.Is(context.Cause(limited), errTimeout) && err != nil:
		r.fail(source.NewProblem(timeout.Of(query.Source), "", "the query was stopped after %v", e.limits.queryTime).
			WithHint("narrow it with a filter"))
		usersFault = false
	case err != nil:
		problem := queryFailure(query.Source, query.Verb, err)
		for _, opened := range []*openedTrace{trace, baseline} {
			if opened != nil {
				problem = withLabels(problem, opened.files)
			}
		}
		r.fail(problem)
	}
	return r.conclude(), err == nil || usersFault, nil
}

// clone returns an outcome whose lists the caller may add to.
func (o Outcome) clone() Outcome {
	o.Problems, o.Answer.Budgets, o.Columns = slices.Clone(o.Problems), slices.Clone(o.Answer.Budgets), slices.Clone(o.Columns)
	o.Answer.Warnings = slices.Clone(o.Answer.Warnings)
	return o
}
