package document

import (
	"context"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// An Explorer answers what a reader of its answers asks next, without a change to its text.
// The methods that take a context run queries, and may wait for traces.
type Explorer interface {
	// AllRows answers a query again without its verb's default limit.
	AllRows(ctx context.Context, host Host, answer string) (result.Answer, error)
	// Timeline returns the timeline that ref names. The error says why there is none.
	Timeline(ctx context.Context, host Host, ref result.TimelineRef) (Timeline, error)
	// AddTimeline adds a query whose timeline shows one row of an answer.
	AddTimeline(answer string, row int) (diagnostics.Fix, bool)

	// CanDrill reports whether a row has a closer query, whether or not the document asks it already.
	CanDrill(answer string, row int) bool
	// Drilled returns the name of the query that looks closer at a row, if the document has it. [Driller.Drill] then adds none.
	Drilled(answer string, row int) (diagnostics.Span, bool)
}

// A Timeline is an answer with the chart result.Tracks.
type Timeline struct {
	Answer result.Answer
	Moment *result.Moment // What to show at first, if it is the timeline of a row.
	// Inspect returns the details of the event in one of its rows.
	Inspect func(ctx context.Context, row int) (result.Answer, error)
}

// A PathCompleter offers the files that may be named at an offset. Unlike a Completer, it lists a folder.
type PathCompleter interface {
	CompletePaths(offset int) []result.Completion
}
