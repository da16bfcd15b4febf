package query

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/bug"
)

// withIntactCache calls work with the traces, which the caller holds and of which either may be nil.
// In place of one whose cache files have been damaged or deleted it opens a new one, and if that
// shows only as work fails, it calls work once more.
func (e *engine) withIntactCache(ctx context.Context, trace, baseline *openedTrace, work func(trace, baseline *openedTrace) error) error {
	both := []*openedTrace{trace, baseline}
	for retried := false; ; retried = true {
		for i := range both {
			// Damage is mostly silent, so it is looked for first. The first opening may share
			// an opened trace that took this one's place earlier, and has been damaged in its turn.
			for attempt := 0; attempt < 2 && !both[i].cacheIntact(e.store.Cache.Untouched); attempt++ {
				e.pool.invalidate(both[i])
				fresh, err := e.open(ctx, both[i].ref, nil, nil)
				if err != nil {
					return err
				}
				defer e.pool.release(fresh)
				both[i] = fresh
			}
		}
		err := bug.Catch("running a query", func() error { return work(both[0], both[1]) })
		if err == nil || retried || ctx.Err() != nil {
			return err
		}
		intact := func(paths []string) bool { return e.store.Cache.Sound(paths) && !store.Vanished(err) }
		if _, usersFault := errors.AsType[source.Problem](err); usersFault {
			intact = e.store.Cache.Untouched
		}
		if first, second := both[0].cacheIntact(intact), both[1].cacheIntact(intact); first && second {
			return err
		}
	}
}

// laterWarnings returns the warnings that a trace gained when withIntactCache opened it again. Either may be nil.
func laterWarnings(first, again *openedTrace) []source.Problem {
	if first == nil || again == nil || first == again {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(again.trace.Warnings()), func(warning source.Problem) bool {
		return slices.ContainsFunc(first.trace.Warnings(), func(known source.Problem) bool { return known.Message == warning.Message })
	})
}

// cacheIntact reports whether an opened trace, which may be nil, is fit to use. One whose files fail the test never is again.
func (opened *openedTrace) cacheIntact(test func(paths []string) bool) bool {
	if opened != nil && !opened.damaged.Load() && !test(opened.paths()) {
		opened.damaged.Store(true)
	}
	return opened == nil || !opened.damaged.Load()
}
