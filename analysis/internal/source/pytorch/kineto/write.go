package kineto

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
	"github.com/sourcegraph/conc/pool"
)

// write writes a recording's files into dir. The events take as long as all the rest, which is written beside them.
func (r *recording) write(ctx context.Context, dir string) error {
	tally, tables := r.newTally(), pool.New().WithErrors()
	tables.Go(func() error {
		if err := writeTable(ctx, dir, EventsFile, r.eventRows(tally)); err != nil {
			return err
		}
		tally.finish(r)
		return writeTable(ctx, dir, NamesFile, each(tally.nameRows(r)))
	})
	tables.Go(func() error {
		return errors.Join(
			writeTable(ctx, dir, WorkFile, r.workRows),
			writeTable(ctx, dir, MemoryFile, each(r.memoryRows())),
			writeTable(ctx, dir, FlowsFile, each(r.flows)),
			writeTable(ctx, dir, PathsFile, each(r.pathRows())),
			writeTable(ctx, dir, SumsFile, each(r.sumRows())),
		)
	})
	if err := tables.Wait(); err != nil {
		return err
	}
	meta, err := json.Marshal(r.meta)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, MetaFile), meta, 0o600)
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

const (
	rowGroup  = 122880 // DuckDB's own unit of parallel work.
	batchRows = 512    // Few enough to stay in the processor's cache while they are dealt out to columns.
)

// writeTable writes rows, each of which lasts until the next. Integers are not compressed:
// after delta coding that saves a third of the file, and slows both writing and every query.
func writeTable[Row any](ctx context.Context, dir, name string, rows iter.Seq[*Row]) (err error) {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	writer := parquet.NewGenericWriter[Row](file,
		parquet.MaxRowsPerRowGroup(rowGroup),
		parquet.DefaultEncodingFor(parquet.Int32, &parquet.DeltaBinaryPacked),
		parquet.DefaultEncodingFor(parquet.Int64, &parquet.DeltaBinaryPacked),
	)
	batch := make([]Row, 0, batchRows)
	for row := range rows {
		if batch = append(batch, *row); len(batch) == batchRows {
			if _, err := writer.Write(batch); err != nil || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
			batch = batch[:0]
		}
	}
	if _, err := writer.Write(batch); err != nil {
		return err
	}
	return writer.Close()
}
