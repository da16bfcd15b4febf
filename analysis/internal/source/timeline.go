package source

import (
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/result"
)

// A Timeline leads from the rows of a verb to its source's timeline. Its functions read no trace.
type Timeline struct {
	// Moment says what to show of a row, given the keys of the query that it answers.
	Moment func(args schema.Args, table *result.Table, row int) (result.Moment, bool)
	// Query returns a query whose timeline has the moment. Origin is the start of the trace.
	Query func(moment result.Moment, origin int64) Starter
	// Zoom returns the keys of a timeline's query with another window. Its times count from the start of the trace.
	Zoom func(args schema.Args, from, to int64) schema.Args
}
