// Package source defines what a source of traces offers: detection, opening, verbs and notes on source code.
// Each source is a folder below this one.
package source

import (
	"context"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// HeadSize is how much of a file's start, inflated if it is gzip, a Source is shown.
const HeadSize = 64 << 10

// A Source reads one family of trace files.
type Source interface {
	// Name is the source's command, and the first word of its codes.
	Name() string
	// Doc says in a few words what it reads.
	Doc() string
	// Detect reports whether a file that starts with head is certainly this source's.
	// A file that no source claims goes to the first one registered, which says what is wrong with it.
	Detect(head []byte) bool
	// Open reads the files. A fault of theirs is returned as a Problem.
	Open(ctx context.Context, request Request) (Trace, error)
	Verbs() []Verb
	Codes() []diagnostics.Code
}

// An Aliased source has more commands than the one of its name. Each has the same verbs, and reads the same files.
type Aliased interface{ Aliases() []Alias }

// An Alias is another command for a source.
type Alias struct{ Name, Doc string }

// A Request names the files of one trace and says how to read them.
type Request struct {
	Path  string // As the user wrote it.
	Files []File // At least one: regular files, sorted, without repeats.
	// Unread are the files that were found with them and are named like traces, but that no source reads.
	Unread []File

	Steps   string             // A glob on the names of the events that stand in for steps; may be empty.
	Classes []Class            // The user's kernel classes, in order.
	Peaks   map[string]float64 // Those of the device that the user states, by their PeakKeys.

	// ForSummary says that the trace will only be asked what a verb calls a summary, so a source may read less of it.
	ForSummary bool

	Store    *store.Store
	Progress func(done, total int64) // Never nil.
}

// A File is one file of a trace.
type File struct {
	Path  string // Absolute.
	Label string // For messages and output: the path as the user would write it, with nothing expanded.
	Found bool   // Found in a folder or by a glob, so it is skipped if it proves to be no trace.
	// Capture says that it is no part of the trace, but a trace in which the graphs that this one replays were captured.
	Capture bool
	// DeclaredRun names the run that the user declared it to be part of. It is empty if no runs were declared.
	DeclaredRun string
}

// A Class names the kernels that match one of its globs.
type Class struct {
	Name  string
	Globs []string
}

// A Trace is an opened trace. It is immutable, and safe for concurrent use until it is closed.
type Trace interface {
	// Headline says what the trace holds: "8 ranks · 4 steps · 2.3M events".
	Headline() string
	// Span is nil for a trace without times.
	Span() *result.TraceSpan
	// Warnings says what was repaired or lost in reading it.
	Warnings() []Problem
	// Values lists what the trace has for a key, the most telling first, given the query's other keys.
	// Completion calls it, so it answers from memory. It returns nil for a key that takes no values from the trace.
	Values(key string, args schema.Args) []schema.Choice
	// Starters returns the questions worth asking of this trace first. Each runs without errors.
	Starters() []Starter
	Close()
}

// A Starter is a query to add to a spec.
type Starter = document.Starter

// A Repeated is a Trace that can hold several runs of one job.
type Repeated interface {
	// Runs returns the runs that a query with these keys looks at: at least one, and each as a trace of its own
	// that is closed with this one. It also reports whether the user declared them.
	Runs(ctx context.Context, args schema.Args) (runs []Run, declared bool, err error)
}

// A Run is one of the runs of a trace.
type Run struct {
	Name  string
	Trace Trace
}

// A StepProposer is a Trace that can tell which of its events should stand in for steps.
type StepProposer interface {
	// ProposedSteps returns a glob for Request.Steps. It is empty if the trace has steps, or nothing that looks like them.
	ProposedSteps() string
}

// An Annotator is a Trace that knows things about the user's program.
type Annotator interface {
	// Annotate returns the notes on every recorded file with this base name.
	// The baseline is nil, or a trace of the same source to compare with.
	Annotate(ctx context.Context, baseName string, baseline Trace) ([]document.SourceNote, error)
}
