// Package nsys reads the SQLite exports of NVIDIA Nsight Systems, plain or gzip, and has nsys export a report first.
// It is the only package that knows their tables.
//
// An export also holds the profiled program's environment, arguments and output. Nothing of those leaves this package
// but the rank and the number of ranks.
package nsys

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/diagnostics"
)

// Format is the ingest.Format of these files.
type Format struct{}

// The first bytes of an export and of a report.
const (
	exportMagic = "SQLite format 3\x00"
	reportMagic = "NVIDIA Tegra Profiler Report "
)

// Name implements ingest.Format.
func (Format) Name() string { return "nsys" }

// Detect implements ingest.Format. It claims every SQLite file, since the list of its tables may lie anywhere in it.
func (Format) Detect(head []byte) bool {
	return bytes.HasPrefix(head, []byte(exportMagic)) || isReport(head)
}

func isReport(head []byte) bool { return bytes.HasPrefix(head, []byte(reportMagic)) }

// Codes implements ingest.Format.
func (Format) Codes() []diagnostics.Code { return codes }

// Read implements ingest.Format.
func (Format) Read(ctx context.Context, input ingest.Input, into *ingest.Builder) (err error) {
	// An export that is made here is never kept, because it holds the program's environment.
	scratch := filepath.Join(input.Dir, "scratch")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	info, err := os.Stat(input.Path)
	if err != nil {
		return err
	}
	head, err := source.ReadHead(input.Path)
	if err != nil {
		return err
	}
	path, err := unpack(ctx, input.Path, info.Size(), scratch)
	if err == nil && isReport(head) {
		path, err = export(ctx, input, path, scratch)
	}
	if err != nil {
		return err
	}
	return withDatabase(ctx, path, progressAs(info.Size(), input.Progress), func(db *database) error {
		return readExport(db, input, into)
	})
}

// progressAs turns the share of an export that has been read into bytes of the user's file, which may be far smaller.
func progressAs(size int64, progress func(n int64)) func(share float64) {
	var told int64
	return func(share float64) {
		if done := int64(min(share, 1) * float64(size)); done > told {
			progress(done - told)
			told = done
		}
	}
}
