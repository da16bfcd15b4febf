package schema

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
)

// Form returns the form of a OneOf that has node's shape, or any other field itself, and whether the shape fits.
// Of several mappings, the one that knows most of the node's keys wins.
func (f Field) Form(node *syntax.Node) (Field, bool) {
	switch f.Kind {
	case OneOf:
		best, most := f, -1
		for _, option := range f.Fields {
			if form, fits := option.Form(node); fits && form.score(node) > most {
				best, most = form, form.score(node)
			}
		}
		best.Name = f.Name
		return best, most >= 0 && node.Kind != syntax.Null
	case Record, Map:
		return f, node.Kind == syntax.Mapping || node.Kind == syntax.Null
	case Sequence:
		return f, node.Kind == syntax.Sequence || node.Kind == syntax.Null
	case List:
		return f, node.Kind == syntax.Sequence || node.Kind == syntax.Scalar
	}
	return f, f.Kind == Any || node.Kind == syntax.Scalar
}

func (f Field) score(node *syntax.Node) (score int) {
	if _, err := f.Decode(node); err == nil {
		return 1
	}
	for _, pair := range node.Pairs {
		if _, known := Find(f.Fields, pair.Key.Text); known {
			score += 2
		} else if f.Kind == Map {
			score++
		}
	}
	return score
}

// elem returns the field of a collection's values.
func (f Field) elem() Field {
	switch {
	case f.Kind == List:
		return Field{Name: f.Name, Doc: f.Doc, Choices: f.Choices}
	case f.Elem == nil:
		return Field{Kind: Any}
	}
	return *f.Elem
}

// forms returns a OneOf's forms at any depth, or the field itself.
func (f Field) forms() []Field {
	if f.Kind != OneOf {
		return []Field{f}
	}
	var forms []Field
	for _, option := range f.Fields {
		forms = append(forms, option.forms()...)
	}
	return forms
}

// At returns the field at the end of a path.
func (f Field) At(path []syntax.Step) (Field, bool) {
	if len(path) == 0 {
		return f, true
	}
	for _, form := range f.forms() {
		inner, ok := Field{}, false
		switch isKey := path[0].Index < 0; {
		case isKey && form.Kind == Record:
			inner, ok = Find(form.Fields, path[0].Key)
		case isKey && form.Kind == Map, !isKey && (form.Kind == Sequence || form.Kind == List):
			inner, ok = form.elem(), true
		}
		if ok {
			if inner, ok = inner.At(path[1:]); ok {
				return inner, true
			}
		}
	}
	return Field{}, false
}

// Type says in words what the field takes: "a whole number".
func (f Field) Type() string {
	var types []string
	for _, form := range f.forms() {
		if !slices.Contains(types, typeNames[form.Kind]) {
			types = append(types, typeNames[form.Kind])
		}
	}
	return strings.Join(types, " or ")
}

var typeNames = map[Kind]string{
	Text: "text", Integer: "a whole number", Boolean: "true or false", List: "a list",
	Record: "a mapping", Map: "a mapping", Sequence: "a list", Any: "any value",
}
