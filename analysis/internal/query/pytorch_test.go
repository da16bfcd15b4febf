package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/testenv"
)

// These tests use the real PyTorch source, since the fake one keeps nothing in the cache.

// newPyTorchBench returns a bench whose cache is in cacheDir.
func newPyTorchBench(t testing.TB, cacheDir string) *bench {
	db := store.New(store.Options{CacheDir: cacheDir})
	b := &bench{t: t, dir: t.TempDir(), engine: newEngine(db, defaultLimits, []source.Source{gpu.Source{}})}
	t.Cleanup(func() {
		b.Close()
		must(t, db.Close())
	})
	return b
}

func pyTorchVerb(name string) source.Verb {
	verbs := gpu.Source{}.Verbs()
	verb := verbs[slices.IndexFunc(verbs, func(v source.Verb) bool { return v.Name == name })]
	verb.Volatile = true // Each run is to read the cache.
	return verb
}

// kineto returns a trace with one operator for each duration in microseconds.
func kineto(rank int, durations ...int) string {
	events := make([]string, len(durations))
	for i, duration := range durations {
		events[i] = fmt.Sprintf(`{"ph":"X","cat":"cpu_op","name":"op%d","pid":1,"tid":1,"ts":%d,"dur":%d}`, i, 1000*(i+1), duration)
	}
	return fmt.Sprintf(`{"distributedInfo":{"rank":%d},"traceEvents":[%s]}`, rank, strings.Join(events, ","))
}

func (b *bench) ask(verb source.Verb, keys string, trace, baseline Trace) Outcome {
	b.t.Helper()
	query := b.query(verb, keys, trace, baseline)
	query.Source = trace.Source()
	return b.run(query)
}

// wantEvents reads a trace in each of the ways that verbs have, and compares the ranks and durations.
func (b *bench) wantEvents(what string, trace Trace, events string) {
	b.t.Helper()
	for verb, keys := range map[string]string{"search": "all-ranks: true", "sql": "sql: FROM events"} {
		outcome := b.ask(pyTorchVerb(verb), keys+"; sort: duration:asc", trace, nil)
		want(b.t, what+", "+verb, cells(outcome, "rank", "duration_ns")+codesOf(outcome.Problems), events)
	}
}

func (b *bench) cacheFiles() []string {
	paths, _ := filepath.Glob(filepath.Join(b.store.Cache.Dir(), "trace-*", "*"))
	return paths
}

func TestOddFolderNames(t *testing.T) {
	for _, name := range []string{`a b 'c' "d" [1]`, "rank=3"} {
		b := newPyTorchBench(t, filepath.Join(t.TempDir(), name))
		b.write(name+"/a.json", kineto(0, 5))
		b.write(name+"/b.json.gz", gzipped(kineto(1, 7)))
		b.wantEvents(name, b.mustOpen(name+"/*"), "0 5000 | 1 7000")
	}
}

func TestAnEntryDeletedInMidQuery(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	b.write("run/a.json", kineto(0, 5))
	b.write("run/b.json", kineto(1, 7))
	trace := b.mustOpen("run")

	plans := 0
	verb := wrapPlan(pyTorchVerb("search"), func(ctx context.Context, plan planFunc) (relation.Relation, error) {
		rel, err := plan(ctx)
		if plans++; plans == 1 {
			err = errors.Join(err, os.RemoveAll(filepath.Dir(b.cacheFiles()[0])))
		}
		return rel, err
	})
	want(t, "one rank's entry", cells(b.ask(verb, "all-ranks: true; sort: rank", trace, nil), "duration_ns"), "5000 | 7000")
	want(t, "attempts", plans, 2)

	for range 2 {
		must(t, os.RemoveAll(b.store.Cache.Dir()))
		b.wantEvents("the whole cache", trace, "0 5000 | 1 7000")
	}

	must(t, errors.Join(os.RemoveAll(b.store.Cache.Dir()), os.RemoveAll(filepath.Join(b.dir, "run"))))
	want(t, "the trace as well", codesOf(b.ask(pyTorchVerb("search"), "rank: 0", trace, nil).Problems), "pytorch.input.missing")
}

func TestBitsFlippedUnderAnOpenTrace(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	b.write("t.json", kineto(0, 5, 6, 7))
	trace := b.mustOpen("t.json")
	for i, path := range b.cacheFiles() {
		data, err := os.ReadFile(path)
		if must(t, err); filepath.Ext(path) == ".parquet" {
			data[len(data)/(2+i)] ^= 1 << (i % 8)
			must(t, os.WriteFile(path, data, 0o600))
			want(t, path, cells(b.ask(pyTorchVerb("stats"), "", trace, nil), "total_ns"), "7000 | 6000 | 5000")
			want(t, path+" is mended", b.store.Cache.Sound(trace.Files()), true)
		}
	}
}

