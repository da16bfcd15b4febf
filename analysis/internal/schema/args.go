package schema

// Args are the values given for a verb's fields, by name: a string for Text, an int64 for Integer,
// a bool for Boolean, and for List a []string whose items are trimmed and not empty.
// The getters return the zero value for a key that is absent.
type Args map[string]any

// Has reports whether the key has a value.
func (a Args) Has(key string) bool { return a[key] != nil }

// Text returns the value of a Text field.
func (a Args) Text(key string) string { return get[string](a, key) }

// Int returns the value of an Integer field.
func (a Args) Int(key string) int64 { return get[int64](a, key) }

// Bool returns the value of a Boolean field.
func (a Args) Bool(key string) bool { return get[bool](a, key) }

// List returns the items of a List field. The caller must not change them.
func (a Args) List(key string) []string { return get[[]string](a, key) }

func get[T any](a Args, key string) T {
	value, _ := a[key].(T)
	return value
}
