package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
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

func (e *engine) locate(ctx context.Context, ref TraceRef, watch func(paths ...string)) (source.Source, []locate.File, error) {
	return e.finder.Find(ctx, locate.Request{Dir: ref.Dir, Patterns: ref.Patterns, Source: ref.Source, Limits: e.limits.search, Watch: watch})
}

// open returns a held load that has a trace.
func (e *engine) open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress progressFunc) (*load, error) {
	name := fmt.Sprintf("%#v", ref)
	for attempt := 1; ; {
		from, files, err := e.locate(ctx, ref, watch)
		if err != nil {
			return nil, err
		}
		identity := locate.Identity(files)
		l := e.loads.find(name, identity)
		if l == nil {
			l, err = e.loading.do(ctx, name+identity, progress, func(ctx context.Context, report progressFunc) (*load, error) {
				if l := e.loads.find(name, identity); l != nil { // It has just been read.
					return l, nil
				}
				l := &load{ref: ref, name: name, identity: identity, from: from, files: locate.Plain(files)}
				return l, e.read(ctx, l, files, report)
			})
		}
		switch {
		case errors.Is(err, errRewritten) && attempt < readAttempts:
			attempt++
		case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			return nil, err
		case err != nil:
			return nil, withLabels(openFailure(from, ref, err), locate.Plain(files))
		case l.trace == nil:
			return nil, l.fault
		case e.loads.hold(l):
			return l, nil
		}
	}
}

// read fills l and adds it to the loads. It fails only for causes that may pass.
func (e *engine) read(ctx context.Context, l *load, files []locate.File, progress progressFunc) error {
	trace, err := l.from.Open(ctx, e.request(l.ref, l.files, progress))
	if errors.Is(err, cache.ErrChanging) {
		return err
	}
	if slices.ContainsFunc(files, locate.File.Changed) {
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
