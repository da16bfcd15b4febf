package spec

import (
	"maps"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// A key is an entry of a mapping that a field describes.
type key struct {
	syntax.Pair
	inherited bool // It stands in defaults.
}

// keys are by field name.
type keys map[string]key

// readKeys returns a mapping's entries by field, and a diagnostic for each that names no field.
// A misspelled key counts as the key that it resembles, so that its one mistake causes no others, and mending it uncovers none.
func (s *spec) readKeys(mapping *syntax.Node, fields []schema.Field) (keys, []diagnostics.Diagnostic) {
	read := keys{}
	var unknown []diagnostics.Diagnostic
	for _, pair := range mapping.Pairs {
		if _, ok := schema.Find(fields, pair.Key.Text); ok {
			read[pair.Key.Text] = key{Pair: pair}
			continue
		}
		if len(unknown) == schema.MaxUnknownKeys {
			continue
		}
		d, meant := s.checker.Unknown(mapping, pair, fields)
		if _, taken := read[meant]; len(d.Fixes) > 0 && !taken {
			read[meant] = key{Pair: pair}
		}
		unknown = append(unknown, d)
	}
	return read, unknown
}

// withDefaults returns a query's keys: its own, and the defaults among fields that it does not hide.
func (s *spec) withDefaults(own keys, fields []schema.Field) keys {
	all := maps.Clone(own)
	for _, field := range fields {
		inherited, hasDefault := s.defaults[field.Name]
		k, given := own[field.Name]
		switch {
		case hasDefault && given && isOff(k.Value):
			delete(all, field.Name)
		case hasDefault && !given && !excluded(field, fields, own.isOn):
			all[field.Name] = inherited
		}
	}
	return all
}

// off is the value with which a query does without a default.
const off = syntax.Raw("null")

func isOff(value *syntax.Node) bool {
	return value.Kind == syntax.Null && value.Span.Start < value.Span.End
}

// isOn reports whether a field has a value other than null and false.
func (ks keys) isOn(field schema.Field) bool {
	k, given := ks[field.Name]
	if !given || isOff(k.Value) {
		return false
	}
	value, _ := field.Decode(k.Value)
	return value != false
}

// excluded reports whether a field that cannot stand beside this one is on.
func excluded(field schema.Field, fields []schema.Field, isOn func(schema.Field) bool) bool {
	for _, other := range fields {
		if (other.Excludes == field.Name || field.Excludes == other.Name) && isOn(other) {
			return true
		}
	}
	return false
}
