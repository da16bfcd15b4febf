package kineto

import (
	"errors"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/inflate"
	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

var codes explain.Catalog

var (
	codeEmpty = codes.Add(diagnostics.Error, "pytorch.trace.empty", "The trace file is empty.",
		"It has no bytes, or is gzip of none. Some exporters of late 2025 wrote such files. Capture the trace again.")
	codeParseJSON = codes.Add(diagnostics.Error, "pytorch.trace.parse-json", "The file cannot be read as JSON.",
		"It does not begin with an object or an array, or it breaks off before `traceEvents`. "+
			"A trace is what `torch.profiler`'s `export_chrome_trace` or `tensorboard_trace_handler` writes.")
	codeNotATrace = codes.Add(diagnostics.Error, "pytorch.trace.missing-trace-events", "The file is JSON, but no profiler trace.",
		"A trace is an object with the array `traceEvents`, or that array alone. "+
			"Execution traces (`nodes`) and memory timelines are other formats.")
	codeGzip = codes.Add(diagnostics.Error, "compression.gzip", "The trace's gzip stream is damaged.",
		"Its header or checksum is wrong, or it expands far more than any trace does. Copy or capture the file again. "+
			"A stream that is only cut short is read, with a warning.")
)

// fileError gives the code of a fault of the file at path. It returns any other error as it is.
func fileError(err error, path string) error {
	_, badGzip := errors.AsType[inflate.Error](err)
	switch {
	case errors.Is(err, scan.ErrEmpty):
		return &ingest.FileError{Code: codeEmpty, Err: err}
	case errors.Is(err, scan.ErrNoEvents):
		return &ingest.FileError{Code: codeNotATrace, Err: err, NoTrace: true}
	case errors.Is(err, scan.ErrNotJSON):
		// A file that is named like a trace may not be left out: its rank would silently go missing from the totals.
		return &ingest.FileError{Code: codeParseJSON, Err: err, NoTrace: !strings.Contains(filepath.Base(path), "trace"), MayBeTrace: true}
	case errors.Is(err, scan.ErrCutShort), errors.Is(err, scan.ErrTooLarge):
		return &ingest.FileError{Code: codeParseJSON, Err: err}
	case badGzip:
		return &ingest.FileError{Code: codeGzip, Err: err}
	}
	return err
}
