package source

import (
	"fmt"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A Problem is a fault of a query or a trace. It names keys, never spans,
// so that a spec and the command line can each say it in their own terms.
type Problem struct {
	result.Note
	Severity diagnostics.Severity
	Key      string // The key at fault; empty for the query or the trace as a whole.
	Item     string // If set, the part of the key's value that is at fault, such as one item of a list.
	Part     string // If set, the word of Item to point at, such as the column of a clause.
	Fixes    []Fix  // The most likely one first.
	// AwaitsTrace marks a problem of the text whose fixes need the trace. A document shows it once that is read, or has failed.
	AwaitsTrace bool
}

// A Fix is a titled change to a query's keys.
type Fix struct {
	Title string
	Edits []KeyEdit
}

// A KeyEdit changes one key of a query.
type KeyEdit struct {
	Key string
	// Value is the key's new value, of a type that schema.Args holds. Nil removes the key.
	Value any
	// Item, if set, is the part of the value to replace. Value is then a string, or nil to remove a list's item.
	Item string
}

// Set gives a key a value, adding the key if need be.
func Set(key string, value any) KeyEdit { return KeyEdit{Key: key, Value: value} }

// Remove removes a key.
func Remove(key string) KeyEdit { return KeyEdit{Key: key} }

// Replace replaces one part of a key's value.
func Replace(key, item, with string) KeyEdit { return KeyEdit{Key: key, Item: item, Value: with} }

// NewProblem returns a problem of the given code with a key.
func NewProblem(code diagnostics.Code, key, format string, args ...any) Problem {
	return Problem{
		Note:     result.Note{Code: code.Name, Message: fmt.Sprintf(format, args...)},
		Severity: code.Severity,
		Key:      key,
	}
}

func (p Problem) Error() string { return p.Message }

// At returns p narrowed to one part of its key's value.
func (p Problem) At(item string) Problem { p.Item = item; return p }

// Pointing returns p narrowed to one word of its item.
func (p Problem) Pointing(part string) Problem { p.Part = part; return p }

// AsLostData returns p as a warning that data which bears on the figures is missing, so that no budget passes on them.
// It is for the warnings of a trace, and through its Note for those of a relation.
func (p Problem) AsLostData() Problem { p.LostData = true; return p }

// WithHint returns p with advice on what would work.
func (p Problem) WithHint(format string, args ...any) Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

// WithCause returns p with one more underlying cause.
func (p Problem) WithCause(err error) Problem {
	p.Chain = append(p.Chain[:len(p.Chain):len(p.Chain)], err.Error())
	return p
}

// WithFix returns p with one more fix.
func (p Problem) WithFix(title string, edits ...KeyEdit) Problem {
	p.Fixes = append(p.Fixes[:len(p.Fixes):len(p.Fixes)], Fix{Title: title, Edits: edits})
	return p
}
