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

	NoTable bool // It returns Relation.Data, and takes none of the keys for tables.
	NoTrace bool // It reads no trace: its functions get a nil one.
	// Volatile marks a verb whose answer depends on more than the trace, so that it is never remembered.
	Volatile bool
	// Peek, if it returns a relation, answers without the trace being opened.
	Peek func(context.Context, schema.Args, Request) (*relation.Relation, error)

	// Check returns all that is wrong with the arguments; the first error is the one that an envelope reports.
	// It is called with a nil trace for what the text alone shows, and again with the trace. It may be nil.
	Check func(schema.Args, Trace) []Problem
	// BeforeLimit lists the codes that an envelope reports ahead of a bad limit, and BeforeOpening
	// those that it reports ahead of a trace that cannot be read.
	BeforeLimit, BeforeOpening []string
	// Unrecorded says how to capture what the filter with this key asks for, if the trace has none of it at all. It may be nil.
	Unrecorded func(args schema.Args, trace Trace, key string) string
	// Plan is called only with arguments that passed Check. Its error may be a Problem.
	Plan func(context.Context, schema.Args, Trace) (relation.Relation, error)

	// Headline states the finding of a table that has rows, verdict first. If nil, the rows are counted.
	Headline func(schema.Args, Trace, *result.Table) string
	// Filters are the keys that narrow the rows, in the order in which to blame them for an empty answer.
	// Without any, an empty answer is no cause for a warning.
	Filters []string
	// Drill returns a query that looks closer at a row. It may be nil.
	Drill func(args schema.Args, trace Trace, table *result.Table, row int) (Starter, bool)
	// Link returns the source code that a row is about. It may be nil.
	Link func(table *result.Table, row int) (result.SourceLine, bool)
}

// LimitTooSmall is the code of a limit below 1, after the source's name and a dot.
const LimitTooSmall = "query.limit-too-small"
