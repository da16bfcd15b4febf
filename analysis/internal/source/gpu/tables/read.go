package tables

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// ReadMeta reads the meta of the cache entry in dir.
func ReadMeta(dir string) (*Meta, error) {
	text, err := os.ReadFile(filepath.Join(dir, MetaFile))
	if err != nil {
		return nil, err
	}
	var meta Meta
	return &meta, json.Unmarshal(text, &meta)
}

// ReadNames reads the names of the cache entry in dir. It leaves their texts empty if known says that the caller
// has them all, as it will after the first of many ranks.
func ReadNames(dir string, known func([]NameRow) bool) ([]NameRow, error) {
	t := openTable[NameRow](dir, NamesFile)
	t.read("id", func(row *NameRow, v parquet.Value) { row.ID = v.Int64() })
	t.read("type", func(row *NameRow, v parquet.Value) { row.Type = v.Int32() })
	t.read("count", func(row *NameRow, v parquet.Value) { row.Count = v.Int64() })
	t.read("total", func(row *NameRow, v parquet.Value) { row.Total = v.Int64() })
	t.read("nests", func(row *NameRow, v parquet.Value) { row.Nests = v.Boolean() })
	if !known(t.rows) {
		t.read("text", func(row *NameRow, v parquet.Value) { row.Text = string(v.ByteArray()) })
	}
	return t.rows, t.err
}

// ReadPaths reads the call paths of the cache entry in dir. It leaves out the columns that only SQL uses:
// GraphLaunch, Annotation and Frame.
func ReadPaths(dir string) ([]PathRow, error) {
	t := openTable[PathRow](dir, PathsFile)
	t.read("id", func(row *PathRow, v parquet.Value) { row.ID = v.Int64() })
	t.read("parent", func(row *PathRow, v parquet.Value) { row.Parent = v.Int32() })
	t.read("name", func(row *PathRow, v parquet.Value) { row.Name = v.Int64() })
	t.read("type", func(row *PathRow, v parquet.Value) { row.Type = v.Int32() })
	t.read("op", func(row *PathRow, v parquet.Value) { row.Op = v.Int64() })
	t.read("user_frame", func(row *PathRow, v parquet.Value) { row.UserFrame = v.Int64() })
	t.read("outer_op", func(row *PathRow, v parquet.Value) { row.OuterOp = v.Int64() })
	t.read("module", func(row *PathRow, v parquet.Value) { row.Module = v.Int64() })
	t.read("module_class", func(row *PathRow, v parquet.Value) { row.ModuleClass = v.Int64() })
	t.read("phase", func(row *PathRow, v parquet.Value) { row.Phase = Phase(v.Int32()) })
	return t.rows, t.err
}

// ReadSums reads the sums by name of the cache entry in dir.
func ReadSums(dir string) ([]SumRow, error) {
	return parquet.ReadFile[SumRow](filepath.Join(dir, SumsFile))
}

// ReadSignatures reads the signatures of the cache entry in dir, by their ids.
func ReadSignatures(dir string) (map[int64]*Signature, error) {
	rows, err := parquet.ReadFile[SignatureRow](filepath.Join(dir, SignaturesFile))
	signatures := map[int64]*Signature{}
	for _, row := range rows {
		if signatures[row.ID] == nil {
			signatures[row.ID] = &Signature{}
		}
		signatures[row.ID][row.Arg] = row.Text
	}
	return signatures, err
}

// A tableReader fills rows a column at a time, which is several times as fast as the library's reader of rows.
// After its first error it reads nothing.
type tableReader[Row any] struct {
	file *parquet.File
	rows []Row
	err  error
}

func openTable[Row any](dir, name string) *tableReader[Row] {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return &tableReader[Row]{err: err}
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return &tableReader[Row]{err: err}
	}
	return &tableReader[Row]{file: file, rows: make([]Row, file.NumRows())}
}

func (t *tableReader[Row]) read(name string, set func(*Row, parquet.Value)) {
	if t.err != nil || len(t.rows) == 0 {
		return
	}
	column := t.file.Root().Column(name)
	if column == nil {
		t.err = fmt.Errorf("the table has no column %s", name)
		return
	}
	pages, rest := column.Pages(), t.rows
	defer pages.Close()
	var buffer [256]parquet.Value
	for len(rest) > 0 {
		page, err := pages.ReadPage()
		if t.err = err; err != nil {
			return
		}
		for values := page.Values(); err == nil && len(rest) > 0; {
			var n int
			n, err = values.ReadValues(buffer[:min(len(buffer), len(rest))])
			for i, value := range buffer[:n] {
				set(&rest[i], value)
			}
			rest = rest[n:]
		}
		if parquet.Release(page); err != nil && !errors.Is(err, io.EOF) {
			t.err = err
			return
		}
	}
}
