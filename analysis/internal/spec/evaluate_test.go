package spec

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/jsonout"
)

// A gatedEngine opens the trace slower.json only once its gate is closed, and counts the holds on traces.
type gatedEngine struct {
	query.Engine
	gate  chan struct{}
	holds atomic.Int32
}

func (e *gatedEngine) Open(ctx context.Context, ref query.TraceRef, watch func(...string), progress func(_, _ int64)) (query.Trace, error) {
	if ref.Patterns[0] == "slower.json" {
		select {
		case <-e.gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	trace, err := e.Engine.Open(ctx, ref, watch, progress)
	if err != nil {
		return nil, err
	}
	e.holds.Add(1)
	return heldTrace{trace, e}, nil
}

func (e *gatedEngine) Run(ctx context.Context, q query.Query) (query.Outcome, error) {
	q.Trace = q.Trace.(heldTrace).Trace
	return e.Engine.Run(ctx, q)
}

type heldTrace struct {
	query.Trace
	engine *gatedEngine
}

func (t heldTrace) Release() {
	t.engine.holds.Add(-1)
	t.Trace.Release()
}

func TestAQueryWaitsOnlyForItsOwnTrace(t *testing.T) {
	// More queries wait for the slow trace than there are workers.
	const text = `
traces: {slow: slower.json, quick: ranks/rank0.json}
defaults: {verb: summary, trace: slow}
queries: {a: {}, b: {}, c: {}, quick: {trace: quick}}`
	for _, cancelled := range []bool{false, true} {
		engine := &gatedEngine{Engine: newEngine(t), gate: make(chan struct{})}
		ctx, cancel := context.WithCancel(t.Context())
		var answers atomic.Int32
		err := NewKind(engine).Parse(fileOf(text)).Evaluate(ctx, &documenttest.Host{}, func(part result.Part) {
			answers.Add(int32(len(part.Answers)))
			if part.Key == queryPart+"quick" && cancelled {
				cancel()
			} else if part.Key == queryPart+"quick" {
				close(engine.gate)
			}
		})
		cancel()
		if want := map[bool]int32{false: 4, true: 1}[cancelled]; answers.Load() != want || errors.Is(err, context.Canceled) != cancelled {
			t.Errorf("cancelled %t: %d answers, error %v", cancelled, answers.Load(), err)
		}
		if engine.holds.Load() != 0 {
			t.Errorf("cancelled %t: %d traces are still held", cancelled, engine.holds.Load())
		}
	}
}

func TestReportHasEveryQueryInOrder(t *testing.T) {
	out := evaluate(t, NewKind(newEngine(t)), `
traces: {run: ranks/rank0.json, gone: gone.json}
defaults: {trace: run}
queries:
  z: {verb: stats, name: sm90_gemm}
  y: {verb: stats, limit: x}
  x: {verb: stats, trace: gone}
  w: {verb: "stats}
`)
	var envelopes jsonout.Object
	for _, answer := range out.Answers {
		envelopes = append(envelopes, jsonout.Member{Name: answer.Name, Value: answer.Envelope()})
	}
	var text strings.Builder
	if err := jsonout.Write(&text, map[string]any{"queries": envelopes}); err != nil {
		t.Fatal(err)
	}
	var report struct {
		Queries map[string]struct {
			Data struct {
				Rows []struct {
					Total int `json:"total_ns"`
				}
			}
			Error struct{ Code string }
		}
	}
	if err := json.Unmarshal([]byte(text.String()), &report); err != nil {
		t.Fatal(err)
	}
	last := 0
	for _, want := range [][2]string{{"z", ""}, {"y", "spec.invalid-value"}, {"x", "pytorch.input.missing"}, {"w", "spec.syntax"}} {
		at := strings.Index(text.String(), `"`+want[0]+`":`)
		if got := report.Queries[want[0]].Error.Code; got != want[1] || at <= last {
			t.Errorf("%s is at %d with the error %q", want[0], at, got)
		}
		last = at
	}
	if rows := report.Queries["z"].Data.Rows; len(rows) != 1 || rows[0].Total != 200_000 {
		t.Errorf("rows %v", rows)
	}
}

func TestAnEditKeepsWhatItDidNotTouch(t *testing.T) {
	const text = `
traces: {run: ranks/rank0.json}
defaults: {type: kernel}
queries:
  same: {verb: stats}
  edited: {verb: stats, name: "*"}
`
	kind := NewKind(newEngine(t))
	old := evaluate(t, kind, text).Document.(*spec)
	for _, test := range []struct {
		from, to string
		kept     []string
	}{
		{`name: "*"`, "sort: ", []string{"trace/run", "query/same"}},
		{"\ntraces", "# A comment.\n\ntraces", []string{"trace/run", "query/same", "query/edited"}},
		{"kernel", "memcpy", []string{"trace/run"}},
		{"rank0", "rank1", nil},
		{"defaults", "classes: {a: b}\ndefaults", nil},
	} {
		edited := strings.Replace(text, test.from, test.to, 1)
		next := kind.Parse(fileOf(edited)).(*spec)
		next.Inherit(old)
		for _, key := range []string{"trace/run", "query/same", "query/edited"} {
			kept := slices.Contains(test.kept, key)
			if (next.Basis(key) == old.Basis(key)) != kept {
				t.Errorf("after %q, %s should be kept: %t", test.to, key, kept)
			}
			if _, name, _ := strings.Cut(key, "/"); name != "run" && (next.Hover(strings.Index(edited, name)) != nil) != kept {
				t.Errorf("after %q, %s should have its table: %t", test.to, name, kept)
			}
		}
		if at := strings.Index(edited, "sort: "); at >= 0 && !slices.ContainsFunc(next.Complete(at+6), func(c result.Completion) bool { return c.Label == "count" }) {
			t.Error("an edited query has no columns until it is evaluated")
		}
	}
}

func TestAnnotateUsesTheDefaultTraceAndBaseline(t *testing.T) {
	dir := t.TempDir()
	for name, microseconds := range map[string]string{"before": "100", "after": "150"} {
		frame := `{"ph": "X", "cat": "python_function", "name": "model.py(7): forward", "pid": 1, "tid": 1, "ts": 1, "dur": ` + microseconds + `, "args": {"Python id": 1}}`
		if err := os.WriteFile(filepath.Join(dir, name+".json"), []byte(`{"traceEvents": [`+frame+`]}`), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	kind := NewKind(newEngine(t))
	for defaults, want := range map[string][]string{
		"{}":                               {"100 µs", "`before`"},
		"{trace: after}":                   {"150 µs", "`after`"},
		"{trace: after, baseline: before}": {"150 µs", "+50%", "against `before`"},
	} {
		text := "traces: {gone: gone.json, before: before.json, after: after.json}\ndefaults: " + defaults
		notes, err := kind.Parse(document.File{Path: filepath.Join(dir, "a.veloq.yaml"), Text: text}).(*spec).Annotate(t.Context(), &documenttest.Host{},
			document.NoteRequest{BaseName: "model.py", Accept: func([]document.SourceNote) bool { return true }})
		if err != nil || len(notes) != 1 || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(notes[0].Label+notes[0].Markdown, part) }) {
			t.Errorf("with %s: %+v, %v", defaults, notes, err)
		}
	}
}

func TestSymbols(t *testing.T) {
	text := "traces: {run: a.json}\nqueries:\n  hot:\n    verb: stats\n"
	var got []string
	for _, parent := range NewKind(newEngine(t)).Parse(fileOf(text)).(*spec).Symbols() {
		for _, child := range parent.Children {
			got = append(got, parent.Name, child.Name, child.Detail, text[child.Span.Start:child.Span.End])
		}
	}
	if want := []string{"traces", "run", "a.json", "run: a.json", "queries", "hot", "stats", "hot:\n    verb: stats"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
