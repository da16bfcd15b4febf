package pytorch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/source/pytorch/kineto/inflate"
	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/cores"
)

// Open implements source.Source.
func (Source) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	t := &trace{store: request.Store, path: request.Path, classes: request.Classes}
	t.names.byID = map[int64]*name{}
	err := t.load(ctx, request)
	if err == nil {
		t.describe()
		t.names.classify(request.Classes)
		err = t.findSteps(ctx, request.Steps)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// load reads the files into the cache, a file to a core, and keeps their entries.
func (t *trace) load(ctx context.Context, request source.Request) error {
	var size int64
	var done atomic.Int64
	for _, f := range request.Files {
		if info, err := os.Stat(f.Path); err == nil {
			size += info.Size()
		}
	}
	atOnce := min(cores.Count, len(request.Files))
	options := kineto.Options{
		Workers:  min(max(cores.Count/atOnce, 1), 8), // One goroutine collects for them, and cannot keep up with more.
		Memory:   t.store.MemoryLimit() / int64(atOnce),
		Progress: func(n int64) { request.Progress(min(done.Add(n), size), size) },
	}

	files, faults := make([]*file, len(request.Files)), make([]error, len(request.Files))
	workers := pool.New().WithMaxGoroutines(atOnce)
	for i, f := range request.Files {
		workers.Go(func() { files[i], faults[i] = t.loadFile(ctx, f, options) })
	}
	workers.Wait()
	t.files = slices.DeleteFunc(files, func(f *file) bool { return f == nil })

	var skipped []string
	for i, err := range faults {
		f := request.Files[i]
		if f.Found && len(t.files) > 0 && isNoTrace(err, f.Path) {
			skipped = append(skipped, f.Label)
		} else if err != nil {
			return fileProblem(err, f)
		}
	}
	if len(skipped) > 0 {
		t.warn(source.NewProblem(codeSkipped, "", "left out %s without profiler events: %s", human.Plural(len(skipped), "file"), human.List(skipped)))
	}
	return nil
}

// isNoTrace reports whether a file that failed to load may be left out of its folder.
// One that is named like a trace may not: its rank would silently go missing from the totals.
func isNoTrace(err error, path string) bool {
	return errors.Is(err, scan.ErrNoEvents) || errors.Is(err, scan.ErrNotJSON) && !strings.Contains(filepath.Base(path), "trace")
}

func (t *trace) loadFile(ctx context.Context, from source.File, options kineto.Options) (*file, error) {
	entry, err := t.store.Entry(ctx, from.Path, kineto.Version, func(dir string) error {
		return kineto.Build(ctx, from.Path, dir, options)
	})
	if err != nil {
		return nil, err
	}
	f := &file{File: from, entry: entry}
	if f.Meta, err = kineto.ReadMeta(entry.Dir()); err == nil {
		err = t.names.load(entry.Dir())
	}
	if err != nil {
		entry.Release()
		return nil, &store.Error{Phase: store.Opening, Err: err}
	}
	return f, nil
}

func fileProblem(err error, f source.File) error {
	var gzip inflate.Error
	var tooMany kineto.TooManyEventsError
	var ofFile *fs.PathError
	code := codeParseJSON
	switch {
	case errors.Is(err, scan.ErrEmpty):
		code = codeEmpty
	case errors.Is(err, scan.ErrNoEvents):
		code = codeNotATrace
	case errors.Is(err, scan.ErrNotJSON), errors.Is(err, scan.ErrCutShort), errors.Is(err, scan.ErrTooLarge):
	case errors.As(err, &gzip):
		code = codeGzip
	case errors.As(err, &tooMany):
		code = codeTooManyEvents
	case errors.As(err, &ofFile) && ofFile.Path == f.Path:
		code, err = codeRead, ofFile.Err
	default:
		return fmt.Errorf("%s: %w", f.Label, err)
	}
	return source.NewProblem(code, "", "%s: %v", f.Label, err).WithCause(err)
}
