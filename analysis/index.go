package analysis

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
	"veloq-lsp/internal/bug"
)

const (
	// IndexName is the name under which queries look for an index in the folder of a trace, and in the folders above it.
	IndexName = cache.IndexName
	// IndexVariable is the environment variable that lists further indexes.
	IndexVariable = cache.IndexVariable
)

// An IndexRequest says which files of a trace to index, and where.
type IndexRequest struct {
	Trace string // A file, a folder or a glob.
	Dir   string // By default [IndexName] in the traces' folder.
	// Shard, counted from 0, is one of Shards parts of the work. It takes every Shards-th file of the sorted list.
	// With no Shards, all files are indexed.
	Shard, Shards int
	// Finished, if set, is told of each file, one at a time.
	Finished func(IndexedFile)
}

// An IndexedFile is the outcome of indexing one file.
type IndexedFile struct {
	Label       string // Its path, as the user would write it.
	Done, Total int    // The files of the shard that are finished, this one included, and all of them.
	Built       bool   // It had no sound entry before.
	Skipped     bool   // It was found with the traces, but is none.
	Err         error  // Why it has no entry.
}

// Index writes an index that other users and hosts can read, and returns its folder. Any number of processes may write one index
// at once. The fault of one file does not stop the others, and is only reported to Finished.
func (w *Workspace) Index(ctx context.Context, request IndexRequest) (dir string, err error) {
	if w.options.Untrusted {
		return "", errUntrusted
	}
	job := source.IndexJob{Shard: request.Shard, Shards: max(request.Shards, 1), Finished: func(file source.IndexedFile) {
		if file.Err = withHint(file.Err); request.Finished != nil {
			request.Finished(IndexedFile(file))
		}
	}}
	if job.Shard < 0 || job.Shard >= job.Shards {
		return "", usagef(BadValue, "there is no shard %d of %d, since they count from 0", job.Shard, job.Shards)
	}
	if request.Dir != "" {
		if job.Dir, err = filepath.Abs(request.Dir); err != nil {
			return "", err
		}
	}
	err = bug.Catch("indexing", func() (err error) {
		dir, err = w.engine.Index(ctx, query.TraceRef{Patterns: []string{request.Trace}}, job, func(_, _ int64) {})
		return err
	})
	return dir, withHint(err)
}

// withHint puts the hint of a problem into its text.
func withHint(err error) error {
	if problem, ok := errors.AsType[source.Problem](err); ok && problem.Hint != "" {
		return fmt.Errorf("%w; %s", err, problem.Hint)
	}
	return err
}
