package query

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/bug"
)

// readAttempts is how often files that change are read before they are taken to be still being written.
const readAttempts = 3

var errRewritten = errors.New("the files changed while they were read")

func (ref TraceRef) path() string { return strings.Join(ref.Patterns, ",") }

func (e *engine) Open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress func(done, total int64)) (Trace, error) {
	l, err := e.open(ctx, ref, watch, progress)
	if err != nil {
		return nil, err
	}
	return &handle{e, l, sync.OnceFunc(func() { e.loads.release(l) })}, nil
}

// open returns a held load that has a trace.
func (e *engine) open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress progressFunc) (*load, error) {
	name := fmt.Sprintf("%#v", ref)
	for attempt := 1; ; {
		from, files, err := e.locate(ctx, ref, watch)
		if err != nil {
			return nil, err
		}
		identity := identify(files)
		l := e.loads.find(name, identity)
		if l == nil {
			l, err = e.loading.do(ctx, name+identity, progress, func(ctx context.Context, report progressFunc) (*load, error) {
				if l := e.loads.find(name, identity); l != nil { // It has just been read.
					return l, nil
				}
				l := &load{ref: ref, name: name, identity: identity, from: from, files: plainFiles(files)}
				return l, e.read(ctx, l, files, report)
			})
		}
		switch {
		case errors.Is(err, errRewritten) && attempt < readAttempts:
			attempt++
		case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			return nil, err
		case err != nil:
			return nil, withLabels(openFailure(from, ref, err), plainFiles(files))
		case l.trace == nil:
			return nil, l.fault
		case e.loads.hold(l):
			return l, nil
		}
	}
}

// read fills l and adds it to the loads. It fails only for causes that may pass.
func (e *engine) read(ctx context.Context, l *load, files []foundFile, progress progressFunc) error {
	trace, err := l.from.Open(ctx, e.request(l.ref, l.files, progress))
	if errors.Is(err, store.ErrChanging) {
		return err
	}
	if slices.ContainsFunc(files, foundFile.changed) {
		if err == nil {
			trace.Close()
		}
		return errRewritten
	}
	switch {
	case err == nil:
		l.trace = trace
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &l.fault):
		l.fault = withLabels(l.fault, l.files)
	default:
		return err
	}
	e.loads.add(l)
	return nil
}

func (e *engine) request(ref TraceRef, files []source.File, progress progressFunc) source.Request {
	return source.Request{Path: ref.path(), Files: files, Steps: ref.Steps, Classes: ref.Classes, Store: e.store, Progress: progress}
}

func identify(files []foundFile) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%q%v", file.Path, file.stamp)
	}
	return string(sum.Sum(nil))
}

// withLabels names files as the user wrote them, since an expanded variable may hold a secret.
func withLabels(problem source.Problem, files []source.File) source.Problem {
	var pairs []string
	for _, file := range files {
		pairs = append(pairs, file.Path, file.Label)
	}
	labels := strings.NewReplacer(pairs...)
	problem.Message, problem.Chain = labels.Replace(problem.Message), slices.Clone(problem.Chain)
	for i, cause := range problem.Chain {
		problem.Chain[i] = labels.Replace(cause)
	}
	return problem
}

// using calls work with the loads, which the caller holds and of which any may be nil.
// If their cache files prove to have been damaged or deleted, it opens them anew and calls work once more.
func (e *engine) using(ctx context.Context, trace, baseline *load, work func(trace, baseline *load) error) error {
	both := []*load{trace, baseline}
	damaged := func(l *load) bool { return l != nil && l.damaged.Load() }
	if !slices.ContainsFunc(both, damaged) {
		err := bug.Catch("running a query", func() error { return work(trace, baseline) })
		if ctx.Err() != nil {
			return err
		}
		for _, l := range both {
			if l != nil && !e.intact(l, err) {
				l.damaged.Store(true)
			}
		}
		if !slices.ContainsFunc(both, damaged) {
			return err
		}
	}
	for i, l := range both {
		if damaged(l) {
			e.loads.retire(l)
			fresh, err := e.open(ctx, l.ref, nil, nil)
			if err != nil {
				return err
			}
			defer e.loads.release(fresh)
			both[i] = fresh
		}
	}
	return bug.Catch("running a query", func() error { return work(both[0], both[1]) })
}

// intact reports whether work that ended in err read sound cache files. Success proves nothing: damage is mostly silent.
func (e *engine) intact(l *load, err error) bool {
	if _, planned := errors.AsType[source.Problem](err); err == nil || planned {
		return e.store.Untouched(l.paths())
	}
	return e.store.Sound(l.paths()) && !store.Vanished(err)
}

// A handle is one hold on a load.
type handle struct {
	engine  *engine
	load    *load
	release func()
}

func loadOf(trace Trace) *load {
	if trace == nil {
		return nil
	}
	return trace.(*handle).load
}

// opened returns the source's trace, or nil for no load.
func (l *load) opened() source.Trace {
	if l == nil {
		return nil
	}
	return l.trace
}

func (h *handle) Source() source.Source      { return h.load.from }
func (h *handle) Files() []string            { return h.load.paths() }
func (h *handle) Headline() string           { return h.load.trace.Headline() }
func (h *handle) Warnings() []source.Problem { return slices.Clone(h.load.trace.Warnings()) }
func (h *handle) Starters() []source.Starter { return h.load.trace.Starters() }
func (h *handle) Release()                   { h.release() }

func (h *handle) Values(key string, args schema.Args) []schema.Choice {
	return h.load.trace.Values(key, args)
}

func (h *handle) Annotate(ctx context.Context, baseName string, baseline Trace) (notes []document.SourceNote, err error) {
	if _, ok := h.load.trace.(source.Annotator); !ok {
		return nil, nil
	}
	if baseline != nil && baseline.Source().Name() != h.load.from.Name() {
		baseline = nil
	}
	ctx, cancel := context.WithTimeout(ctx, h.engine.limits.queryTime)
	defer cancel()
	err = h.engine.using(ctx, h.load, loadOf(baseline), func(trace, baseline *load) (err error) {
		notes, err = trace.trace.(source.Annotator).Annotate(ctx, baseName, baseline.opened())
		return err
	})
	return notes, err
}
