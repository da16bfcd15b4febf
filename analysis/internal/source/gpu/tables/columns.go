package tables

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Columns reads whole integer columns of a large table, without making rows of them. It is safe for concurrent use.
type Columns struct {
	file  *os.File
	table *parquet.File
}

// OpenColumns opens one table of the cache entry in dir.
func OpenColumns(dir, name string) (*Columns, error) {
	const readBuffer = 256 << 10
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	var table *parquet.File
	info, err := file.Stat()
	if err == nil {
		table, err = parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readBuffer))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Columns{file, table}, nil
}

// Close closes the table's file.
func (c *Columns) Close() error { return c.file.Close() }

// An Integer is a type that a column can be read into.
type Integer interface{ ~uint8 | ~int32 | ~int64 }

// ReadColumn returns a column's value in every row. If translate is not nil, it is applied to the values of the
// column's dictionary, so it runs once for each distinct value of a row group. The column must then have one.
func ReadColumn[T Integer](c *Columns, name string, translate func(int64) T) ([]T, error) {
	values := make([]T, 0, c.table.NumRows())
	for _, group := range c.table.RowGroups() {
		var err error
		if values, err = appendChunk(values, group, name, translate); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// ReadColumnAt returns a column's value in some rows, which must be sorted. It reads only the row groups that hold them.
func ReadColumnAt[T Integer](c *Columns, name string, rows []int32) ([]T, error) {
	values := make([]T, 0, len(rows))
	var chunk []T
	var first int32
	for _, group := range c.table.RowGroups() {
		next := first + int32(group.NumRows())
		if count, _ := slices.BinarySearch(rows, next); count > 0 {
			var err error
			if chunk, err = appendChunk(chunk[:0], group, name, nil); err != nil {
				return nil, err
			}
			for _, row := range rows[:count] {
				values = append(values, chunk[row-first])
			}
			rows = rows[count:]
		}
		first = next
	}
	return values, nil
}

// appendChunk appends a column's values in one row group.
func appendChunk[T Integer](values []T, group parquet.RowGroup, name string, translate func(int64) T) ([]T, error) {
	column, ok := group.Schema().Lookup(name)
	if !ok {
		return nil, fmt.Errorf("the table has no column %s", name)
	}
	pages := group.ColumnChunks()[column.ColumnIndex].Pages()
	defer pages.Close()
	var dictionary []T
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		data := page.Data()
		switch {
		case page.Dictionary() != nil:
			if dictionary == nil {
				dictionary = readDictionary(page.Dictionary(), translate)
			}
			for _, index := range data.Int32() {
				values = append(values, dictionary[index])
			}
		case page.Type().Kind() == parquet.Int32:
			values = appendConverted(values, data.Int32())
		default:
			values = appendConverted(values, data.Int64())
		}
		parquet.Release(page)
	}
}

func readDictionary[T Integer](dictionary parquet.Dictionary, translate func(int64) T) []T {
	data := dictionary.Page().Data()
	if translate == nil {
		return appendConverted([]T{}, data.Int64())
	}
	translated := make([]T, dictionary.Len())
	for i, value := range data.Int64() {
		translated[i] = translate(value)
	}
	return translated
}

func appendConverted[T, From Integer](values []T, from []From) []T {
	first := len(values)
	values = slices.Grow(values, len(from))[:first+len(from)]
	added := values[first:]
	for i, value := range from {
		added[i] = T(value)
	}
	return values
}
