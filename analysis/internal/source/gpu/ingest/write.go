package ingest

import (
	"context"
	"errors"
	"iter"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// write writes a recording's tables into dir, two at a time. The sums and the paths go first,
// so that the events' buffers can take their memory.
func (r *recording) write(ctx context.Context, dir string) error {
	for _, args := range r.signatures.list {
		r.texts.refer(args[tables.ArgShapes])
	}
	writers := pool.New().WithErrors()
	writers.Go(func() error { return tables.Write(ctx, dir, tables.SumsFile, each(r.sumRows())) })
	writers.Go(func() error { return tables.Write(ctx, dir, tables.PathsFile, each(r.paths)) })
	if err := writers.Wait(); err != nil {
		return err
	}
	r.paths = nil
	r.forceGC()

	tally, signatureIDs, writers := r.newTally(), r.signatureIDs(), pool.New().WithErrors()
	writers.Go(func() error {
		if err := tables.Write(ctx, dir, tables.EventsFile, r.eventRows(tally, signatureIDs)); err != nil {
			return err
		}
		tally.finish(r)
		return tables.Write(ctx, dir, tables.NamesFile, each(tally.nameRows(r)))
	})
	writers.Go(func() error {
		return errors.Join(
			tables.Write(ctx, dir, tables.WorkFile, r.workRows),
			tables.Write(ctx, dir, tables.MemoryFile, each(r.memoryRows())),
			tables.Write(ctx, dir, tables.CollectivesFile, each(r.collectives)),
			tables.Write(ctx, dir, tables.SyncsFile, each(r.syncs)),
			tables.Write(ctx, dir, tables.FlowsFile, each(r.flows)),
			tables.Write(ctx, dir, tables.SignaturesFile, each(r.signatureRows(signatureIDs))),
		)
	})
	if err := writers.Wait(); err != nil {
		return err
	}
	return tables.WriteMeta(dir, &r.meta)
}

func each[Row any](rows []Row) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for i := range rows {
			if !yield(&rows[i]) {
				return
			}
		}
	}
}
