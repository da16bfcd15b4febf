package trace

import (
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/store/cache"
)

// IndexFormat describes the entries of an index to the cache.
func IndexFormat(db *store.Store) cache.IndexFormat {
	return cache.IndexFormat{
		Version: tables.Version, Required: tables.Files,
		Check: func(dir, name string) error { return tables.Check(dir, name, db.MemoryLimit()) },
	}
}

// SplitByDigest parts some files into those whose digest of this name can be used, and the rest. A digest is of a file
// as it was recorded, so it does not hold under the user's steps or class comm, under a capture, or for ranks that were numbered here.
func (t *Trace) SplitByDigest(files []*File, name string) (digested, rest []*File) {
	if t.HasCustomSteps() || t.capture != nil || len(t.namesInClass(tables.Classes[tables.CommClass])) > 0 {
		return nil, files
	}
	for _, f := range files {
		if f.Entry.Has(name) && f.renumbering == (renumbering{}) {
			digested = append(digested, f)
		} else {
			rest = append(rest, f)
		}
	}
	return digested, rest
}

// ReadDigest returns the rows of a file's digest. It may be a stranger's, so each row must pass a test, unless that is nil.
func ReadDigest[Row any](f *File, name string, possible func(Row) bool) ([]Row, error) {
	rows, err := tables.ReadDigest[Row](f.Entry.Path(name))
	if err != nil || possible != nil && slices.ContainsFunc(rows, func(row Row) bool { return !possible(row) }) {
		return nil, f.RefuseDigest(name)
	}
	return rows, nil
}

// RefuseDigest marks the file's entry as damaged, so that the question is asked again without it. It returns the error to end this attempt with.
func (f *File) RefuseDigest(name string) error {
	f.Entry.Refuse()
	return &store.Error{Phase: store.Opening, Err: fmt.Errorf("the index has a damaged %s for %s", name, f.Label)}
}
