package gpu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/store/cache"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/cores"
)

// Open implements source.Source.
func (s Source) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	captures := slices.DeleteFunc(slices.Clone(request.Files), func(f source.File) bool { return !f.Capture })
	request.Files = slices.DeleteFunc(slices.Clone(request.Files), func(f source.File) bool { return f.Capture })
	if len(request.Files) == 0 {
		return nil, source.NewProblem(codeRead, "", "%s holds only the trace that is named as its capture", request.Path)
	}
	var captured *trace.Trace
	var err error
	if len(captures) > 0 {
		captured, err = s.open(ctx, source.Request{Path: captures[0].Label, Files: captures, Store: request.Store, Progress: request.Progress}, nil)
		if err != nil {
			return nil, err
		}
	}
	opened, err := s.open(ctx, request, captured)
	if err != nil {
		return nil, err
	}
	return verbs.Opened{Trace: opened}, nil
}

// open reads a trace. It takes over the trace of its graphs' capture, which may be nil, even if it fails.
func (s Source) open(ctx context.Context, request source.Request, captured *trace.Trace) (*trace.Trace, error) {
	names := trace.NewNames()
	var leftOut []source.Problem
	request.Files, leftOut = chooseFiles(request.Files)
	files, warnings, err := s.loadFiles(ctx, request, names, captured != nil || request.Files[0].Capture)
	if err != nil {
		for _, f := range files {
			f.Entry.Release()
		}
		if captured != nil {
			captured.Close()
		}
		return nil, err
	}
	return trace.Open(ctx, request, files, names, append(leftOut, warnings...), captured)
}

// loadFiles takes the files from an index, or else reads them into the cache, a file to a core. It returns those that it holds even if it fails.
func (s Source) loadFiles(ctx context.Context, request source.Request, names *trace.Names, withCapture bool) ([]*trace.File, []source.Problem, error) {
	l := s.newLoader(request, names)
	l.scansAtOnce = request.Steps != "" || withCapture

	files, faults := make([]*trace.File, len(request.Files)), make([]error, len(request.Files))
	notIndexed := make([]error, len(request.Files))
	workers := pool.New().WithMaxGoroutines(l.atOnce)
	for i, f := range request.Files {
		workers.Go(func() {
			var entry *cache.Entry
			if entry, notIndexed[i] = l.indexEntry(f); entry == nil {
				entry, faults[i] = l.entry(ctx, f)
			}
			if faults[i] == nil {
				files[i], faults[i] = l.fileOf(f, entry)
			}
		})
	}
	workers.Wait()
	unused := unusedEntries{}
	for i, f := range files {
		if f != nil {
			unused.add(f.File, notIndexed[i])
		}
	}
	files = slices.DeleteFunc(files, func(f *trace.File) bool { return f == nil })

	var skipped []string
	mayBeTraces := false
	for i, err := range faults {
		f := request.Files[i]
		if fault, ok := errors.AsType[*ingest.FileError](err); ok && fault.NoTrace && f.Found && len(files) > 0 {
			skipped, mayBeTraces = append(skipped, f.Label), mayBeTraces || fault.MayBeTrace
		} else if err != nil {
			return files, nil, fileProblem(err, f)
		}
	}
	if len(skipped) == 0 {
		return files, unused.notes(), nil
	}
	warning := source.NewProblem(codeSkipped, "", "left out %s without profiler events: %s", human.Plural(len(skipped), "file"), human.List(skipped))
	if mayBeTraces {
		warning = warning.AsLostData()
	}
	return files, append(unused.notes(), warning), nil
}

// A loader reads files into the cache. Its workers and memory are for each file.
type loader struct {
	cache       *cache.Cache
	index       cache.IndexFormat
	names       *trace.Names
	exporter    string
	summarize   bool // A summary of the file will do.
	scansAtOnce bool // Opening the trace reads its events.
	atOnce      int  // How many files are read at once.
	workers     int
	memory      int64
	namesLimit  int64 // For the names of all the files together.
	progress    func(n int64)
}

// newLoader shares the cores and the memory among the files of a request, which has at least one.
func (s Source) newLoader(request source.Request, names *trace.Names) loader {
	var size int64
	var done atomic.Int64
	for _, f := range request.Files {
		if info, err := os.Stat(f.Path); err == nil {
			size += info.Size()
		}
	}
	atOnce := min(cores.Count, len(request.Files))
	return loader{
		cache: request.Store.Cache, index: trace.IndexFormat(request.Store), names: names, exporter: s.Exporter, summarize: wantsSummary(request),
		atOnce:     atOnce,
		workers:    min(max(cores.Count/atOnce, 1), 8), // One goroutine collects for them, and cannot keep up with more.
		namesLimit: request.Store.MemoryLimit(),
		memory:     request.Store.MemoryLimit() / int64(atOnce),
		progress:   func(n int64) { request.Progress(min(done.Add(n), size), size) },
	}
}

// fileOf makes a file of a trace from its entry, which it takes over even if it fails.
func (l loader) fileOf(from source.File, entry *cache.Entry) (*trace.File, error) {
	dir := entry.DirWith(openingFiles...)
	meta, err := tables.ReadMeta(dir)
	if err == nil {
		err = l.names.Load(dir)
	}
	if err != nil {
		entry.Release()
		return nil, &store.Error{Phase: store.Opening, Err: err}
	}
	if size := l.names.Bytes(); size > l.namesLimit {
		entry.Release()
		return nil, ingest.MemoryError{Limit: l.memory, Cause: human.Bytes(size) + " of names in all the trace's files"}
	}
	format := firstFormat(func(format ingest.Format) bool { return format.Name() == meta.Format })
	return &trace.File{File: from, Meta: meta, Entry: entry, Options: format.Options(), ReadOriginal: func(origin tables.Origin) (tables.Original, error) {
		return format.ReadOriginal(from.Path, entry.Dir(), origin)
	}}, nil
}

func formatOfHead(head []byte) ingest.Format {
	return firstFormat(func(format ingest.Format) bool { return format.Detect(head) })
}

// firstFormat returns the first format that passes a test, or else the first of all.
func firstFormat(test func(ingest.Format) bool) ingest.Format {
	return formats[max(slices.IndexFunc(formats, test), 0)]
}

func fileProblem(err error, f source.File) error {
	var ofContent *ingest.FileError
	var tooLarge ingest.MemoryError
	var ofSystem *fs.PathError
	var code diagnostics.Code
	var hint string
	switch {
	case errors.As(err, &ofContent):
		code, hint = ofContent.Code, ofContent.Hint
	case errors.As(err, &tooLarge):
		code, hint = codeTooManyEvents, trace.RaiseMemoryLimit
	case errors.As(err, &ofSystem) && ofSystem.Path == f.Path:
		code, err = codeRead, ofSystem.Err
	default:
		return fmt.Errorf("%s: %w", f.Label, err)
	}
	return withExportFix(source.NewProblem(code, "", "%s: %v", f.Label, err).WithCause(err).WithHint("%s", hint), f)
}
