package result

import "veloq-lsp/diagnostics"

// An Answer is the outcome of one query, or one table of another kind of document.
type Answer struct {
	Name     string           // The query's name; unique within its document.
	Span     diagnostics.Span // The text that asked for it.
	Headline string           // The finding in a few words, verdict first.
	// WideHeadline, if set, is Headline with its names spelled out, for a place that has more room than a hint.
	WideHeadline string
	// Scope says what the figures are of, a fact each: the trace, the baseline, per step, and the filters.
	Scope []string

	Table *Table // Nil if the query failed, or if Data stands in for it.
	Data  any    // The whole of the envelope's data, for a verb that returns no table.

	// Links has, for some rows of Table, the source code that the row is about.
	Links map[int]SourceLine

	Source, Verb string     // Such as "pytorch" and "stats"; empty for a table that is no query's.
	TracePath    string     // As the user wrote it.
	TraceSpan    *TraceSpan // Nil for a trace without times.
	Auxiliary    any        // The envelope's data.auxiliary, if any.
	Budgets      []Budget   // The verdict on each item of expect, if the query got as far as judging them.
	Remarks      []string   // Sentences that tell people what Auxiliary tells programs.
	Warnings     []Note
	Error        *Note // The first thing that is wrong with the query, a missed budget included.
}

// A TraceSpan is the time that a trace covers, in nanoseconds.
type TraceSpan struct {
	Origin int64 `json:"origin_ns"`
	Span   int64 `json:"span_ns"`
}

// A Note is a diagnostic that has no place in a text.
type Note struct {
	Code      string
	Message   string
	Hint      string
	Chain     []string // Underlying causes, outermost first.
	NextSteps []NextStep
	// Warning, if set, is a code under which an envelope repeats this error's message in meta.warnings.
	Warning string
	// LostData marks a warning that says that data which bears on the figures is missing. No budget passes on such figures.
	LostData bool `json:"-"`
}

// A NextStep is a command line that would work instead.
type NextStep struct {
	Hint    string `json:"hint"`
	Command string `json:"command"`
}

// A SourceLine is a place in the user's program, as a trace recorded it.
type SourceLine struct {
	File     string // Possibly relative to an unknown root, or a path of another machine.
	Line     int    // From 1.
	Function string // If set, Line is this function's first line.
	Code     string // The text of the line, if that was recorded. It finds the line again after edits.
}

// A Part is one independent piece of a document's evaluation, such as one query's outcome.
// A later part with the same key replaces it.
type Part struct {
	Key         string
	Diagnostics []diagnostics.Diagnostic
	Hints       []Hint
	Answers     []Answer
}
