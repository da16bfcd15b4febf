package query

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/bug"
)

// using calls work with the loads, which the caller holds and of which either may be nil.
// In place of one whose cache files have been damaged or deleted it opens a new one, and if that
// shows only as work fails, it calls work once more.
func (e *engine) using(ctx context.Context, trace, baseline *load, work func(trace, baseline *load) error) error {
	both := []*load{trace, baseline}
	for retried := false; ; retried = true {
		for i := range both {
			// Damage is mostly silent, so it is looked for first. The first opening may share
			// a load that took this one's place earlier, and has been damaged in its turn.
			for opened := 0; opened < 2 && !both[i].passes(e.store.Cache.Untouched); opened++ {
				e.loads.retire(both[i])
				fresh, err := e.open(ctx, both[i].ref, nil, nil)
				if err != nil {
					return err
				}
				defer e.loads.release(fresh)
				both[i] = fresh
			}
		}
		err := bug.Catch("running a query", func() error { return work(both[0], both[1]) })
		if err == nil || retried || ctx.Err() != nil {
			return err
		}
		sound := func(paths []string) bool { return e.store.Cache.Sound(paths) && !store.Vanished(err) }
		if _, planned := errors.AsType[source.Problem](err); planned {
			sound = e.store.Cache.Untouched
		}
		if first, second := both[0].passes(sound), both[1].passes(sound); first && second {
			return err
		}
	}
}

// passes reports whether a load, which may be nil, is fit to use. One whose files fail the test never is again.
func (l *load) passes(test func(paths []string) bool) bool {
	if l != nil && !l.damaged.Load() && !test(l.paths()) {
		l.damaged.Store(true)
	}
	return l == nil || !l.damaged.Load()
}
