// Package query opens traces and answers queries about them: it runs a verb, and then applies
// per, baseline, where, expect, sort and limit in SQL. It knows no YAML, and no source by name.
package query

import (
	"context"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// An Engine answers queries. It is safe for concurrent use.
// Its errors are for cancellation and bugs, unless a method says otherwise.
type Engine interface {
	// Sources lists the sources in order of registration.
	Sources() []source.Source
	// Fields returns all the keys of a verb: its own, then those that every table takes.
	Fields(source.Verb) []schema.Field
	// Codes lists the codes of the engine and of its sources.
	Codes() []diagnostics.Code

	// Open finds and reads a trace, or shares one that is open and whose files have not changed.
	// Reading goes on briefly after ctx ends, so that an edit does not restart a long read.
	// A fault of the files is returned as a source.Problem. Either way watch gets the paths that matter.
	Open(ctx context.Context, ref TraceRef, watch func(paths ...string), progress func(done, total int64)) (Trace, error)
	// Indexed reports whether a trace is open or in the cache, so that Open would not have to read it.
	Indexed(ctx context.Context, ref TraceRef) bool
	// Index finds a trace, and writes a shard of its index. It returns the index's folder.
	Index(ctx context.Context, ref TraceRef, job source.IndexJob, progress func(done, total int64)) (string, error)

	// Check returns what the text alone shows to be wrong with a query. It does no IO.
	Check(from source.Source, verb source.Verb, args schema.Args) []source.Problem
	// Run answers a query, from memory if it has been asked of the same files before.
	// The outcome has all the query's problems, those of Check included, but not the trace's warnings.
	// A required key that is missing is the caller's to report: such a query is only checked.
	Run(ctx context.Context, query Query) (Outcome, error)
	// Ask opens a trace, answers one query and lets the trace go. Every fault, the trace's included,
	// is among the outcome's problems, and the trace's warnings are too.
	// The value of the key baseline is a path, the query's Trace and Baseline are ignored, and progress may be nil.
	Ask(ctx context.Context, query Query, ref TraceRef, progress func(done, total int64)) (Outcome, error)

	// Close stops what is running and closes the traces. The store stays open.
	Close()
}

// A TraceRef is a trace as a user names it.
type TraceRef struct {
	Dir      string   // What relative patterns are relative to.
	Patterns []string // Files, folders and globs, in which ~ and ${VAR} expand.
	Runs     bool     // Each file or folder that the patterns match is one run of the job.
	Source   string   // If set, the source to read it with; otherwise its content tells.
	Steps    string
	Classes  []source.Class
	Peaks    map[string]float64
	Capture  string // If set, the pattern of a trace in which the graphs that this one replays were captured.

	forSummary bool // See source.Request.ForSummary. Only Ask knows all that a trace will be asked.
}

// A Trace is one user's hold on an open trace.
type Trace interface {
	Source() source.Source
	// Files lists the absolute paths of its files.
	Files() []string
	Headline() string
	Warnings() []source.Problem
	// Values is source.Trace's. It may still be called after Release.
	Values(key string, args schema.Args) []schema.Choice
	Starters() []source.Starter
	// Annotate is source.Annotator's; a trace that is none has no notes. The baseline may be nil.
	Annotate(ctx context.Context, baseName string, baseline Trace) ([]document.SourceNote, error)
	// Release ends the hold. The engine keeps a few released traces open for the next evaluation.
	Release()
}

// A Query is a verb with its keys, and the traces that it is asked of.
type Query struct {
	Source   source.Source
	Verb     source.Verb
	Args     schema.Args // As given, without the fields' defaults.
	Trace    Trace       // Nil for a verb that reads none.
	Baseline Trace       // Nil without the key baseline.

	BaselineRuns bool // For Ask: each file or folder that the baseline's path matches is one run.
	// AllRows sets aside the verb's default limit, as an export does. The query's own limit still holds.
	AllRows bool
}

// An Outcome is all that running a query gave.
type Outcome struct {
	Answer   result.Answer // Without a name or a span.
	Problems []source.Problem
	// Columns are the names that where, expect and sort can use.
	Columns []schema.Choice
	// Pin is an item for expect that this answer meets with some headroom; empty if there is none.
	Pin string
	// Drill returns a query that looks closer at a row of the answer. It may be nil.
	Drill func(row int) (source.Starter, bool)
	// FollowUps, if there are any, are the queries to offer in place of those that drill into the first rows.
	FollowUps []source.Starter
}
