package document

import (
	"context"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// The interfaces of this file are optional. Their methods answer at once, from the text and from what
// Evaluate has found so far; none waits for a trace or a query.

// A Hoverer explains the text at an offset, or returns nil.
type Hoverer interface {
	Hover(offset int) *result.Hover
}

// A Completer lists what may be typed at an offset.
type Completer interface {
	Complete(offset int) []result.Completion
}

// A Refactorer offers changes that mend no diagnostic.
type Refactorer interface {
	Refactorings(at diagnostics.Span) []diagnostics.Fix
}

// An Outliner lists a document's symbols.
type Outliner interface {
	Symbols() []result.Symbol
}

// A Linker lists the text that names files.
type Linker interface {
	Links() []result.Link
}

// A Navigator finds where the name at an offset is defined, and where it is used.
type Navigator interface {
	Definition(offset int) []result.Location
	References(offset int) []result.Location // Without the definition.
}

// A Referrer may include other files of its kind, and use their names. Its kind must know it by its name alone.
type Referrer interface {
	// ReferencesTo returns the uses of the name at an offset of another file. It reads files, and needs no earlier Evaluate.
	ReferencesTo(ctx context.Context, host Host, path string, offset int) []result.Location
}

// A Renamer renames the name at an offset.
type Renamer interface {
	// NameAt returns the span of the name, if it can be renamed.
	NameAt(offset int) (diagnostics.Span, bool)
	Rename(offset int, name string) ([]diagnostics.Edit, error)
}

// A Driller adds a query that looks closer at one row of an answer.
type Driller interface {
	Drill(answer string, row int) (diagnostics.Fix, bool)
}

// An Inheritor takes over what the previous version of its document knew, so that completion and hover
// have values before its own evaluation ends. Inherit is called once, before any other method,
// and must not keep previous itself alive.
type Inheritor interface {
	Inherit(previous Document)
}

// A Reporter has a JSON report of its own, complete once Evaluate has returned.
// The fields of the value stand beside "diagnostics" in the output of run.
type Reporter interface {
	Report() any
}

// A SourceNote is what a document knows of one function or line of the user's program.
type SourceNote struct {
	At       result.SourceLine
	Label    string // For an inlay hint.
	Markdown string // For a hover.
	Findings []Finding
}

// An Annotator knows things about the user's program. Unlike the others it may wait for traces.
type Annotator interface {
	// Annotate returns the notes of one trace: the first that the request accepts. It needs no earlier Evaluate.
	Annotate(ctx context.Context, host Host, request NoteRequest) ([]SourceNote, error)
}

// A NoteRequest asks for the notes on every recorded file with one base name.
type NoteRequest struct {
	BaseName    string // Such as "model.py".
	OnlyIndexed bool   // Leave out the traces that would first have to be read.
	// Accept is shown the notes of each trace that has some, until it returns true.
	Accept func([]SourceNote) bool
}

// A Keeper lets the parts that an edit did not affect stay in view until they are evaluated again.
type Keeper interface {
	// Basis returns all that the part with this key follows from, in any form that leaves positions out,
	// or "" if there is no such part. A part is kept while its basis stays the same.
	Basis(key string) string
}

// A Narrower can leave out the work of the answers that nobody asked for.
type Narrower interface {
	// Narrow keeps only these answers, with the work and the diagnostics that concern them.
	// It is called before Evaluate, and returns the names of all the answers that there were.
	Narrow(names []string) (all []string)
}
