package query

import (
	"context"
	"sync"
	"time"

	"veloq-lsp/internal/bug"
)

// flights lets callers who want the same thing share one run of the work.
// Unlike a plain single-flight, a run is cancelled once nobody has waited for it for a while.
type flights[T any] struct {
	ctx   context.Context
	doing string // For the report of a bug.
	grace time.Duration
	group sync.WaitGroup

	mu      sync.Mutex
	running map[string]*flight[T]
}

type flight[T any] struct {
	cancel context.CancelFunc
	done   chan struct{} // Closed once value and err are set.
	value  T
	err    error

	// Guarded by flights.mu.
	waiters int
	joins   int // Counts all who ever waited, so that a timer knows whether someone came after it was set.

	listeners sync.Map // Of *progressFunc.
	reporting sync.Mutex
}

type progressFunc = func(done, total int64)

func newFlights[T any](ctx context.Context, doing string, grace time.Duration) *flights[T] {
	return &flights[T]{ctx: ctx, doing: doing, grace: grace, running: map[string]*flight[T]{}}
}

// do returns the result of work, or of the run with the same key that is under way.
// Progress may be nil, and is not called after do returns.
func (g *flights[T]) do(ctx context.Context, key string, progress progressFunc, work func(context.Context, progressFunc) (T, error)) (T, error) {
	var none T
	g.mu.Lock()
	for _, ctx := range []context.Context{ctx, g.ctx} {
		if err := ctx.Err(); err != nil {
			g.mu.Unlock()
			return none, err
		}
	}
	f, started := g.running[key]
	if !started {
		f = &flight[T]{done: make(chan struct{})}
	}
	if progress != nil {
		f.listeners.Store(&progress, nil)
	}
	if !started {
		g.start(key, f, work)
	}
	f.waiters++
	f.joins++
	g.mu.Unlock()

	defer g.leave(key, f, &progress)
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// start is called with the lock held.
func (g *flights[T]) start(key string, f *flight[T], work func(context.Context, progressFunc) (T, error)) {
	ctx, cancel := context.WithCancel(g.ctx)
	f.cancel, g.running[key] = cancel, f
	g.group.Go(func() {
		f.err = bug.Catch(g.doing, func() (err error) {
			f.value, err = work(ctx, f.report)
			return err
		})
		g.mu.Lock()
		defer g.mu.Unlock()
		g.end(key, f)
		close(f.done)
	})
}

// end is called with the lock held.
func (g *flights[T]) end(key string, f *flight[T]) {
	f.cancel()
	if g.running[key] == f {
		delete(g.running, key)
	}
}

func (g *flights[T]) leave(key string, f *flight[T], progress *progressFunc) {
	f.reporting.Lock()
	f.listeners.Delete(progress)
	f.reporting.Unlock()

	g.mu.Lock()
	defer g.mu.Unlock()
	if f.waiters--; f.waiters > 0 || g.running[key] != f {
		return
	}
	joins := f.joins
	time.AfterFunc(g.grace, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if f.joins == joins {
			g.end(key, f)
		}
	})
}

func (f *flight[T]) report(done, total int64) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	for listener := range f.listeners.Range {
		(*listener.(*progressFunc))(done, total)
	}
}

// wait returns when all runs have ended. The context must have been cancelled, so that none starts.
func (g *flights[T]) wait() {
	g.mu.Lock()
	clear(g.running)
	g.mu.Unlock()
	g.group.Wait()
}
