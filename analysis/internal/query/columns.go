package query

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/spelling"
)

// A column is one of an answer's, and where it comes from.
type column struct {
	store.Column
	object string // For one that a baseline adds: baselineObject, deltaObject or changeObject.
	of     string // For such a column, the verb's own that it is about.
}

func (c column) sql() store.SQL { return store.Ident(c.Name) }
func (c column) floating() bool { return c.Float || c.Type == result.Percent }

// isQuantity reports whether a type's cells measure something, so that they can be summed and subtracted.
func isQuantity(kind result.Type) bool {
	return kind == result.Number || kind == result.Duration || kind == result.Bytes || kind == result.Percent
}

// columns are those that an answer hands out.
type columns []column

func visibleColumns(all []store.Column) columns {
	var visible columns
	for _, c := range all {
		if !c.Hidden {
			visible = append(visible, column{Column: c})
		}
	}
	return visible
}

func (cs columns) named(name string) (column, bool) {
	i := slices.IndexFunc(cs, func(c column) bool { return c.Name == name })
	if i < 0 {
		return column{}, false
	}
	return cs[i], true
}

// find returns the column that a user means: "total" is total_ns, and "name" is axes.name.
func (cs columns) find(name string) (column, bool) {
	for _, full := range []string{name, name + "_ns", name + "_bytes", name + "_pct"} { // Tables leave these endings out.
		if c, ok := cs.named(full); ok {
			return c, true
		}
	}
	for _, c := range cs {
		if _, field, nested := strings.Cut(c.Name, "."); nested && c.object == "" && (field == name || field == name+"_ns") {
			return c, true
		}
	}
	return column{}, false
}

// short returns the shortest way to write a column in a clause.
func (cs columns) short(c column) string {
	name := strings.TrimSuffix(c.Name, "_ns")
	if name == "" || name == rowsTerm || name[0] == '-' || strings.ContainsAny(name, " \t():,"+operatorCharacters) {
		return `"` + c.Name + `"`
	}
	_, field, _ := strings.Cut(name, ".")
	for _, candidate := range []string{field, name} {
		if found, ok := cs.find(candidate); ok && found.Name == c.Name && candidate != "" {
			return candidate
		}
	}
	return c.Name
}

// choices lists the columns that clauses can use, those that a table shows first.
func (cs columns) choices() []schema.Choice {
	var choices []schema.Choice
	for _, detail := range []bool{false, true} {
		for _, c := range cs {
			if c.Type != result.JSON && c.Detail == detail {
				choices = append(choices, schema.Choice{Value: cs.short(c), Doc: c.Doc})
			}
		}
	}
	return choices
}

// labels returns the columns that tell people which row is meant: the names and ids before the first figure.
func (cs columns) labels() (labels columns) {
	const few = 3
	for _, c := range cs {
		switch {
		case c.Detail:
		case len(labels) == few || c.Type != result.Text && c.Type != result.ID:
			return labels
		default:
			labels = append(labels, c)
		}
	}
	return labels
}

// resolve returns the column of a clause's term. The error is a source.Problem.
func (cs columns) resolve(c clause) (column, error) {
	name := unquote(c.term.name.text)
	found, ok := cs.find(name)
	if ok && found.Type == result.JSON {
		return found, c.problem(invalidClause, "%q holds a list or an object, which %s cannot use", name, c.key)
	}
	if ok {
		return found, nil
	}
	object, field, _ := strings.Cut(name, ".")
	if _, compared := cs.named(statusColumn); !compared {
		if _, own := cs.find(field); name == statusColumn || own && slices.Contains(comparisonObjects, object) {
			return found, c.missingBaseline()
		}
	}
	var listed []string
	for _, known := range cs {
		if known.Type != result.JSON && known.object == "" {
			listed = append(listed, cs.short(known))
		}
	}
	problem := c.problem(unknownColumn, "the answer has no column %q", name).Pointing(c.term.name.text).
		WithHint("its columns are %s", strings.Join(listed, ", "))
	if near, ok := cs.nearest(c); ok {
		problem = problem.WithFix("Use "+near, c.rewrite(c.term.name, near))
	}
	return found, problem
}

// nearest returns the name that a clause most likely meant, among those that suit its literal if there are any.
func (cs columns) nearest(c clause) (string, bool) {
	var suited, others []string
	for _, known := range cs {
		_, fits := c.literal.value(known.Type)
		switch {
		case known.Type == result.JSON:
		case fits && isQuantity(known.Type):
			suited = append(suited, cs.short(known), known.Name)
		default:
			others = append(others, cs.short(known), known.Name)
		}
	}
	if c.key == keyExpect && len(c.term.calls) == 0 {
		others = append(others, rowsTerm)
	}
	if near, ok := spelling.Nearest(c.term.name.text, suited); ok {
		return near, true
	}
	return spelling.Nearest(c.term.name.text, others)
}
