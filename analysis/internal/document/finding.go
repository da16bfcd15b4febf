package document

import (
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/diagnostics"
)

// A Starter is a query to add to a spec.
type Starter struct {
	Name    string
	Comment string // What it answers, in one line.
	Verb    string
	Args    schema.Args
}

// A Finding is something to fix in a function of the user's program.
type Finding struct {
	Code            diagnostics.Code
	Message, Remedy string
	// Queries look into it further. The trace's source proposes them.
	Queries []Starter
	// Fixes add those queries to Spec, which is the document that names the trace. That document fills both in.
	Fixes []diagnostics.Fix
	Spec  File
}

// A FindingHolder shows findings as its diagnostics. Their fixes change another file, so the diagnostics cannot carry them.
type FindingHolder interface {
	// FindingOf returns the finding that one of the document's diagnostics shows.
	FindingOf(diagnostics.Diagnostic) (Finding, bool)
}
