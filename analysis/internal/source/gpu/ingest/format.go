package ingest

import (
	"cmp"
	"context"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/diagnostics"
)

// A Format reads one kind of trace file. It is all that the rest of the source knows of that kind.
type Format interface {
	// Name is recorded in the tables' meta.
	Name() string
	// Detect reports whether a file that starts with head, inflated if it is gzip, is certainly of this format.
	Detect(head []byte) bool
	// Read feeds a file's events to a builder. It returns a fault of the file's content as a *FileError.
	Read(ctx context.Context, input Input, into *Builder) error
	// ReadOriginal returns an event as the file at path has it. Dir is the file's cache entry.
	ReadOriginal(path, dir string, origin tables.Origin) (tables.Original, error)
	// Options says how to have its profiler record each thing, in words that complete "capture with".
	Options() map[tables.Option]string
	// Codes lists the codes of its FileErrors.
	Codes() []diagnostics.Code
}

// An Exported format has files that another program must export before they can be read. Read starts it, if it may.
type Exported interface {
	// ExportNames returns the paths that the export of such a file usually has, and nil for any other file.
	ExportNames(path string, head []byte) []string
}

// An Input is a file to read.
type Input struct {
	Path     string
	Label    string        // The path as the user would write it.
	Exporter string        // The program that may be started to export the file; empty if none may.
	Dir      string        // The cache entry that is being made. A format may keep files of its own there.
	Workers  int           // The goroutines that reading may use.
	Progress func(n int64) // Is told of every n bytes that are read from the file. It is never nil.
}

// A FileError is a fault of a file's content.
type FileError struct {
	Code diagnostics.Code
	Err  error
	Hint string // What would help; it may be empty.
	// NoTrace says that the file was never meant as a trace, so that a folder's other files can be read without it.
	NoTrace bool
	// MayBeTrace says that only its name speaks for that: its content could not be read, and may be a rank's trace.
	MayBeTrace bool
}

func (e *FileError) Error() string { return e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Build reads a file, and writes its cache entry. Its events may take so many bytes of memory; 0 is no limit.
func Build(ctx context.Context, format Format, input Input, memory int64) error {
	builder := NewBuilder(memory)
	builder.meta.Format = format.Name()
	if err := format.Read(ctx, input, builder); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return builder.Write(ctx, input.Dir)
}
