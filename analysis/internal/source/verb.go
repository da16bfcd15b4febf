package source

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/result"
)

// A Verb is one kind of question. Its functions get Args with the fields' defaults filled in,
// beside the keys that every table takes (per, baseline, where, expect, sort and limit).
type Verb struct {
	Name string
	Doc  string // One sentence.
	// Fields are the verb's own keys.
	Fields []schema.Field
	// Limit is the default number of rows; 0 for all of them, up to the engine's cap.
	Limit int64

	// FitsLimit marks a verb that merges its rows to keep within the key limit, which it is always given.
	FitsLimit bool
	// Omits lists those of the keys that every table takes which mean nothing for this verb's rows.
	Omits []string

	NoTable bool // It returns Relation.Data, and takes none of the keys for tables.
	NoTrace bool // It reads no trace: its functions get a nil one.
	// Volatile marks a verb whose answer depends on more than the trace, so that it is never remembered.
	Volatile bool
	// IsSummary reports whether a query with these keys, as they were given, needs no more of a trace than Request.ForSummary promises.
	// It may be nil.
	IsSummary func(schema.Args) bool
	// Peek, if it returns a relation, answers without the trace being opened.
	Peek func(context.Context, schema.Args, Request) (*relation.Relation, error)

	// Bind reads the keys, once for each trace of a run. It is called with a nil trace for what the text alone shows.
	Bind func(schema.Args, Trace) BoundQuery
	// Filters are the keys that narrow the rows, in the order in which to blame them for an empty answer.
	// Without any, an empty answer is no cause for a warning.
	Filters []string
	// Link returns the source code that a row is about. It may be nil.
	Link func(table *result.Table, row int) (result.SourceLine, bool)
	// Timeline is nil for a source that has none.
	Timeline *Timeline
}

// A BoundQuery is a verb with its keys read, for one trace. Its functions are called only if no problem is an error.
type BoundQuery struct {
	// Problems is all that is wrong with the keys.
	Problems []Problem
	// Plan returns the rows, or the statement that yields them. Its error may be a Problem.
	Plan func(context.Context) (relation.Relation, error)
	// Headline states the finding of a table that has rows, verdict first. If it is nil, the rows are counted.
	Headline func(*result.Table) string
	// Drill returns a query that looks closer at a row. It may be nil.
	Drill func(table *result.Table, row int) (Starter, bool)
	// Remarks explains the rows that are shown, in a paragraph each. They come before the relation's own. It may be nil.
	Remarks func(*result.Table) []string
	// FollowUps returns the queries to offer for a table, in place of those that drill into its first rows. It may be nil.
	FollowUps func(*result.Table) []Starter
	// Unrecorded says how to capture what the filter with this key asks for, if the trace has none of it at all. It may be nil.
	Unrecorded func(key string) string
}

// Funcs implements a verb whose keys are simple enough to be read where they are used. Only Plan is required.
type Funcs struct {
	Check    func(schema.Args, Trace) []Problem
	Plan     func(context.Context, schema.Args, Trace) (relation.Relation, error)
	Headline func(schema.Args, Trace, *result.Table) string
	Drill    func(args schema.Args, trace Trace, table *result.Table, row int) (Starter, bool)
}

// Bind serves as [Verb.Bind].
func (f Funcs) Bind(args schema.Args, trace Trace) BoundQuery {
	bound := BoundQuery{Plan: func(ctx context.Context) (relation.Relation, error) { return f.Plan(ctx, args, trace) }}
	if f.Check != nil {
		bound.Problems = f.Check(args, trace)
	}
	if f.Headline != nil {
		bound.Headline = func(table *result.Table) string { return f.Headline(args, trace, table) }
	}
	if f.Drill != nil {
		bound.Drill = func(table *result.Table, row int) (Starter, bool) { return f.Drill(args, trace, table, row) }
	}
	return bound
}
