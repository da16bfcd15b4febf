package query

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
func (cs columns) unsuitedLiteral(c clause, v value) source.Problem {
	var names []string
	for _, u := range unitsOf(v.kind) {
		names = append(names, u.name)
	}
	takes := "takes " + strings.Join(names, ", ")
	if names[0] == "" {
		takes = "takes a plain number"
	}
	left := strings.TrimSpace(strings.TrimRight(c.item[:c.literalWord().start], " \t"+operatorCharacters))
	if c.literal.number == nil {
		return c.problem(invalidClause, "%q is not a number", c.literal.written).Pointing(c.literal.written).WithHint("%q %s", left, takes)
	}
	problem := c.problem(wrongUnit, "the unit of %q does not suit %q", c.literal.written, left)
	if c.literal.unit == "" {
		problem = c.problem(wrongUnit, "%q has no unit", c.literal.written)
	}
	problem = problem.Pointing(c.literal.written).WithHint("%q %s", left, takes)
	if edit, title, ok := cs.suitedTerm(c); ok {
		return problem.WithFix(title, edit)
	}
	if strings.ContainsAny(c.literal.unit, "0123456789") { // As in 1e6 or 1_000: the number is not what was meant.
		return problem
	}

	near, ofTime := source.SpelledUnit(c.literal.unit)
	if !ofTime {
		near = unitNames[strings.ToLower(c.literal.unit)]
	}
	switch {
	case slices.Contains(names, near) && near != "":
		names = []string{near}
	case v.kind == result.Duration && c.literal.unit == "" && strings.HasSuffix(c.term.name.text, "_ns"):
		names = []string{"ns", "us", "ms"}
	case v.kind == result.Duration && c.literal.unit == "":
		names = []string{"ms", "us", "ns"}
	case len(names) > 1 && len(c.literal.unit) < 2: // One letter is near to everything.
		names = nil
	case len(names) > 1:
		near, _ = spelling.Nearest(c.literal.unit, names)
		names = slices.DeleteFunc(names, func(name string) bool { return name != near })
	}
	for _, name := range names {
		fixed := c.literal.digits() + name
		problem = problem.WithFix("Use "+fixed, c.rewrite(c.literalWord(), fixed))
	}
	return problem
}

// suitedTerm finds the term that a literal's unit shows to be meant: idle_pct for idle < 5%, delta for change(x) < 1ms.
func (cs columns) suitedTerm(c clause) (edit source.KeyEdit, title string, ok bool) {
	found, _ := cs.find(unquote(c.term.name.text))
	suits := func(kind result.Type) bool {
		_, ok := c.literal.value(kind)
		return ok && c.literal.unit != ""
	}
	for _, call := range c.term.calls {
		switch {
		case call.text == changeCall && suits(found.Type):
			return c.rewrite(call, deltaCall), "Use delta", true
		case call.text == deltaCall && suits(result.Percent):
			return c.rewrite(call, changeCall), "Use change", true
		case call.text == changeCall:
			return edit, "", false
		}
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(found.Name, "_ns"), "_pct")
	for _, suffix := range []string{"_pct", "_ns"} {
		if sibling, ok := cs.named(stem + suffix); ok && suits(sibling.Type) {
			return c.rewrite(c.term.name, cs.short(sibling)), "Use " + cs.short(sibling), true
		}
	}
	return edit, "", false
}
