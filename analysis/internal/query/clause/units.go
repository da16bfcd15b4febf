package clause

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/spelling"
)

// unitNames are the words that people write for a unit other than one of time.
var unitNames = map[string]string{
	"k": "KiB", "m": "MiB", "g": "GiB", "byte": "B", "bytes": "B", "pct": "%", "percent": "%",
}

// unsuitedLiteral explains a literal that v cannot be compared with, and offers what may have been meant.
func (cs Columns) unsuitedLiteral(c Clause, v Value) source.Problem {
	var names []string
	for _, u := range UnitsOf(v.Kind) {
		names = append(names, u.Name)
	}
	takes := "takes " + strings.Join(names, ", ")
	if names[0] == "" {
		takes = "takes a plain number"
	}
	left := strings.TrimSpace(strings.TrimRight(c.Item[:c.LiteralWord().start], " \t"+operatorCharacters))
	if c.Literal.Number == nil {
		return c.Problem(Invalid, "%q is not a number", c.Literal.Written).Pointing(c.Literal.Written).WithHint("%q %s", left, takes)
	}
	problem := c.Problem(wrongUnit, "the unit of %q does not suit %q", c.Literal.Written, left)
	if c.Literal.Unit == "" {
		problem = c.Problem(wrongUnit, "%q has no unit", c.Literal.Written)
	}
	problem = problem.Pointing(c.Literal.Written).WithHint("%q %s", left, takes)
	if edit, title, ok := cs.suitedTerm(c); ok {
		return problem.WithFix(title, edit)
	}
	if strings.ContainsAny(c.Literal.Unit, "0123456789") { // As in 1e6 or 1_000: the number is not what was meant.
		return problem
	}

	near, ofTime := source.SpelledUnit(c.Literal.Unit)
	if !ofTime {
		near = unitNames[strings.ToLower(c.Literal.Unit)]
	}
	switch {
	case slices.Contains(names, near) && near != "":
		names = []string{near}
	case v.Kind == result.Duration && c.Literal.Unit == "" && strings.HasSuffix(c.Term.Name.Text, "_ns"):
		names = []string{"ns", "us", "ms"}
	case v.Kind == result.Duration && c.Literal.Unit == "":
		names = []string{"ms", "us", "ns"}
	case len(names) > 1 && len(c.Literal.Unit) < 2: // One letter is near to everything.
		names = nil
	case len(names) > 1:
		near, _ = spelling.Nearest(c.Literal.Unit, names)
		names = slices.DeleteFunc(names, func(name string) bool { return name != near })
	}
	for _, name := range names {
		fixed := c.Literal.digits() + name
		problem = problem.WithFix("Use "+fixed, c.Rewrite(c.LiteralWord(), fixed))
	}
	return problem
}

// suitedTerm finds the term that a literal's unit shows to be meant: idle_pct for idle < 5%, delta for change(x) < 1ms.
func (cs Columns) suitedTerm(c Clause) (edit source.KeyEdit, title string, ok bool) {
	found, _ := cs.Find(Unquote(c.Term.Name.Text))
	suits := func(kind result.Type) bool {
		_, ok := c.Literal.Value(kind)
		return ok && c.Literal.Unit != ""
	}
	for _, call := range c.Term.Calls {
		switch {
		case call.Text == ChangeCall && suits(found.Type):
			return c.Rewrite(call, DeltaCall), "Use delta", true
		case call.Text == DeltaCall && suits(result.Percent):
			return c.Rewrite(call, ChangeCall), "Use change", true
		case call.Text == ChangeCall:
			return edit, "", false
		}
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(found.Name, "_ns"), "_pct")
	for _, suffix := range []string{"_pct", "_ns"} {
		if sibling, ok := cs.Named(stem + suffix); ok && suits(sibling.Type) {
			return c.Rewrite(c.Term.Name, cs.Short(sibling)), "Use " + cs.Short(sibling), true
		}
	}
	return edit, "", false
}
