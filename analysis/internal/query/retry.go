package query

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/bug"
)

// using calls work with the loads, which the caller holds and of which either may be nil.
// If their cache files prove to have been damaged or deleted, it opens them anew and calls work with those.
func (e *engine) using(ctx context.Context, trace, baseline *load, work func(trace, baseline *load) error) error {
	both := []*load{trace, baseline}
	attempt := func() error { return bug.Catch("running a query", func() error { return work(both[0], both[1]) }) }
	// Damage is mostly silent, so it is looked for before the work and not only after a failure.
	if allPass(both, e.store.Untouched) {
		err := attempt()
		sound := func(paths []string) bool { return e.store.Sound(paths) && !store.Vanished(err) }
		if _, planned := errors.AsType[source.Problem](err); planned {
			sound = e.store.Untouched
		}
		if err == nil || ctx.Err() != nil || allPass(both, sound) {
			return err
		}
	}
	for i, l := range both {
		if l != nil && l.damaged.Load() {
			e.loads.retire(l)
			fresh, err := e.open(ctx, l.ref, nil, nil)
			if err != nil {
				return err
			}
			defer e.loads.release(fresh)
			both[i] = fresh
		}
	}
	return attempt()
}

// allPass marks as damaged the loads whose files fail a test, and reports whether none is damaged.
func allPass(loads []*load, test func(paths []string) bool) bool {
	passed := true
	for _, l := range loads {
		if l != nil && (l.damaged.Load() || !test(l.paths())) {
			l.damaged.Store(true)
			passed = false
		}
	}
	return passed
}
