package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// This file has what is particular to a catalog that Ferrum exported.

// isExported reports whether Ferrum wrote a catalog.
func isExported(catalog site) bool { return !catalog.get("engine_providers").absent() }

// optionalInExports are the keys that only some revisions of Ferrum write, and those that are ours.
var optionalInExports = []string{"execution_semantics", "fixed_tensor_work", "checkpoint", "extra_weights"}

// requireAll reports the keys that a record of an exported catalog lacks.
func (r *reader) requireAll(s site, record schema.Field) {
	for _, field := range record.Fields {
		if s.get(field.Name).absent() && s.sound() && !slices.Contains(optionalInExports, field.Name) {
			r.add(s, missingField.At(s.headSpan(), "the key %s is missing, and an exported catalog gets no defaults", field.Name))
		}
	}
}

// ignoreUnknownKeys takes the keys that the field tables lack out of an exported catalog, and returns one warning
// for each of their names. Ferrum adds fields without changing a version, so they are no mistake of the user's.
func (f *file) ignoreUnknownKeys(catalog *syntax.Node, checker schema.Checker) (warnings []diagnostics.Diagnostic) {
	unknown := map[diagnostics.Span]bool{}
	for _, d := range checker.Check(catalog, catalogField) {
		if d.Code == unknownField.Name {
			unknown[d.Span] = true
		}
	}
	var firsts []*syntax.Node
	places := map[string]int{}
	removeKeys(catalog, func(key *syntax.Node) bool {
		if !unknown[key.Span] {
			return false
		}
		if places[key.Text] == 0 {
			firsts = append(firsts, key)
		}
		places[key.Text]++
		f.ignored = append(f.ignored, key.Span.Start)
		return true
	})
	slices.Sort(f.ignored)
	for _, key := range firsts {
		d := unknownField.At(key.Span, "the unknown key %.80q is ignored in %s", key.Text, human.Plural(places[key.Text], "place")).
			WithHint("a newer Ferrum may have added it; the plan and its fingerprints leave it out")
		d.Severity = diagnostics.Warning
		warnings = append(warnings, d)
	}
	return warnings
}

// removeKeys removes, at any depth, the entries whose keys are unwanted.
func removeKeys(node *syntax.Node, unwanted func(key *syntax.Node) bool) {
	node.Pairs = slices.DeleteFunc(slices.Clone(node.Pairs), func(pair syntax.Pair) bool { return unwanted(pair.Key) })
	for _, pair := range node.Pairs {
		removeKeys(pair.Value, unwanted)
	}
	for _, item := range node.Items {
		removeKeys(item, unwanted)
	}
}

// hasIgnoredKeys reports whether the value lost an unknown key. If so, the fingerprint that Ferrum gave it cannot be checked.
func (s site) hasIgnoredKeys() bool { return s.node != nil && anyWithin(s.file.ignored, s.node.Span) }
