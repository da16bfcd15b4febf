package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store/cache"
)

// Index implements source.Indexer.
func (s Source) Index(ctx context.Context, request source.Request, job source.IndexJob) (string, error) {
	all, _ := chooseFiles(request.Files)
	tracesDir := commonFolder(all)
	dir := cmp.Or(job.Dir, filepath.Join(tracesDir, cache.IndexName))
	writer, err := cache.NewIndexWriter(dir, tracesDir, trace.IndexFormat(request.Store))
	if err != nil {
		return "", fmt.Errorf("the index cannot be written: %w; name another folder for it with --to", err)
	}
	defer writer.Sweep()

	request.Files = nil
	for i := job.Shard; i < len(all); i += job.Shards {
		request.Files = append(request.Files, all[i])
	}
	if len(request.Files) == 0 {
		return dir, nil
	}
	l := s.newLoader(request, nil)
	var reporting sync.Mutex
	done := 0
	workers := pool.New().WithMaxGoroutines(l.atOnce)
	for _, f := range request.Files {
		workers.Go(func() {
			if ctx.Err() != nil {
				return
			}
			built, err := writer.Write(f.Path, func(entry *cache.Entry) error { return l.fillIndexEntry(ctx, request, f, entry) })
			outcome := source.IndexedFile{Label: f.Label, Total: len(request.Files), Built: built}
			if fault, ok := errors.AsType[*ingest.FileError](err); ok && fault.NoTrace && !fault.MayBeTrace && f.Found {
				outcome.Skipped = true
			} else if err != nil {
				outcome.Err = fileProblem(err, f)
			}
			reporting.Lock()
			defer reporting.Unlock()
			if done++; ctx.Err() == nil {
				outcome.Done = done
				job.Finished(outcome)
			}
		})
	}
	workers.Wait()
	return dir, ctx.Err()
}

// fillIndexEntry writes a file's tables, and then opens it as a trace of its own to write its digests.
func (l loader) fillIndexEntry(ctx context.Context, request source.Request, from source.File, entry *cache.Entry) error {
	if err := l.builder(ctx, from, ingest.Build)(entry.Dir()); err != nil {
		return err
	}
	l.names = trace.NewNames()
	file, err := l.fileOf(from, entry)
	if err != nil {
		return err
	}
	request.Files = []source.File{from}
	t, err := trace.Open(ctx, request, []*trace.File{file}, l.names, nil, nil)
	if err != nil {
		return err
	}
	defer t.Close()
	return errors.Join(analyze.WriteDigests(ctx, t, entry.Dir()), advise.WriteDigest(ctx, t, entry.Dir()))
}

// commonFolder returns the deepest folder that holds all of some files.
func commonFolder(files []source.File) string {
	dir := filepath.Dir(files[0].Path)
	for _, f := range files {
		for dir != filepath.Dir(dir) && !isWithin(dir, f.Path) {
			dir = filepath.Dir(dir)
		}
	}
	return dir
}

func isWithin(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
