package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
)

// Decode returns the values of a mapping's keys. It leaves out what [Checker.Check] reports,
// and the fields whose kind Args cannot hold.
func Decode(mapping *syntax.Node, fields []Field) Args {
	args := Args{}
	for _, field := range fields {
		if node := mapping.Get(field.Name); node != nil {
			if value, err := field.Decode(node); err == nil {
				args[field.Name] = value
			}
		}
	}
	return args
}

// Decode returns a node's value as Args holds it. Quotes make no difference.
// The items of a sequence are taken whole, so that is how to write one that holds a comma.
func (f Field) Decode(node *syntax.Node) (any, error) {
	switch {
	case node.Kind == syntax.Scalar:
		return f.Parse(node.Text)
	case node.Kind != syntax.Sequence || f.Kind != List:
		return nil, f.mismatch(describe(node))
	}
	items := []string{}
	for _, item := range node.Items {
		if item.Kind != syntax.Scalar {
			return nil, fmt.Errorf("an item of %s is text, not %s", f.label(), describe(item))
		}
		if text := strings.TrimSpace(item.Text); text != "" {
			items = append(items, text)
		}
	}
	return items, nil
}

// Parse returns the value of words given for the field on a command line. A List joins them all,
// split at commas; any other kind takes the last. A Boolean without words is true.
func (f Field) Parse(words ...string) (any, error) {
	if f.Kind == List {
		items := []string{}
		for _, word := range words {
			items = append(items, SplitList(word)...)
		}
		return items, nil
	}
	if len(words) == 0 && f.Kind == Boolean {
		return true, nil
	} else if len(words) == 0 {
		return nil, f.mismatch("nothing")
	}
	word := words[len(words)-1]
	switch f.Kind {
	case Text:
		return word, nil
	case Integer:
		n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(word), "_", ""), 10, 64)
		if errors.Is(err, strconv.ErrRange) {
			return nil, fmt.Errorf("%.40s is too large for %s", word, f.label())
		} else if err == nil {
			return n, nil
		}
	case Boolean:
		switch strings.ToLower(strings.TrimSpace(word)) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
	}
	return nil, f.mismatch(fmt.Sprintf("%.40q", word))
}

func (f Field) mismatch(found string) error {
	if found == "nothing" {
		return fmt.Errorf("%s needs a value: %s", f.label(), f.Type())
	}
	return fmt.Errorf("%s takes %s, not %s", f.label(), f.Type(), found)
}

func (f Field) label() string {
	if f.Name == "" {
		return "this place"
	}
	return f.Name
}

func describe(node *syntax.Node) string {
	switch node.Kind {
	case syntax.Scalar:
		return fmt.Sprintf("%.40q", node.Text)
	case syntax.Sequence:
		return "a list"
	case syntax.Mapping:
		return "a mapping"
	}
	return "nothing"
}

// SplitList splits text at the commas that stand outside brackets and quotes. It trims the items, and drops empty ones.
func SplitList(text string) []string {
	var items []string
	for _, item := range splitAtCommas(text) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func splitAtCommas(text string) []string {
	var parts []string
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth = max(depth-1, 0)
		case (c == '"' || c == '\'') && (i == 0 || strings.ContainsAny(text[i-1:i], " ,(=<>~")):
			i += strings.IndexByte(text[i+1:], c) + 1 // A quote that is never closed is a character like any other.
		case c == ',' && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
