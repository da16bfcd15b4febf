// Package kineto reads the JSON traces of PyTorch's profiler, plain or gzip. It is the only package that knows their spellings.
package kineto

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"veloq-lsp/analysis/internal/human"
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

	decoded, _ := decode(text)
	events := &eventReader{builder: into, symbolsByTable: map[int][]symbol{}}
	found, err := scan.Scan(ctx, decoded, scan.Options{Workers: input.Workers, MaxValue: into.MaxEventSize()}, events.addBatch)
	if errors.Is(err, scan.ErrTooLarge) {
		return fmt.Errorf("%w of %s, which follows from the memory limit up to 256 MiB", err, human.Bytes(int64(into.MaxEventSize())))
	} else if err != nil {
		return err
	}
	describe(into.Meta(), found, input.Path)
	into.Meta().Survey.Raw = events.elements
	return nil
}

// decode returns a JSON text as UTF-8, and whether it has a byte order mark. One without a mark starts with ASCII,
// and is spared the decoder's copying, since it may have many gigabytes.
func decode(text io.Reader) (decoded io.Reader, marked bool) {
	buffered := bufio.NewReader(text)
	if first, err := buffered.Peek(1); err != nil || first[0] < utf8.RuneSelf {
		return buffered, false
	}
	return textfile.AsUTF8(buffered), true
}
