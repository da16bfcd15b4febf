package analysis

import (
	"context"
	"maps"
	"slices"
	"sync"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/bug"
)

// An evaluation collects the parts of one revision. It is safe for concurrent use.
type evaluation struct {
	rev *revision

	mu      sync.Mutex             // Guards the rest.
	kept    map[string]result.Part // From the evaluation before, until they are replaced or this one ends.
	emitted map[string]result.Part
	ending  []diagnostics.Diagnostic // Why it stopped early, if it did.
	done    bool
	current *Snapshot // Nil if it is outdated.
}

func newEvaluation(rev *revision, kept map[string]result.Part) *evaluation {
	return &evaluation{rev: rev, kept: kept, emitted: map[string]result.Part{}}
}

// run evaluates e to its end, and calls changed after each part.
func (w *Workspace) run(ctx context.Context, e *evaluation, host *host, changed func()) error {
	var err error
	if !w.options.Untrusted {
		err = bug.Catch("evaluating", func() error {
			return e.rev.doc.Evaluate(ctx, host, func(part result.Part) {
				// After a cancellation a part may be cut short, or blame the user for it.
				if ctx.Err() == nil {
					e.add(part)
					changed()
				}
			})
		})
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.kept, e.done, e.current = nil, true, nil
	switch {
	case ctx.Err() != nil:
		e.ending = append(e.ending, codeCancelled.At(diagnostics.Span{}, "the evaluation was cancelled").
			WithHint("edit or save the file to run it again"))
	case err != nil:
		e.ending = append(e.ending, codeInternal.At(diagnostics.Span{}, "%v", err))
	}
	return err
}

func (e *evaluation) add(part result.Part) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.emitted[part.Key], e.current = part, nil
}

// stoppedEarly reports whether the evaluation was cancelled or failed.
func (e *evaluation) stoppedEarly() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.ending) > 0
}

// snapshot returns what is known so far.
func (e *evaluation) snapshot() *Snapshot {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current == nil {
		parts := make(map[string]result.Part, len(e.kept)+len(e.emitted))
		maps.Copy(parts, e.kept)
		maps.Copy(parts, e.emitted)
		e.current = &Snapshot{rev: e.rev, done: e.done, ending: e.ending}
		for _, key := range slices.Sorted(maps.Keys(parts)) {
			e.current.parts = append(e.current.parts, parts[key])
		}
	}
	return e.current
}
