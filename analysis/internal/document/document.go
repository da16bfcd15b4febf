// Package document defines what a kind of document offers, and what it may ask of its host.
package document

import (
	"context"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// HeadSize is how much of a file's start a Kind is shown.
const HeadSize = 4096

// A File is a document's text at one moment: UTF-8, without a byte order mark.
type File struct {
	Path string // Absolute.
	Text string
}

// A Kind is a kind of document, such as the query spec.
type Kind interface {
	// Match reports whether the file at path, which starts with head, is of this kind.
	Match(path string, head []byte) bool
	// Parse does no IO and never fails: what is wrong with the text is in the document's diagnostics.
	Parse(File) Document
	// Codes lists the codes that the kind's documents raise.
	Codes() []diagnostics.Code
}

// A Document is one parsed text. It is safe for concurrent use.
// Hover, completion and the rest are the optional interfaces in features.go.
type Document interface {
	// Diagnostics returns what is wrong with the text alone.
	Diagnostics() []diagnostics.Diagnostic
	// Evaluate does the slow work, and emits each part as it is ready, from any goroutine.
	// It is called at most once, so the document may keep what it learns for its other methods.
	// The error is for cancellation and bugs: anything a user can mend is a diagnostic.
	Evaluate(ctx context.Context, host Host, emit func(result.Part)) error
}

// A Host lends an evaluation its files and workers. It is safe for concurrent use.
type Host interface {
	// ReadFile returns another document's text, unsaved edits included.
	// The asking document is evaluated again when that file changes, appears or vanishes.
	ReadFile(path string) (File, error)
	// Watch has the document evaluated again when one of these files, or an entry of one of these folders, changes.
	Watch(paths ...string)
	// Workers is how many goroutines an evaluation should keep busy.
	Workers() int
	// Progress announces long work. Call report as it proceeds, and end once when it is over.
	Progress(title string) (report func(done, total int64), end func())
}
