package query

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/source"
)

func named(name string) string { return fileOf(1, op{Name: name}) }

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

// labels opens a trace, and returns its files' labels or its fault.
func (b *bench) labels(patterns ...string) string {
	trace, err := b.tryOpen(patterns...)
	if problem, ok := errors.AsType[source.Problem](err); ok {
		return problem.Code + ": " + problem.Message
	}
	must(b.t, err)
	defer trace.Release()
	var labels []string
	for _, file := range openedOf(trace).files {
		labels = append(labels, file.Label)
	}
	return strings.Join(labels, " ")
}

func TestFindingFiles(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{
		"run/b.json", "run/a", "run/.hidden.json", "run/deep/c.json", "r[1]/x.json", "r1/y.json", "t[0].json", "t0.json",
		"ranks/rank=0/t.json", "ranks/rank=1/t.json", `it's a "run"/t.json`, "secret/s.json", "mixed/a.json", "late/a.json", "dangling/a.json",
	} {
		b.write(name, named(name))
	}
	b.write("run/packed", gzipped(named("packed")))
	b.write("run/train.log", "[2026-01-01] loss {1}")
	b.write("run/weights.gz", gzipped("\x80\x02 pickle"))
	b.write("logs/train.log", "nothing")
	b.write("mixed/b.json", `{"Source":"other"}`)
	b.write("late/b.json", "")
	for link, target := range map[string]string{
		"run/latest.json": "b.json", "run/deep/up": "..", "loop": "loop", "linked": "r1", "dangling/b.json": "nowhere",
		"run/0.json": "b.json",
	} {
		must(t, os.Symlink(target, filepath.Join(b.dir, link)))
	}
	t.Setenv("HOME", b.dir)
	t.Setenv("WHERE", "secret")
	t.Setenv("ROOT", filepath.Join(b.dir, "r[1]"))
	t.Setenv("GLOB", "secret/*.json")

	for patterns, labels := range map[string]string{
		"run":                      "run/a run/b.json run/packed",
		"run/":                     "run/a run/b.json run/packed",
		"run/*.json":               "run/b.json",
		"run/**/*.json":            "run/b.json run/deep/c.json",
		"run/deep/c.json|run/a":    "run/a run/deep/c.json",
		"run/b.json|./run/b.json":  "run/b.json",
		"t[0].json":                "t[0].json",
		"t[0-9].json":              "t0.json",
		"r[1]/*.json":              "r[1]/x.json",
		"l*ed/*.json":              "linked/y.json",
		"ranks":                    "ranks/rank=0/t.json ranks/rank=1/t.json",
		"ranks/rank={0,1}":         "ranks/rank=0/t.json ranks/rank=1/t.json",
		`it's a "run"`:             `it's a "run"/t.json`,
		"~/t0.json":                "~/t0.json",
		"${WHERE}":                 "${WHERE}/s.json",
		"${ROOT}/*":                "${ROOT}/x.json",
		"${GLOB}":                  "${GLOB} (s.json)",
		"${WHERE}/no.json":         "fake.input.missing: ${WHERE}/no.json does not exist",
		"${UNSET_VARIABLE}/t.json": "fake.input.missing: ${UNSET_VARIABLE}/t.json cannot be found: ${UNSET_VARIABLE} is not set",
		"run|run/*.gz":             "fake.input.missing: no trace file is found at run/*.gz",
		"logs":                     "fake.input.missing: no trace file is found at logs",
		"dangling":                 "fake.input.missing: dangling/b.json does not exist",
		"":                         "fake.input.missing: the trace's path is empty",
		"loop":                     "fake.input.unreadable: loop cannot be read: too many levels of symbolic links",
		"logs/train.log":           "fake.broken: logs/train.log is broken",
		"~/late":                   "fake.broken: ~/late/b.json is broken",
		"mixed":                    "fake.input.mixed-sources: mixed/a.json is a trace for fake, but mixed/b.json is one for other",
		`\\host.invalid\share\t`:   `fake.input.not-a-file: \\host.invalid\share\t is a network path`,
		"s3://bucket/t.json":       "fake.input.not-a-file: s3://bucket/t.json is a network path",
		os.DevNull:                 "fake.input.not-a-file: " + os.DevNull + " is a device, a pipe or the like, not a file",
	} {
		want(t, patterns, b.labels(strings.Split(patterns, "|")...), labels)
	}
	want(t, "told by content", b.mustOpen("mixed/b.json").Source().Name(), "other")

	_, err := b.tryOpen("run/bb.json")
	problem, _ := errors.AsType[source.Problem](err)
	want(t, "a slip", problem.Hint, "did you mean run/b.json?")
}

