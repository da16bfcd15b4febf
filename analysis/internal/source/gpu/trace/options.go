package trace

import (
	"cmp"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// HowToCapture says how to have the file's profiler record something, in words that complete "capture with".
func (f *File) HowToCapture(option tables.Option) string {
	return cmp.Or(f.Options[option], string(option))
}

// HowToCapture is that of the trace's first file. The files of one job come from one profiler.
func (t *Trace) HowToCapture(option tables.Option) string { return t.Files[0].HowToCapture(option) }
