package nsys

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// detailsFile is in a cache entry. It has what inspect shows of an event beyond the cached tables, since a row cannot be
// fetched again from a gzip or a report. Events share their details, each of which is one line of JSON.
const detailsFile = "nsys-details.jsonl"

// details are the columns of a row that the cached tables have no place for, by the names that the export has for them.
type details struct {
	Table   string
	PID     int64
	TID     int64          `json:",omitempty"`
	Columns map[string]any `json:",omitempty"`
}

// A detailsID is the number of a line of the detailsFile, from 0.
type detailsID int32

func origin(rowID int64, id detailsID) tables.Origin {
	return tables.Origin{Position: rowID, Offset: tables.NoOffset, Length: int64(id)}
}

type detailWriter struct {
	file     *os.File
	buffered *bufio.Writer
	count    detailsID
}

func newDetailWriter(dir string) (*detailWriter, error) {
	file, err := os.OpenFile(filepath.Join(dir, detailsFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &detailWriter{file: file, buffered: bufio.NewWriter(file)}, err
}

// add writes the details of events that ran in the process or on the thread with this global id.
// It leaves out the columns that are missing.
func (w *detailWriter) add(table string, globalID int64, columns map[string]any) detailsID {
	maps.DeleteFunc(columns, func(_ string, value any) bool { return value == int64(missing) || value == "" })
	_ = json.NewEncoder(w.buffered).Encode(details{table, processOf(globalID).pid(), tidOf(globalID), columns}) // The writer keeps its error for close.
	w.count++
	return w.count - 1
}

func (w *detailWriter) close() error { return errors.Join(w.buffered.Flush(), w.file.Close()) }

// ReadOriginal implements ingest.Format.
func (Format) ReadOriginal(_, dir string, at tables.Origin) (tables.Original, error) {
	file, err := os.Open(filepath.Join(dir, detailsFile))
	if err != nil {
		return tables.Original{}, err
	}
	defer file.Close()
	lines := json.NewDecoder(file)
	lines.UseNumber()
	var skipped json.RawMessage
	for range at.Length {
		if err := lines.Decode(&skipped); err != nil {
			return tables.Original{}, fmt.Errorf("%s: %w", detailsFile, err)
		}
	}
	var found details
	if err := lines.Decode(&found); err != nil {
		return tables.Original{}, fmt.Errorf("%s: %w", detailsFile, err)
	}
	original := tables.Original{Category: found.Table, PID: found.PID, Args: found.Columns, Whole: map[string]any{"table": found.Table}}
	if found.TID != 0 {
		original.TID = found.TID
	}
	if at.Position != missing {
		original.Whole["rowid"] = at.Position
	}
	return original, nil
}