func TestWalksAreBounded(t *testing.T) {
	b := newBench(t)
	for i := range 30 {
		b.write(fmt.Sprintf("tree/%d/t.json", i), named("a"))
	}
	b.limits.search.Files = 10
	want(t, "files", b.labels("tree/*/t.json"), "fake.input.too-many-files: the trace has more than 10 files")
	b.limits.search.Walked = 50
	want(t, "entries", b.labels("**/none"), "fake.input.too-many-files: **/none leads through more than 50 files and folders")
}

func TestWhatIsWatched(t *testing.T) {
	b := newBench(t)
	b.write("run/a.json", named("a"))
	for pattern, paths := range map[string][]string{"run/*.json": {"run", "run/a.json"}, "later.json": {"later.json"}, "later/*.json": {"later"}} {
		var watched []string
		if trace, err := b.Open(t.Context(), TraceRef{Dir: b.dir, Patterns: []string{pattern}}, func(p ...string) { watched = append(watched, p...) }, nil); err == nil {
			trace.Release()
		}
		for _, path := range paths {
			want(t, pattern+" watches "+path, slices.Contains(watched, filepath.Join(b.dir, path)), true)
		}
	}
}

func TestATraceIsReadOnceUntilItChanges(t *testing.T) {
	b := newBench(t)
	path := b.write("run/t.json", named("first"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { b.labels("run") })
	}
	group.Wait()
	b.write("run/train.log", "a neighbour that is no trace")
	held := b.mustOpen("run")
	want(t, "reads", b.fake.opens.Load(), 1)

	info, _ := os.Stat(path)
	b.write("run/t.json", named("other"))
	must(t, os.Chtimes(path, time.Time{}, info.ModTime()))
	want(t, "rewritten with the same size and time", cells(b.run(b.query(opsVerb(inGo), "", b.mustOpen("run"), nil)), "axes.name"), "other")
	want(t, "closes while held", b.fake.closes.Load(), 0)
	held.Release()
	held.Release()
	want(t, "closes once released", b.fake.closes.Load(), 1)

	must(t, os.Remove(path))
	want(t, "deleted", b.labels("run"), "fake.input.missing: no trace file is found at run")

	b.write("broken.json", "{")
	b.labels("broken.json")
	b.labels("broken.json")
	want(t, "reads, with one of the broken file", b.fake.opens.Load(), 3)
}

func TestOnlyAFewIdleTracesStayOpen(t *testing.T) {
	b := newBench(t)
	b.write("t.json", named("a"))
	for i := range defaultLimits.idleTraces + 3 {
		trace, err := b.Open(t.Context(), TraceRef{Dir: b.dir, Patterns: []string{"t.json"}, Steps: fmt.Sprint(i)}, nil, nil)
		must(t, err)
		trace.Release()
	}
	want(t, "closed", b.fake.closes.Load(), 3)
	b.Close()
	want(t, "closed in the end", b.fake.closes.Load(), b.fake.opens.Load())
}

func TestATraceThatChangesWhileItIsRead(t *testing.T) {
	b := newBench(t)
	b.write("t.json", named("torn"))
	writes := 1
	b.fake.opening = func(context.Context, source.Request) error {
		if writes--; writes >= 0 {
			b.write("t.json", named("whole"))
		}
		return nil
	}
	want(t, "once", cells(b.run(b.query(opsVerb(inGo), "", b.mustOpen("t.json"), nil)), "axes.name"), "whole")
	writes = 100
	b.write("t.json", named("growing"))
	want(t, "for good", b.labels("t.json"), "fake.input.changing: t.json is still being written")
}

func TestALoadOutlivesAnEdit(t *testing.T) {
	b := newBench(t)
	b.write("t.json", named("a"))
	b.opening.grace = time.Hour
	first, edit := context.WithCancel(t.Context())
	second, joined := context.WithCancel(t.Context())
	b.fake.opening = func(ctx context.Context, request source.Request) error {
		for edit(); second.Err() == nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
			request.Progress(1, 2)
		}
		return ctx.Err()
	}
	ref := TraceRef{Dir: b.dir, Patterns: []string{"t.json"}}
	_, err := b.Open(first, ref, nil, nil)
	want(t, "the first evaluation", err, context.Canceled)
	trace, err := b.Open(t.Context(), ref, nil, func(_, _ int64) { joined() })
	must(t, err)
	trace.Release()
	want(t, "reads", b.fake.opens.Load(), 1)
}

func TestAnEmptyFileInAFolderIsWatchedButALogIsNot(t *testing.T) {
	b := newBench(t)
	b.write("run/rank0.trace", named("first"))
	empty, log := b.write("run/rank1.trace", ""), b.write("run/train.log", "step 1: the loss is 0.25")
	watched := map[string]bool{}
	trace, err := b.Open(t.Context(), TraceRef{Dir: b.dir, Patterns: []string{"run"}}, func(paths ...string) { watched[paths[0]] = true }, nil)
	must(t, err)
	defer trace.Release()
	want(t, "the empty file is watched", watched[empty], true)
	want(t, "the log is watched", watched[log], false)
}
