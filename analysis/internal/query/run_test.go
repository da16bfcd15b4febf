package query

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/bug"
)

func TestOutcomesAreRemembered(t *testing.T) {
	b := newBench(t)
	var plans atomic.Int64
	verb, trace := altered(opsVerb(selected), func(*relation.Relation) { plans.Add(1) }), b.trace(1, after...)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { b.run(b.query(verb, "limit: 2; name: *", trace, nil)) })
	}
	group.Wait()
	b.run(b.query(verb, "name: *; limit: 2", trace, nil))
	want(t, "equal queries", plans.Load(), 1)
	want(t, "another trace", cells(b.run(b.query(verb, "name: *; limit: 2", b.trace(1, before...), nil)), "axes.name"), "gelu | add")

	b.results.entries.Resize(3)
	for limit := range 10 {
		b.run(b.query(verb, fmt.Sprint("limit: ", limit+1), trace, nil))
	}
	want(t, "outcomes kept", b.results.entries.Len(), 3)
	b.results.maxCells = 1
	b.run(b.query(verb, "", trace, nil))
	want(t, "large outcomes kept", b.results.entries.Len(), 1)

	plans.Store(0)
	verb.Volatile = true
	b.run(b.query(verb, "limit: 99", trace, nil))
	b.run(b.query(verb, "limit: 99", trace, nil))
	want(t, "a volatile verb", plans.Load(), 2)
}

func TestPlainRowsNeedNoDatabase(t *testing.T) {
	b := newBench(t)
	must(t, b.store.Close())
	trace := b.trace(1, after...)
	want(t, "rows", cells(b.run(b.query(opsVerb(inGo), "limit: 2", trace, nil)), "axes.name"), "mm | add")
	want(t, "sorted", codesOf(b.run(b.query(opsVerb(inGo), "sort: self", trace, nil)).Problems), "fake.query.sql-open")
}

func TestAFailureCostsOneQuery(t *testing.T) {
	b := newBench(t)
	trace := b.trace(1, after...)
	selecting := func(text string) func(*relation.Relation) {
		return func(r *relation.Relation) { r.Select = relation.Q("SELECT * FROM (?) WHERE "+text, r.Select) }
	}
	for code, alter := range map[string]func(*relation.Relation){
		"fake.query.internal":    func(*relation.Relation) { panic("on purpose") },
		"fake.query.sql-prepare": func(r *relation.Relation) { r.Select = relation.Q("SELECT nothing") },
		"fake.query.sql-query":   selecting(`error('on purpose' || rank)`),
	} {
		outcome := b.run(b.query(altered(opsVerb(selected), alter), "", trace, nil))
		want(t, "code", codesOf(outcome.Problems), code)
		want(t, "the next query", cells(b.run(b.query(opsVerb(selected), "name: mm", trace, nil)), "count"), "1")
	}
	want(t, "bugs recorded", len(bug.Take()), 1)

	b.limits.queryTime = 50 * time.Millisecond
	endless := altered(opsVerb(selected), selecting("(SELECT sum(a.range * b.range) FROM range(1000000) a, range(1000000) b) > 0"))
	want(t, "code", codesOf(b.run(b.query(endless, "", trace, nil)).Problems), "fake.query.timeout")
}

func TestAQueryThatNobodyWaitsForIsCancelled(t *testing.T) {
	b := newBench(t)
	ctx, edit := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	verb := wrapPlan(opsVerb(inGo), func(ctx context.Context, _ planFunc) (relation.Relation, error) {
		edit()
		<-ctx.Done()
		close(stopped)
		return relation.Relation{}, ctx.Err()
	})
	trace := b.trace(1, after...)
	_, err := b.Run(ctx, b.query(verb, "", trace, nil))
	want(t, "error", err, context.Canceled)
	<-stopped
	want(t, "asked again", cells(b.run(b.query(opsVerb(inGo), "", trace, nil)), "axes.name"), "mm | add | tanh")
}

func TestKeysAreBoundOnceForEachTrace(t *testing.T) {
	b := newBench(t)
	verb, binds := opsVerb(inGo), 0
	bind := verb.Bind
	verb.Bind = func(args schema.Args, trace source.Trace) source.BoundQuery {
		binds++
		return bind(args, trace)
	}
	outcome := b.run(b.query(verb, "", b.trace(1, after...), nil))
	starter, _ := outcome.Drill(0)
	want(t, "the drill-down", starter.Name, "mm")
	want(t, "binds for a check, a plan, a headline and a drill-down", binds, 1)
}

func TestAsk(t *testing.T) {
	b := newBench(t)
	b.write("after.json", fileOf(1, after...))
	b.write("before.json", fileOf(1, before...))
	ask := func(verb source.Verb, path string, args schema.Args) Outcome {
		outcome, err := b.Ask(t.Context(), Query{Source: b.fake, Verb: verb, Args: args}, TraceRef{Dir: b.dir, Patterns: []string{path}}, nil)
		must(t, err)
		want(t, "what was asked", outcome.Answer.Verb+" "+outcome.Answer.TracePath, "ops "+path)
		return outcome
	}
	verb := opsVerb(inGo)
	verb.Peek = func(_ context.Context, args schema.Args, request source.Request) (*relation.Relation, error) {
		if !args.Has("rank") {
			return nil, nil
		}
		rel := (&recording{Ops: []op{{Name: request.Files[0].Label}}}).relation(args, inGo)
		return &rel, nil
	}
	want(t, "a peek", cells(ask(verb, "after.json", schema.Args{"rank": int64(0)}), "axes.name"), "after.json")
	want(t, "reads for a peek", b.fake.opens.Load(), 0)
	want(t, "a baseline", cells(ask(verb, "after.json", schema.Args{"baseline": "before.json", "name": "mm"}), "delta.self_ns"), "8000000")
	want(t, "no trace", ask(verb, "none.json", nil).Answer.Error.Code, "fake.input.missing")
	want(t, "no baseline", ask(verb, "after.json", schema.Args{"baseline": "none.json"}).Answer.Error.Code, "fake.input.missing")
}

func TestEachCodeIsListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, code := range newBench(t).Codes() {
		if seen[code.Name] || !strings.HasSuffix(code.Summary, ".") || code.Page == "" {
			t.Errorf("%+v is a repeat, or lacks its text", code)
		}
		seen[code.Name] = true
	}
	want(t, "listed", seen["other.input.missing"] && seen["fake.query.ops-count-overflow"] && seen["spec.no-match"], true)
}
