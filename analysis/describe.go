package analysis

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

// A Source is a family of trace files, and the questions that it answers.
type Source struct {
	Name, Doc string
	Verbs     []Verb
	// AliasOf is set if this is only another name for a source. A [Question] then takes that source's name.
	AliasOf string
}

// A Verb is one kind of question.
type Verb struct {
	Name, Doc string
	Keys      []Key
	NoTrace   bool // It reads no trace.
}

// A Key is one key of a query, and so one flag of its command.
type Key struct {
	Name       string
	Doc        string // Markdown.
	Kind       KeyKind
	Default    string // As a user would write it; empty for none.
	Choices    []string
	Required   bool
	Positional bool // On the command line its values follow the trace, without a flag.
}

// KeyKind is the type of a key's value.
type KeyKind string

// The kinds of key.
const (
	TextKey    KeyKind = "text"
	IntegerKey KeyKind = "int"
	BooleanKey KeyKind = "bool"
	ListKey    KeyKind = "list"
)

var keyKinds = map[schema.Kind]KeyKind{schema.Text: TextKey, schema.Integer: IntegerKey, schema.Boolean: BooleanKey, schema.List: ListKey}

// Sources describes every source and its verbs. It reads no file.
func Sources() []Source {
	w := New(Options{})
	defer w.Close()
	var all []Source
	for _, from := range w.engine.Sources() {
		described := Source{Name: from.Name(), Doc: from.Doc()}
		for _, verb := range from.Verbs() {
			described.Verbs = append(described.Verbs, describeVerb(verb, w.engine.Fields(verb)))
		}
		all = append(all, described)
		if aliased, ok := from.(source.Aliased); ok {
			for _, alias := range aliased.Aliases() {
				all = append(all, Source{Name: alias.Name, Doc: alias.Doc, Verbs: described.Verbs, AliasOf: from.Name()})
			}
		}
	}
	return all
}

func describeVerb(verb source.Verb, fields []schema.Field) Verb {
	described := Verb{Name: verb.Name, Doc: verb.Doc, NoTrace: verb.NoTrace}
	for _, field := range fields {
		described.Keys = append(described.Keys, Key{
			Name: field.Name, Doc: field.Doc, Kind: keyKinds[field.Kind], Default: field.Default,
			Choices: schema.Values(field.Choices), Required: field.Required, Positional: field.Positional,
		})
	}
	return described
}

// Codes lists every code that a document or a query can get, by name.
func Codes() []diagnostics.Code {
	w := New(Options{})
	defer w.Close()
	codes := slices.Concat(fileCodes, w.engine.Codes())
	for _, kind := range w.kinds {
		codes = append(codes, kind.Codes()...)
	}
	slices.SortStableFunc(codes, func(a, b diagnostics.Code) int { return cmp.Compare(a.Name, b.Name) })
	// A source whose files are also documents lists its codes in both roles.
	return slices.Compact(codes)
}
