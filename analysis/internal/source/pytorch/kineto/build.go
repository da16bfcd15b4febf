// Package kineto reads one PyTorch profiler trace, derives the relations between its events,
// and writes them as the Parquet files that tables.go describes.
package kineto

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/inflate"
	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
	"veloq-lsp/analysis/internal/textfile"
)

// Options say how to read a file.
type Options struct {
	Workers  int
	Memory   int64         // The bytes that the file's events may take; 0 for no limit.
	Progress func(n int64) // If set, it is told of every n bytes that are read from the file.
}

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
	buffered := bufio.NewReader(watchedReader{ctx, file, options.Progress})
	var reader io.Reader = buffered

	head, _ := buffered.Peek(headSize)
	if err := otherFormat(head); err != nil {
		return nil, err
	}
	if textfile.IsGzip(head) {
		index, createErr := os.OpenFile(filepath.Join(dir, indexFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = errors.Join(err, index.Close()) }()
		if reader, err = inflate.NewReader(buffered, index); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}

	c := newCollector(options.Memory)
	found, err := scan.Scan(ctx, reader, scan.Options{Workers: options.Workers}, c.add)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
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

// A watchedReader reports its progress, and ends with its context: some gzip streams give no text for as long as they last.
type watchedReader struct {
	ctx      context.Context
	reader   io.Reader
	progress func(int64)
}

func (w watchedReader) Read(buffer []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.reader.Read(buffer)
	if w.progress != nil {
		w.progress(int64(n))
	}
	return n, err
}
