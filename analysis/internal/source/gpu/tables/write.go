package tables

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// WriteMeta writes the meta of a cache entry into dir.
func WriteMeta(dir string, meta *Meta) error {
	text, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, MetaFile), text, 0o600)
}

const (
	rowGroup  = 122880 // DuckDB's own unit of parallel work.
	batchRows = 512    // Few enough to stay in the processor's cache while they are dealt out to columns.
)

// Write writes rows, each of which lasts until the next. Integers are not compressed:
// after delta coding that saves a third of the file, and slows both writing and every query.
func Write[Row any](ctx context.Context, dir, name string, rows iter.Seq[*Row]) (err error) {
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
