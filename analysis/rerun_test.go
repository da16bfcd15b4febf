package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

// countingSource counts the traces that a real source opens, and the queries that it plans.
type countingSource struct {
	source.Source
	opens, plans atomic.Int64
}

func (c *countingSource) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	c.opens.Add(1)
	return c.Source.Open(ctx, request)
}

func (c *countingSource) Verbs() []source.Verb {
	verbs := slices.Clone(c.Source.Verbs())
	for i, verb := range verbs {
		verbs[i].Bind = func(args schema.Args, trace source.Trace) source.BoundQuery {
			bound := verb.Bind(args, trace)
			plan := bound.Plan
			bound.Plan = func(ctx context.Context) (relation.Relation, error) {
				c.plans.Add(1)
				return plan(ctx)
			}
			return bound
		}
	}
	return verbs
}

func TestOneEditInFiftyQueriesRerunsOne(t *testing.T) {
	counter := &countingSource{Source: sources(Options{})[0]}
	s := newSessionTest(t, Options{}, func(w *Workspace) {
		w.engine.Close()
		w.engine = query.New(w.store, counter)
		w.kinds = kinds(w.engine, w.CacheDir())
	})
	s.write("trace.json", `{"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 1, "dur": 5}]}`)
	text := "traces: {run: trace.json}\nqueries:\n"
	for i := range 50 {
		text += fmt.Sprintf("  q%d: {verb: stats, limit: %d}\n", i, 100+i)
	}
	for _, step := range []struct {
		old, new string
		plans    int64
	}{
		{"", "", 50},
		{"limit: 125", "limit: 7", 1},
		{"queries:", "# A comment.\nqueries:", 0},
		{"q3:", "renamed:", 0},
		{"limit: 7", "limit: 125", 0},
	} {
		text = strings.Replace(text, step.old, step.new, 1)
		s.SetText(s.path("a.veloq.yaml"), text)
		snapshot := s.awaitDone("a.veloq.yaml", func(*Snapshot) bool { return true })
		if len(snapshot.Answers()) != 50 || len(snapshot.Diagnostics()) > 0 {
			t.Fatalf("got %d answers and %+v", len(snapshot.Answers()), snapshot.Diagnostics())
		}
		if plans, opens := counter.plans.Swap(0), counter.opens.Load(); plans != step.plans || opens != 1 {
			t.Errorf("%q ran %d queries, want %d; the trace was opened %d times", step.new, plans, step.plans, opens)
		}
	}
}
