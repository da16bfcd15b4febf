package spec

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// The keys of parts. A trace's and a query's end in its name.
const (
	tracePart  = "trace/"
	queryPart  = "query/"
	sharedPart = "shared" // What several queries found in text that they share.
)

// An evaluation is one run of a spec's queries.
type evaluation struct {
	*spec
	host   document.Host
	emit   func(result.Part)
	opened map[*traceDecl]*opening

	mu     sync.Mutex // Guards shared, and orders the emissions of its part.
	shared []finding
}

// An opening is a trace on its way to being open. Its other fields are set when done is closed.
type opening struct {
	done  chan struct{}
	trace query.Trace
	fault *result.Note // Why trace is nil, unless the evaluation failed.
}

// Evaluate opens all the traces at once, and runs each query as soon as its own are open.
func (s *spec) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	e := &evaluation{spec: s, host: host, opened: map[*traceDecl]*opening{}}
	e.emit = func(part result.Part) {
		s.markUnsafeFixes(part.Diagnostics)
		emit(part)
	}
	for _, t := range s.traces {
		e.opened[t] = &opening{done: make(chan struct{})}
	}
	defer func() {
		for _, o := range e.opened {
			if o.trace != nil {
				o.trace.Release()
			}
		}
	}()

	// A query that waits for a trace holds no worker.
	waiting := pool.New().WithErrors()
	workers := pool.New().WithMaxGoroutines(max(host.Workers(), 1)).WithErrors()
	for _, t := range s.traces {
		waiting.Go(func() error { return e.open(ctx, t) })
	}
	for _, q := range s.queries {
		waiting.Go(func() error {
			for _, t := range []*traceDecl{q.trace, q.baseline} {
				if t != nil {
					<-e.opened[t].done
				}
			}
			workers.Go(func() error { return e.run(ctx, q) })
			return nil
		})
	}
	err := waitInTurn(waiting, workers)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// waitInTurn waits for second even if first passes on a panic, so that no query outlives its traces.
func waitInTurn(first, second *pool.ErrorPool) (err error) {
	defer func() { err = errors.Join(err, second.Wait()) }()
	return first.Wait()
}

func (e *evaluation) open(ctx context.Context, t *traceDecl) error {
	o := e.opened[t]
	defer close(o.done)
	if t.fault != nil {
		o.fault = noteOf(t.fault)
		return nil
	}
	trace, err := e.openTrace(ctx, e.host, t)
	part := result.Part{Key: tracePart + t.name}
	var fault source.Problem
	switch {
	case errors.As(err, &fault):
		o.fault = &fault.Note
		part.Diagnostics = append(part.Diagnostics, e.traceDiagnostic(t, fault))
	case err != nil:
		return err
	default:
		o.trace = trace
		for _, warning := range trace.Warnings() {
			part.Diagnostics = append(part.Diagnostics, e.traceDiagnostic(t, warning))
		}
		part.Hints = append(part.Hints, e.hint(t.Key.Span.End, trace.Headline(), describeTrace(trace)))
	}
	e.known.setTrace(t.name, o.trace)
	e.emit(part)
	return nil
}

// openTrace announces progress only once the engine reports some: most traces are open already.
func (s *spec) openTrace(ctx context.Context, host document.Host, t *traceDecl) (query.Trace, error) {
	var (
		mu     sync.Mutex
		report func(done, total int64)
		end    func()
		over   bool // The engine may read on after Open has returned.
	)
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		if over = true; end != nil {
			end()
		}
	}()
	return s.engine.Open(ctx, s.ref(t), host.Watch, func(done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		if over {
			return
		}
		if report == nil {
			report, end = host.Progress("Reading the trace " + t.name)
		}
		report(done, total)
	})
}

// run emits a query's answer, and emits it again if a closer look finds more mistakes.
func (e *evaluation) run(ctx context.Context, q *queryDecl) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	a, found, err := e.ask(ctx, q)
	if err != nil {
		return err
	}
	a.Answer.Name, a.Answer.Span = q.name, q.Span()
	e.publish(q, &a, found)

	hidden, err := e.findMaskedErrors(ctx, &a)
	if len(hidden) > 0 {
		e.publish(q, &a, append(found, hidden...))
	}
	e.known.setAnswer(q.name, a)
	return err
}

func (e *evaluation) publish(q *queryDecl, a *answer, found []finding) {
	a.tooltip = e.known.tooltip(q.name, a.Answer)
	e.known.setAnswer(q.name, *a)
	var own, shared []finding
	for _, f := range found {
		if e.isShared(f) {
			shared = append(shared, f)
		} else {
			own = append(own, f)
		}
	}
	e.emit(result.Part{Key: queryPart + q.name, Diagnostics: e.merge(own), Hints: e.queryHints(q, *a), Answers: []result.Answer{a.Answer}})
	if len(shared) > 0 {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.shared = append(e.shared, shared...)
		slices.SortStableFunc(e.shared, func(a, b finding) int { return a.query.Key.Span.Start - b.query.Key.Span.Start })
		e.emit(result.Part{Key: sharedPart, Diagnostics: e.merge(e.shared)})
	}
}
