package schema

import (
	"strings"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// MaxUnknownKeys is how many unknown keys of one mapping are reported. One with more is something else altogether.
const MaxUnknownKeys = 50

// A Checker compares a tree with field tables, and reports under its owner's codes.
type Checker struct {
	Tree                            *syntax.Tree
	UnknownKey, MissingKey, BadType diagnostics.Code
}

// Check returns all the ways in which node, at any depth, is not what field describes. It does not look at Choices
// or Excludes, and says nothing of Broken nodes or of what a Damaged mapping lacks. A Null is an empty collection.
func (c Checker) Check(node *syntax.Node, field Field) []diagnostics.Diagnostic {
	if node == nil {
		return nil
	}
	return c.check(nil, node, field, nil)
}

// CheckPair is Check for a key's value. What the value lacks is reported on the key.
func (c Checker) CheckPair(pair syntax.Pair, field Field) []diagnostics.Diagnostic {
	return c.check(pair.Key, pair.Value, field, nil)
}

func (c Checker) check(key, node *syntax.Node, field Field, found []diagnostics.Diagnostic) []diagnostics.Diagnostic {
	if key != nil {
		field.Name = key.Text
	}
	form, fits := field.Form(node)
	switch {
	case node.Kind == syntax.Broken, form.Kind == Any, node.Kind == syntax.Null && field.Nullable:
	case !fits:
		found = append(found, c.badType(key, node, field, field.mismatch(describe(node))))
	case form.Kind == Record:
		found = c.record(key, node, form, found)
	case form.Kind == Map:
		for _, pair := range node.Pairs {
			found = c.check(pair.Key, pair.Value, form.elem(), found)
		}
	case form.Kind == Sequence, form.Kind == List && node.Kind == syntax.Sequence:
		elem := form.elem()
		elem.Name = "an item of " + field.label()
		for _, item := range node.Items {
			found = c.check(nil, item, elem, found)
		}
	default:
		if _, err := form.Decode(node); err != nil {
			found = append(found, c.badType(key, node, form, err))
		}
	}
	return found
}

func (c Checker) badType(key, node *syntax.Node, field Field, err error) diagnostics.Diagnostic {
	span := node.Span
	written := c.Tree.Text[span.Start:span.End]
	if key != nil && (written == "" || strings.Contains(written, "\n")) {
		span = key.Span
	}
	d := c.BadType.At(span, "%v", err)
	switch {
	case field.Kind == Text && written == "" && strings.HasPrefix(strings.TrimLeft(c.Tree.Text[span.End:], ": \t"), "#"):
		return d.WithHint("a # starts a comment; if the text after the colon is the value, put it in quotes")
	case field.Kind == Text && len(node.Items) == 1 && node.Items[0].Kind == syntax.Scalar:
		return d.WithFix("Use the item itself", c.Tree.Replace(node, node.Items[0].Text)...)
	case field.Kind == Text && span == node.Span && (node.Kind == syntax.Mapping || len(node.Items) > 0 && node.Items[0].Kind != syntax.Scalar):
		return d.WithFix("Add quotes", c.Tree.Replace(node, written)...)
	case field.Kind == Boolean && node.Kind == syntax.Null:
		return d.WithFix("Use true", c.Tree.Replace(node, true)...)
	case field.Kind == Boolean:
		if word, ok := spelling.Nearest(node.Text, Values(booleans)); ok {
			return d.WithFix("Use "+word, c.Tree.Replace(node, syntax.Raw(word))...)
		}
	}
	return d
}

var booleans = []Choice{{Value: "true"}, {Value: "false"}}

func (c Checker) record(key, node *syntax.Node, field Field, found []diagnostics.Diagnostic) []diagnostics.Diagnostic {
	misspelled, unknown := map[string]bool{}, 0
	for _, pair := range node.Pairs {
		if inner, ok := Find(field.Fields, pair.Key.Text); ok {
			found = c.check(pair.Key, pair.Value, inner, found)
			continue
		}
		if unknown++; unknown <= MaxUnknownKeys {
			d, meant := c.Unknown(node, pair, field.Fields)
			found, misspelled[meant] = append(found, d), true
		}
	}
	for _, inner := range field.Fields {
		if inner.Required && node.Get(inner.Name) == nil && !misspelled[inner.Name] && !node.Damaged {
			found = append(found, c.MissingKey.At(head(key, node), "the key %s is missing", inner.Name).WithHint("%s", inner.Doc))
		}
	}
	return found
}

// Unknown reports a key that is none of fields. It also returns the key that was likely meant, or "".
func (c Checker) Unknown(mapping *syntax.Node, pair syntax.Pair, fields []Field) (diagnostics.Diagnostic, string) {
	var names, absent []string
	for _, field := range fields {
		if names = append(names, field.Name); mapping.Get(field.Name) == nil {
			absent = append(absent, field.Name)
		}
	}
	d := c.UnknownKey.At(pair.Key.Span, "unknown key %.80q", pair.Key.Text).WithHint("the keys here are %s", strings.Join(names, ", "))
	meant, ok := spelling.Nearest(strings.TrimLeft(pair.Key.Text, "-"), absent)
	if !ok {
		return d, ""
	}
	d = d.WithHint("did you mean %s?", meant)
	if field, _ := Find(fields, meant); len(c.CheckPair(pair, field)) == 0 {
		d = d.WithFix("Change to "+meant, c.Tree.Rename(pair.Key, meant)...)
	}
	return d, meant
}

// head returns the small span that stands for a whole mapping.
func head(key, node *syntax.Node) diagnostics.Span {
	switch {
	case key != nil:
		return key.Span
	case len(node.Pairs) > 0 && !node.Flow:
		return node.Pairs[0].Key.Span
	}
	return diagnostics.Span{Start: node.Span.Start, End: min(node.Span.Start+1, node.Span.End)}
}
