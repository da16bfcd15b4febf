package determinism

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// An unknownKey is a key that the format lacks, with the first place where it stands.
// Ferrum adds fields without changing the schema's version, and then writes them in every object of a kind.
type unknownKey struct {
	first  diagnostics.Span
	places int
	fields []string // Those that the first object may have.
}

func (c *checker) noteUnknown(key *syntax.Node, fields []string) {
	if c.unknown == nil {
		c.unknown = map[string]*unknownKey{}
	}
	known := c.unknown[key.Text]
	if known == nil {
		known = &unknownKey{}
		c.unknown[key.Text] = known
	}
	if known.places == 0 || key.Span.Start < known.first.Start {
		known.first, known.fields = key.Span, fields
	}
	known.places++
}

// reportUnknown gives one warning for each unknown key, however many objects have it.
func (c *checker) reportUnknown() {
	for name, key := range c.unknown {
		places := ""
		if key.places > 1 {
			places = ", in " + human.Plural(key.places, "place")
		}
		c.warn(unknownField.At(key.first, "the unknown field %s is not checked%s", quote(name), places).
			WithHint("a newer Ferrum may have added it; the fields are %s", strings.Join(slices.Sorted(slices.Values(key.fields)), ", ")))
	}
}
