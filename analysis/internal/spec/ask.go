package spec

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// ask returns a query's outcome, and all that is wrong with it.
func (e *evaluation) ask(ctx context.Context, q *queryDecl) (answer, []finding, error) {
	if len(q.readings) == 0 {
		return failed(nil, noteOf(q.fault)), nil, nil
	}
	var traceFault *result.Note
	for _, t := range []*traceDecl{q.trace, q.baseline} {
		if o := e.opened[t]; o != nil {
			if o.trace == nil && o.fault == nil {
				return answer{}, nil, errors.New("the trace " + t.name + " was not opened")
			}
			traceFault = cmp.Or(traceFault, o.fault)
		}
	}

	r := q.readingFor(e.traceOf(q.trace))
	if r == nil {
		d := e.foreignVerb(q, e.traceOf(q.trace).Source())
		return failed(nil, noteOf(&d)), findings(q, d), nil
	}
	fault := q.fault
	if i := slices.IndexFunc(r.found, finding.isOfForm); fault == nil && i >= 0 {
		fault = &r.found[i].Diagnostic
	}
	switch {
	case fault != nil && (!q.runnable || traceFault != nil):
		return failed(r, noteOf(fault)), r.found, nil
	case traceFault != nil:
		return failed(r, traceFault), r.found, nil
	}

	outcome, err := e.runWith(ctx, r, r.args)
	if err != nil {
		return answer{}, nil, err
	}
	if r.partial && hasResult(outcome.Answer) {
		outcome.Problems = nil // They are about rows that were not asked for.
	}
	found := append(e.problems(r, outcome.Problems), r.found...)
	if fault != nil {
		a := failed(r, noteOf(fault))
		a.Columns, a.Problems = outcome.Columns, outcome.Problems
		return a, found, nil
	}
	outcome.Answer.Warnings = append(e.traceWarnings(q), outcome.Answer.Warnings...)
	return answer{Outcome: outcome, reading: r}, found, nil
}

// traceWarnings returns the repairs of a query's traces. They are diagnostics of the traces' own lines,
// but an answer that is read alone must also say that its totals may be too low.
func (e *evaluation) traceWarnings(q *queryDecl) (notes []result.Note) {
	for _, t := range slices.Compact([]*traceDecl{q.trace, q.baseline}) {
		if trace := e.traceOf(t); trace != nil {
			for _, warning := range trace.Warnings() {
				notes = append(notes, warning.Note)
			}
		}
	}
	return notes
}

// traceOf returns a trace that has been opened, or nil.
func (e *evaluation) traceOf(t *traceDecl) query.Trace {
	if t == nil {
		return nil
	}
	return e.opened[t].trace
}

func (e *evaluation) runWith(ctx context.Context, r *reading, args schema.Args) (query.Outcome, error) {
	q := query.Query{Source: r.verb.source, Verb: r.verb.Verb, Args: args, Trace: e.traceOf(r.query.trace)}
	if args.Has(keyBaseline) {
		q.Baseline = e.traceOf(r.query.baseline)
	}
	return e.engine.Run(ctx, q)
}

// findMaskedErrors finds the mistakes that others hide. A verb's columns are known only once its own keys are right,
// so a query that failed before that is asked again as its first fixes would leave it. Only the answer's columns are kept.
func (e *evaluation) findMaskedErrors(ctx context.Context, a *answer) ([]finding, error) {
	const rounds = 3 // A fix may itself uncover a mistake: a mended axis that lacks its parents.
	r, problems := a.reading, a.Problems
	if len(problems) == 0 || hasResult(a.Answer) {
		return nil, nil
	}
	var hidden []source.Problem
	args, changed := maps.Clone(r.args), map[string]bool{}
	for round := 0; round < rounds && a.Columns == nil; round++ {
		if !slices.ContainsFunc(afterVerb, args.Has) {
			break
		}
		for _, p := range problems {
			if p.Severity != diagnostics.Error {
				continue
			} else if len(p.Fixes) == 0 {
				return e.problems(r, hidden), nil
			}
			values, keys := applyChanges(args, p.Fixes[0].Edits)
			for _, key := range keys {
				args[key], changed[key] = values[key], true
			}
		}
		outcome, err := e.runWith(ctx, r, maps.Clone(args))
		if err != nil {
			return nil, err
		}
		if a.Columns, problems = outcome.Columns, outcome.Problems; hasResult(outcome.Answer) {
			break
		}
		for _, p := range problems {
			if slices.Contains(afterVerb, p.Key) && !changed[p.Key] {
				hidden = append(hidden, p)
			}
		}
	}
	return e.problems(r, hidden), nil
}

// afterVerb are the keys that the engine can judge only after the verb has accepted its own.
var afterVerb = []string{"per", keyBaseline, "where", keyExpect, "sort"}

// readingFor returns the query as its trace's source takes it, or nil if that has no such verb.
// Without a trace it returns the reading that fits best.
func (q *queryDecl) readingFor(trace query.Trace) *reading {
	for _, r := range q.readings {
		if trace == nil || r.verb.source.Name() == trace.Source().Name() {
			return r
		}
	}
	return nil
}

// foreignVerb reports a verb that only other sources have.
func (s *spec) foreignVerb(q *queryDecl, from source.Source) diagnostics.Diagnostic {
	value := q.readings[0].keys[keyVerb].Value
	return unknownVerb.At(value.Span, "%s is a %s trace, which has no verb %s", q.trace.name, from.Name(), value.Text).
		WithHint("its verbs are %s", s.verbs.of(from).names())
}

func failed(r *reading, why *result.Note) answer {
	a := answer{reading: r, Outcome: query.Outcome{Answer: result.Answer{Error: why}}}
	if r != nil {
		a.Answer.Source, a.Answer.Verb = r.verb.source.Name(), r.verb.Name
		if t := r.query.trace; t != nil && len(t.paths) > 0 {
			a.Answer.TracePath = t.paths[0].Text
		}
	}
	return a
}

func hasResult(a result.Answer) bool { return a.Table != nil || a.Data != nil }
