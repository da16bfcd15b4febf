package gpu

import (
	"context"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store/cache"
)

// wantsSummary reports whether the summary of a file's kernels would answer all that is going to be asked.
func wantsSummary(request source.Request) bool {
	return request.ForSummary && len(request.Files) == 1 && request.Steps == ""
}

// openingFiles are those of an entry that opening any trace reads.
var openingFiles = []string{tables.MetaFile, tables.NamesFile}

// indexEntry returns a file's entry in an index, or else why there is none to use.
func (l loader) indexEntry(from source.File) (*cache.Entry, error) {
	if l.scansAtOnce {
		return l.cache.FromIndex(from.Path, l.index, tables.Files...)
	}
	return l.cache.FromIndex(from.Path, l.index, openingFiles...)
}

// entry returns a file's cache entry, which it builds if need be. Where a summary will do and the file has not been read yet,
// that may be only the summary. Whatever keeps a file from having one, reading it whole says.
func (l loader) entry(ctx context.Context, from source.File) (*cache.Entry, error) {
	if l.summarize {
		if _, isRead := l.cache.Lookup(from.Path, tables.Version); !isRead {
			if entry, err := l.cache.Entry(ctx, from.Path, tables.Version+" summary", l.builder(ctx, from, ingest.BuildSummary)); err == nil {
				return entry, nil
			}
		}
	}
	return l.cache.Entry(ctx, from.Path, tables.Version, l.builder(ctx, from, ingest.Build))
}

// builder returns the function that fills a file's cache entry.
func (l loader) builder(ctx context.Context, from source.File, build func(context.Context, ingest.Format, ingest.Input, int64) error) func(dir string) error {
	return func(dir string) error {
		head, err := source.ReadHead(from.Path)
		if err != nil {
			return err
		}
		input := ingest.Input{Path: from.Path, Label: from.Label, Dir: dir, Exporter: l.exporter, Workers: l.workers, Progress: l.progress}
		return build(ctx, formatOfHead(head), input, l.memory)
	}
}
