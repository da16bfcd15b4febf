// Package kineto reads the JSON traces of PyTorch's profiler, plain or gzip. It is the only package that knows their spellings.
package kineto

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/inflate"
	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// Format is the ingest.Format of these traces.
type Format struct{}

// Name implements ingest.Format.
func (Format) Name() string { return "kineto" }

// Detect implements ingest.Format.
func (Format) Detect(head []byte) bool { return bytes.Contains(head, []byte(`"traceEvents"`)) }

// Codes implements ingest.Format.
func (Format) Codes() []diagnostics.Code { return codes }

// Read implements ingest.Format.
func (Format) Read(ctx context.Context, input ingest.Input, into *ingest.Builder) error {
	return fileError(read(ctx, input, into), input.Path)
}

func read(ctx context.Context, input ingest.Input, into *ingest.Builder) (err error) {
	file, err := os.Open(input.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(ingest.WatchedReader(ctx, file, input.Progress))
	var text io.Reader = buffered

	head, _ := buffered.Peek(headSize)
	if err := otherFormat(head); err != nil {
		return err
	}
	if textfile.IsGzip(head) {
		index, createErr := os.OpenFile(filepath.Join(input.Dir, indexFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, index.Close()) }()
		if text, err = inflate.NewReader(buffered, index); err != nil {
			return err
		}
	}

	events := &eventReader{builder: into, symbolsByTable: map[int][]symbol{}}
	found, err := scan.Scan(ctx, text, scan.Options{Workers: input.Workers}, events.addBatch)
	if err != nil {
		return err
	}
	describe(into.Meta(), found, input.Path)
	into.Meta().Survey.Raw = events.elements
	return nil
}
