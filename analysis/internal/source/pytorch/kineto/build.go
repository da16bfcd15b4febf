// Package kineto reads one PyTorch profiler trace, derives the relations between its events,
// and writes them as the Parquet files that tables.go describes.
package kineto

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// Options say how to read a file.
type Options struct {
	Workers  int
	Memory   int64         // The bytes that the file's events may take; 0 for no limit.
	Progress func(n int64) // If set, it is told of every n bytes that are read from the file.
}

// A GzipError is a compressed stream that is damaged, or that inflates beyond all reason.
type GzipError struct{ Err error }

func (e GzipError) Error() string { return "the gzip stream is damaged: " + e.Err.Error() }
func (e GzipError) Unwrap() error { return e.Err }

// Build reads the trace at path, plain or gzip, and writes its cache entry into dir.
func Build(ctx context.Context, path, dir string, options Options) error {
	r, err := read(ctx, path, dir, options)
	if err != nil {
		return err
	}
	if r.events.count >= tidyEvents {
		defer debug.FreeOSMemory() // DuckDB comes next, and cannot use what Go keeps.
	}
	if err := r.derive(ctx); err != nil {
		return err
	}
	return r.write(ctx, dir)
}

func read(ctx context.Context, path, dir string, options Options) (_ *recording, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	counted := &countingReader{reader: file, progress: options.Progress}
	buffered := bufio.NewReaderSize(counted, 64<<10)
	var reader io.Reader = buffered
	scanning := scan.Options{Workers: options.Workers}

	head, _ := buffered.Peek(headSize)
	if err := otherFormat(head); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		inflated, openErr := gzip.NewReader(buffered)
		if openErr != nil {
			return nil, GzipError{openErr}
		}
		kept, createErr := createText(dir)
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = errors.Join(err, kept.close()) }()
		reader, scanning.Text = &inflater{reader: inflated, from: counted}, kept.add
	}

	c := newCollector(options.Memory)
	found, err := scan.Scan(ctx, reader, scanning, c.add)
	if err != nil {
		return nil, err
	}
	return c.finish(found, path), nil
}

// derive finds the relations. Each pass needs those before it.
func (r *recording) derive(ctx context.Context) error {
	var forward map[ref]ref
	eachTrack := func(pass func(*track)) func() {
		return func() {
			for _, t := range r.tracks {
				pass(t)
			}
		}
	}
	for _, pass := range []func(){
		r.sortTracks,
		eachTrack(r.nest),
		eachTrack(r.derivePaths),
		func() { forward = r.bindFlows() },
		func() {
			if len(r.callStacks) > 0 || r.hasFrames() {
				r.matchSequences(forward)
				r.stacks = make([]stacks, r.events.count)
				eachTrack(func(t *track) { r.deriveStacks(t, forward) })()
			}
		},
		r.linkWork,
		r.deriveReaches,
		r.findSteps,
		r.sumSteps,
	} {
		if err := ctx.Err(); err != nil {
			return err
		}
		pass()
		r.tidy()
	}
	return nil
}

func (r *recording) hasFrames() bool {
	for _, t := range r.tracks {
		if len(t.frames) > 0 {
			return true
		}
	}
	return false
}

type countingReader struct {
	reader   io.Reader
	count    int64
	progress func(int64)
}

func (c *countingReader) Read(buffer []byte) (int, error) {
	n, err := c.reader.Read(buffer)
	if c.count += int64(n); c.progress != nil {
		c.progress(int64(n))
	}
	return n, err
}

// Traces compress 10 to 30 times. Past freeInflation bytes, a stream that expands over maxInflation times is refused.
const (
	freeInflation = 256 << 20
	maxInflation  = 200
)

// An inflater reads a gzip stream, and tells its faults from those of the file under it.
type inflater struct {
	reader io.Reader
	from   *countingReader
	count  int64
}

func (f *inflater) Read(buffer []byte) (int, error) {
	n, err := f.reader.Read(buffer)
	if f.count += int64(n); f.count > freeInflation && f.count/maxInflation > f.from.count {
		return n, GzipError{fmt.Errorf("it expands more than %d times, as no trace does", maxInflation)}
	}
	var ofFile *os.PathError
	switch {
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &ofFile):
		return n, err
	case errors.Is(err, gzip.ErrHeader): // Padding after a whole stream.
		return n, io.EOF
	}
	return n, GzipError{err}
}
