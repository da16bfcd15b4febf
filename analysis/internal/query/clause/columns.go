package clause

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/spelling"
)

// What a baseline adds to each row: the status, and three objects with a field for each quantity.
const (
	StatusColumn   = "status"
	BaselineObject = "baseline"
	DeltaObject    = "delta"
	ChangeObject   = "change_pct"
)

// ComparisonObjects lists those three objects.
var ComparisonObjects = []string{BaselineObject, DeltaObject, ChangeObject}

// A Column is one of an answer's, and where it comes from.
type Column struct {
	relation.Column
	Object string // For one that a baseline adds: baselineObject, deltaObject or changeObject.
	Of     string // For such a column, the verb's own that it is about.
}

// SQL returns the column's quoted name.
func (c Column) SQL() relation.SQL { return relation.Ident(c.Name) }

// IsFloat reports whether the column's numbers can have fractions.
func (c Column) IsFloat() bool { return c.Float || c.Type == result.Percent }

// IsQuantity reports whether a type's cells measure something, so that they can be summed and subtracted.
func IsQuantity(kind result.Type) bool {
	return kind == result.Number || kind == result.Duration || kind == result.Bytes || kind == result.Percent
}

// Columns are those that an answer hands out.
type Columns []Column

// Visible returns the columns that are not hidden.
func Visible(all []relation.Column) Columns {
	var visible Columns
	for _, c := range all {
		if !c.Hidden {
			visible = append(visible, Column{Column: c})
		}
	}
	return visible
}

// Named returns the column that has exactly this name.
func (cs Columns) Named(name string) (Column, bool) {
	i := slices.IndexFunc(cs, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return Column{}, false
	}
	return cs[i], true
}

// Find returns the column that a user means: "total" is total_ns, and "name" is axes.name.
func (cs Columns) Find(name string) (Column, bool) {
	for _, full := range []string{name, name + "_ns", name + "_bytes", name + "_pct"} { // Tables leave these endings out.
		if c, ok := cs.Named(full); ok {
			return c, true
		}
	}
	for _, c := range cs {
		if _, field, nested := strings.Cut(c.Name, "."); nested && c.Object == "" && (field == name || field == name+"_ns") {
			return c, true
		}
	}
	return Column{}, false
}

// Short returns the shortest way to write a column in a clause.
func (cs Columns) Short(c Column) string {
	name := strings.TrimSuffix(c.Name, "_ns")
	if name == "" || name == RowsTerm || name[0] == '-' || strings.ContainsAny(name, " \t():,"+operatorCharacters) {
		return `"` + c.Name + `"`
	}
	_, field, _ := strings.Cut(name, ".")
	for _, candidate := range []string{field, name} {
		if found, ok := cs.Find(candidate); ok && found.Name == c.Name && candidate != "" {
			return candidate
		}
	}
	return c.Name
}

// Choices lists the columns that clauses can use, those that a table shows first.
func (cs Columns) Choices() []schema.Choice {
	var choices []schema.Choice
	for _, detail := range []bool{false, true} {
		for _, c := range cs {
			if c.Type != result.JSON && c.Detail == detail {
				choices = append(choices, schema.Choice{Value: cs.Short(c), Doc: c.Doc})
			}
		}
	}
	return choices
}

// Labels returns the columns that tell people which row is meant: the names and ids before the first figure.
func (cs Columns) Labels() (labels Columns) {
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
func (cs Columns) resolve(c Clause) (Column, error) {
	name := Unquote(c.Term.Name.Text)
	found, ok := cs.Find(name)
	if ok && found.Type == result.JSON {
		return found, c.Problem(Invalid, "%q holds a list or an object, which %s cannot use", name, c.Key)
	}
	if ok {
		return found, nil
	}
	object, field, _ := strings.Cut(name, ".")
	if _, compared := cs.Named(StatusColumn); !compared {
		if _, own := cs.Find(field); name == StatusColumn || own && slices.Contains(ComparisonObjects, object) {
			return found, c.MissingBaseline()
		}
	}
	var listed []string
	for _, known := range cs {
		if known.Type != result.JSON && known.Object == "" {
			listed = append(listed, cs.Short(known))
		}
	}
	problem := c.Problem(unknownColumn, "the answer has no column %q", name).Pointing(c.Term.Name.Text).
		WithHint("its columns are %s", strings.Join(listed, ", "))
	if near, ok := cs.nearest(c); ok {
		problem = problem.WithFix("Use "+near, c.Rewrite(c.Term.Name, near))
	}
	return found, problem
}

// nearest returns the name that a clause most likely meant, among those that suit its literal if there are any.
func (cs Columns) nearest(c Clause) (string, bool) {
	var suited, others []string
	for _, known := range cs {
		_, fits := c.Literal.Value(known.Type)
		switch {
		case known.Type == result.JSON:
		case fits && IsQuantity(known.Type):
			suited = append(suited, cs.Short(known), known.Name)
		default:
			others = append(others, cs.Short(known), known.Name)
		}
	}
	if c.Key == Expect && len(c.Term.Calls) == 0 {
		others = append(others, RowsTerm)
	}
	if near, ok := spelling.Nearest(c.Term.Name.Text, suited); ok {
		return near, true
	}
	return spelling.Nearest(c.Term.Name.Text, others)
}
