// Package schema describes the keys of documents and verbs as tables of fields.
// Decoding, completion, hover, command-line flags, JSON Schema and the reference all come from those tables.
package schema

// Kind is the type of a field's value.
type Kind int

// The kinds. A verb's fields are of the first four, which are also command-line flags.
const (
	Text     Kind = iota
	Integer       // An int64.
	Boolean       // A flag without a value.
	List          // Texts, written as a sequence or with commas between them.
	Record        // A mapping with the keys in Fields.
	Map           // A mapping from names that the user chooses to Elem.
	Sequence      // A sequence of Elem.
	OneOf         // Any of the forms in Fields, told apart by shape.
	Any           // Checked by its owner.
)

// A Field is one key.
type Field struct {
	Name string
	Kind Kind
	Doc  string // A sentence or two of Markdown.

	Default    string // As a user would write it; empty for none.
	Required   bool
	Nullable   bool // Null stands for leaving it out.
	Positional bool // On the command line its values follow the trace, without a flag.
	// Gained marks a key that a verb did not have when other verbs already did. An older spec may give it a default
	// that was meant for those, so a default that this verb cannot take is ignored.
	Gained bool

	// Choices are the values to offer and to document. The field's owner checks them, since each has its own code.
	Choices []Choice
	// Excludes names a key that cannot stand beside this one. Giving either hides a default for the other.
	Excludes string

	Fields []Field // Of a Record or OneOf.
	Elem   *Field  // Of a Map or Sequence.
}

// A Choice is a value that a field can take.
type Choice struct{ Value, Doc string }

// Values returns the values of the choices, in order.
func Values(choices []Choice) []string {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Value
	}
	return values
}

// Find returns the field with the given name.
func Find(fields []Field, name string) (Field, bool) {
	for _, field := range fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}