func TestACacheThatCannotBeWritten(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	b := newPyTorchBench(t, filepath.Join(os.DevNull, "cache"))
	b.write("t.json", kineto(0, 5))
	b.wantEvents("with a temporary folder", b.mustOpen("t.json"), "0 5000")

	t.Setenv("TMPDIR", filepath.Join(os.DevNull, "tmp"))
	without := newPyTorchBench(t, filepath.Join(os.DevNull, "cache"))
	code, _, _ := strings.Cut(without.labels(filepath.Join(b.dir, "t.json")), ":")
	want(t, "without one", code, "pytorch.cache.write")
}

func TestATraceAsItIsWrittenAndRewritten(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	whole := kineto(0, 5, 6)
	for _, length := range []int{0, 10, len(whole) - 20} {
		b.write("t.json", whole[:length])
		if trace, err := b.tryOpen("t.json"); err == nil {
			want(t, "a part of a trace is said to be one", codesOf(trace.Warnings()), "pytorch.trace.repaired")
			trace.Release()
		} else if problem, _ := errors.AsType[source.Problem](err); !strings.HasPrefix(problem.Code, "pytorch.trace.") {
			t.Errorf("%d bytes: %v", length, err)
		}
	}
	b.write("t.json", whole)
	b.wantEvents("whole", b.mustOpen("t.json"), "0 5000 | 0 6000")
	b.write("t.json", kineto(0, 8, 9))
	b.wantEvents("with the same size", b.mustOpen("t.json"), "0 8000 | 0 9000")
}

func TestAGzipThatExpandsWithoutEnd(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	// Members follow each other, so these 4 MB inflate to 4 GiB.
	b.write("t.json.gz", gzipped(`{"traceEvents":[`)+strings.Repeat(gzipped(strings.Repeat(" ", 4<<20)), 1024))
	if got := b.labels("t.json.gz"); !strings.HasPrefix(got, "compression.gzip") && !strings.HasPrefix(got, "pytorch.trace.") {
		t.Errorf("got %s", got)
	}
	want(t, "files left in the cache", len(b.cacheFiles()), 0)
}

func TestSQLSeesOnlyItsOwnTrace(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	private := b.write("private.json", kineto(0, 123))
	b.write("t.json", kineto(0, 5))
	outcome := b.ask(pyTorchVerb("sql"), "sql: FROM read_text('"+private+"')", b.mustOpen("t.json"), nil)
	if outcome.Answer.Table != nil || !strings.Contains(outcome.Answer.Error.Message, "read_text cannot be called") {
		t.Errorf("got %+v", outcome.Answer)
	}
}

func regression(b *bench) (now, was Trace) {
	dir := testenv.Shared(b.t, "traces", "captured", "regression")
	return b.mustOpen(filepath.Join(dir, "after.pt.trace.json.gz")), b.mustOpen(filepath.Join(dir, "before.pt.trace.json.gz"))
}

// The figures are those that come with the capture, computed without this program.
func TestARealRegression(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	now, was := regression(b)
	stats := pyTorchVerb("stats")
	want(t, "gains", cells(b.ask(stats, "type: cpu-op; limit: 3", now, was), "axes.name", "status", "delta.self_ns"),
		"aten::mul added 80790706 | aten::tanh added 26349023 | aten::add both 21071245")
	want(t, "a step", cells(b.ask(stats, "type: step; group-by: type; per: step", now, was), "baseline.total_ns", "total_ns"),
		"41948260.8 72809619.4") // 209741304 and 364048097 over 5 steps.
}

func TestAStepThatIsNotThereIsBlamedBeforePer(t *testing.T) {
	b := newPyTorchBench(t, t.TempDir())
	now, _ := regression(b)
	want(t, "codes", codesOf(b.ask(pyTorchVerb("stats"), "step: 99; per: step", now, nil).Problems), "spec.no-match")
	b.write("t.json", kineto(0, 5))
	want(t, "without steps", codesOf(b.ask(pyTorchVerb("stats"), "name: op0; per: step", b.mustOpen("t.json"), nil).Problems), "spec.no-steps")
}

// BenchmarkEdit measures what the engine adds to a verb when a key is edited: compare each case with the first.
func BenchmarkEdit(b *testing.B) {
	bench := newPyTorchBench(b, b.TempDir())
	now, was := regression(bench)
	for _, test := range []struct {
		name, keys string
		baseline   Trace
		remembered bool
	}{
		{name: "verb alone"},
		{name: "remembered", remembered: true},
		{name: "where", keys: "where: self > 1ms"},
		{name: "budgets", keys: "per: step; expect: sum(self) < 1s, self < 1s; sort: count"},
		{name: "baseline", keys: "expect: change(sum(self)) < 5%", baseline: was},
		{name: "no match", keys: "name: aten::mlu"},
	} {
		b.Run(test.name, func(b *testing.B) {
			verb := pyTorchVerb("stats")
			verb.Volatile = !test.remembered
			for b.Loop() {
				bench.ask(verb, "type: cpu-op; "+test.keys, now, test.baseline)
			}
			bench.results.forget(openedOf(now))
		})
	}
}
