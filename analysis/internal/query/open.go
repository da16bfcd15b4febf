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

func (ref TraceRef) key() string { return fmt.Sprintf("%#v", ref) }

func (e *engine) Open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress func(done, total int64)) (Trace, error) {
	opened, err := e.open(ctx, ref, watch, progress)
	if err != nil {
		return nil, err
	}
	return &handle{e, opened, sync.OnceFunc(func() { e.pool.release(opened) })}, nil
}

func (e *engine) locate(ctx context.Context, ref TraceRef, watch func(paths ...string)) (source.Source, []locate.File, error) {
	request := locate.Request{Dir: ref.Dir, Patterns: ref.Patterns, Runs: ref.Runs, Source: ref.Source, Limits: e.limits.search, Watch: watch}
	from, files, err := e.finder.Find(ctx, request)
	if err != nil || ref.Capture == "" {
		return from, files, err
	}
	request.Patterns, request.Runs, request.Source = []string{ref.Capture}, false, from.Name()
	_, captures, err := e.finder.Find(ctx, request)
	for _, capture := range captures {
		capture.Capture = true
		// It may lie in the trace's folder.
		files = append(slices.DeleteFunc(files, func(f locate.File) bool { return f.Path == capture.Path && f.Found }), capture)
	}
	return from, files, err
}

// open returns a trace that was read without a fault, and holds it.
func (e *engine) open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress progressFunc) (*openedTrace, error) {
	name := ref.key()
	for attempt := 1; ; {
		from, files, err := e.locate(ctx, ref, watch)
		if err != nil {
			return nil, err
		}
		identity := locate.Identity(files)
		opened := e.pool.find(name, identity)
		if opened == nil {
			opened, err = e.opening.do(ctx, name+identity, progress, func(ctx context.Context, report progressFunc) (*openedTrace, error) {
				if opened := e.pool.find(name, identity); opened != nil { // It has just been read.
					return opened, nil
				}
				opened := &openedTrace{ref: ref, name: name, identity: identity, from: from, files: locate.Plain(files)}
				return opened, e.read(ctx, opened, files, report)
			})
		}
		switch {
		case errors.Is(err, errRewritten) && attempt < readAttempts:
			attempt++
		case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			return nil, err
		case err != nil:
			return nil, withLabels(openFailure(from, ref, err), locate.Plain(files))
		case opened.trace == nil:
			return nil, opened.problem
		case e.pool.hold(opened):
			return opened, nil
		}
	}
}

// read fills the trace and adds it to the pool. It fails only for causes that may pass.
func (e *engine) read(ctx context.Context, opened *openedTrace, files []locate.File, progress progressFunc) error {
	request := e.request(opened.ref, opened.files, progress)
	request.Unread = locate.Unread(files)
	trace, err := opened.from.Open(ctx, request)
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
		opened.trace = trace
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &opened.problem):
		opened.problem = withLabels(opened.problem, opened.files)
	default:
		return err
	}
	e.pool.add(opened)
	return nil
}

func (e *engine) request(ref TraceRef, files []source.File, progress progressFunc) source.Request {
	return source.Request{Path: ref.path(), Files: files, Steps: ref.Steps, Classes: ref.Classes, Peaks: ref.Peaks, ForSummary: ref.forSummary, Store: e.store, Progress: progress}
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

// A handle is one hold on an opened trace.
type handle struct {
	engine  *engine
	opened  *openedTrace
	release func()
}

func openedOf(trace Trace) *openedTrace {
	if trace == nil {
		return nil
	}
	return trace.(*handle).opened
}

// sourceTrace returns the source's trace, or nil if none is opened.
func (opened *openedTrace) sourceTrace() source.Trace {
	if opened == nil {
		return nil
	}
	return opened.trace
}

func (h *handle) Source() source.Source      { return h.opened.from }
func (h *handle) Files() []string            { return h.opened.paths() }
func (h *handle) Headline() string           { return h.opened.trace.Headline() }
func (h *handle) Warnings() []source.Problem { return slices.Clone(h.opened.trace.Warnings()) }
func (h *handle) Starters() []source.Starter { return h.opened.trace.Starters() }
func (h *handle) Release()                   { h.release() }

func (h *handle) Values(key string, args schema.Args) []schema.Choice {
	return h.opened.trace.Values(key, args)
}

func (h *handle) Annotate(ctx context.Context, baseName string, baseline Trace) (notes []document.SourceNote, err error) {
	if _, ok := h.opened.trace.(source.Annotator); !ok {
		return nil, nil
	}
	if baseline != nil && baseline.Source().Name() != h.opened.from.Name() {
		baseline = nil
	}
	ctx, cancel := context.WithTimeout(ctx, h.engine.limits.queryTime)
	defer cancel()
	err = h.engine.withIntactCache(ctx, h.opened, openedOf(baseline), func(trace, baseline *openedTrace) (err error) {
		notes, err = trace.trace.(source.Annotator).Annotate(ctx, baseName, baseline.sourceTrace())
		return err
	})
	return notes, err
}
