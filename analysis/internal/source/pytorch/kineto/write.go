package kineto

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// write writes a recording's files into dir.
func (r *recording) write(ctx context.Context, dir string) error {
	tally := r.newTally()
	if err := writeTable(ctx, dir, EventsFile, r.eventRows(tally)); err != nil {
		return err
	}
	tally.finish(r)
	err := errors.Join(
		writeTable(ctx, dir, WorkFile, batches(r.workRows())),
		writeTable(ctx, dir, MemoryFile, batches(r.memoryRows())),
		writeTable(ctx, dir, FlowsFile, batches(r.flows)),
		writeTable(ctx, dir, NamesFile, batches(tally.nameRows(r))),
		writeTable(ctx, dir, PathsFile, batches(r.pathRows())),
	)
	if err != nil {
		return err
	}
	meta, err := json.Marshal(r.meta)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, MetaFile), meta, 0o600)
}

func batches[Row any](rows []Row) iter.Seq[[]Row] { return slices.Chunk(rows, 1024) }

// rowGroup is DuckDB's own unit of parallel work.
const rowGroup = 122880

func writeTable[Row any](ctx context.Context, dir, name string, batches iter.Seq[[]Row]) (err error) {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	writer := parquet.NewGenericWriter[Row](file,
		parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(rowGroup),
		parquet.DefaultEncodingFor(parquet.Int32, &parquet.DeltaBinaryPacked),
		parquet.DefaultEncodingFor(parquet.Int64, &parquet.DeltaBinaryPacked),
	)
	for batch := range batches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Close()
}

// ReadMeta reads the meta of the cache entry in dir.
func ReadMeta(dir string) (*Meta, error) {
	text, err := os.ReadFile(filepath.Join(dir, MetaFile))
	if err != nil {
		return nil, err
	}
	var meta Meta
	return &meta, json.Unmarshal(text, &meta)
}

// ReadNames reads the texts of the cache entry in dir.
func ReadNames(dir string) ([]NameRow, error) {
	return parquet.ReadFile[NameRow](filepath.Join(dir, NamesFile))
}

// ReadPaths reads the call paths of the cache entry in dir.
func ReadPaths(dir string) ([]PathRow, error) {
	return parquet.ReadFile[PathRow](filepath.Join(dir, PathsFile))
}
