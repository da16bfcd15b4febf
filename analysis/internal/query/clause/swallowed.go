package clause

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/spelling"
)

// Text is compared with whatever follows the operator. These checks refuse a literal that was meant as something else,
// since a clause with != would otherwise hold for every row.

// maxSwallowed bounds the end of a literal in which a second condition is looked for.
const maxSwallowed = 512

// CheckSecondCondition reports an unquoted literal that ends in a condition on one of the columns. It comes of joining
// two conditions with "and", or of indenting a list's second item so far that YAML joins it to the first.
func (cs Columns) CheckSecondCondition(c Clause) error {
	written := c.Literal.Written
	if written != c.Literal.Text && !strings.Contains(c.Literal.Text, written[:1]) {
		return nil
	}
	for at := max(1, len(written)-maxSwallowed); at < len(written); at++ {
		if !strings.ContainsAny(written[at-1:at], " \t\n,;&|") || written[at] == ' ' {
			continue
		}
		second, err := Parse(Expect, written[at:])
		if _, known := cs.Find(Unquote(second.Term.Name.Text)); err != nil || !known && !second.JudgesRows() {
			continue
		}
		problem := c.Problem(Invalid, "%q is read as part of the value %q, not as a second condition", second.Item, written).
			Pointing(second.Item).WithHint("give each condition an item of its own; all of them must hold")
		value := strings.TrimRight(written[:at], " \t\n,;&-")
		words := strings.Fields(value)
		if len(words) > 1 && strings.EqualFold(words[len(words)-1], "and") {
			value = strings.TrimSpace(value[:len(value)-len("and")])
		}
		if len(words) > 0 && !strings.EqualFold(words[len(words)-1], "or") && !strings.HasSuffix(value, "|") {
			problem = problem.WithFix("Make it two conditions", c.split(c.Item[:c.LiteralWord().start]+value, second.Item))
		}
		return problem.WithFix("Compare with the whole text", c.Rewrite(c.LiteralWord(), `"`+written+`"`))
	}
	return nil
}

// split returns the edit that puts two items in the place of the clause.
func (c Clause) split(first, second string) source.KeyEdit {
	at := max(slices.IndexFunc(c.Items, func(item string) bool { return strings.TrimSpace(item) == c.Item }), 0)
	return source.Set(c.Key, slices.Concat(c.Items[:at], []string{first, second}, c.Items[min(at+1, len(c.Items)):]))
}

// otherWords has, for some values of enumerated columns, what people write in their place.
var otherWords = map[string]string{
	"new": "added", "gone": "removed", "deleted": "removed", "missing": "removed", "same": "both", "unchanged": "both", "changed": "both",
}

// checkValue reports a literal that a column with these values can never equal.
func (c Clause) checkValue(values []string) error {
	if slices.Contains(values, c.Literal.Text) {
		return nil
	}
	problem := c.Problem(Invalid, "%s is never %q", c.Term.Name.Text, c.Literal.Text).Pointing(c.Literal.Written).
		WithHint("its values are %s", strings.Join(values, ", "))
	lower := strings.ToLower(c.Literal.Text)
	near, ok := spelling.Nearest(lower, values)
	if other := otherWords[lower]; slices.Contains(values, other) {
		near, ok = other, true
	}
	if ok {
		return problem.WithFix("Use "+near, c.Rewrite(c.LiteralWord(), near))
	}
	for _, value := range values[:min(len(values), 3)] {
		problem = problem.WithFix("Use "+value, c.Rewrite(c.LiteralWord(), value))
	}
	return problem
}
