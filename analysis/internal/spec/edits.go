package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// editQuery returns the edits of text that change one query's keys, and no other query's:
// a default is overridden, not changed.
func (s *spec) editQuery(r *reading, changes []source.KeyEdit) []diagnostics.Edit {
	if len(changes) == 1 && changes[0].Key == keySteps { // That is a key of the query's trace.
		return s.setSteps(r.query.trace, changes[0].Value)
	}
	values, order := applyChanges(r.args, changes)
	isOn := func(field schema.Field) bool {
		if value, changed := values[field.Name]; changed {
			return value != nil && value != false
		}
		return !r.keys[field.Name].inherited && r.keys.isOn(field)
	}

	var edits []diagnostics.Edit
	var entries []syntax.Entry
	for _, name := range order {
		field, _ := schema.Find(r.verb.fields, name)
		k, given := r.keys[name]
		_, hasDefault := s.defaults[name]
		value, written := values[name], name
		own := given && !k.inherited
		if own {
			written = k.Key.Text // It may be misspelled.
		}
		switch {
		case value == nil && hasDefault && !excluded(field, r.verb.fields, isOn):
			entries = append(entries, syntax.Entry{Key: written, Value: off})
		case value == nil:
			entries = append(entries, syntax.Entry{Key: written})
		case own && !s.tree.Merged(r.query.Value, k.Pair):
			edits = append(edits, s.editValue(k.Value, value)...)
		default:
			entries = append(entries, syntax.Entry{Key: written, Value: inStyleOf(nil, value)})
		}
	}
	return append(edits, s.tree.Update(r.query.Value, entries...)...)
}

// editShared returns the edits that change keys where several queries take them from.
// It returns nil unless each key is given, and taken by exactly so many queries.
func (s *spec) editShared(r *reading, changes []source.KeyEdit, queries int) []diagnostics.Edit {
	values, order := applyChanges(r.args, changes)
	var edits []diagnostics.Edit
	removed := map[*syntax.Node][]syntax.Entry{}
	for _, name := range order {
		k, given := r.keys[name]
		mapping := r.query.Value
		if k.inherited {
			mapping = s.top[defaultsField.Name].Value
		}
		switch {
		case !given || s.users[k.Key] != queries:
			return nil
		case values[name] == nil:
			removed[mapping] = append(removed[mapping], syntax.Entry{Key: k.Key.Text})
		default:
			edits = append(edits, s.editValue(k.Value, values[name])...)
		}
	}
	for _, mapping := range []*syntax.Node{s.top[defaultsField.Name].Value, r.query.Value} {
		edits = append(edits, s.tree.Update(mapping, removed[mapping]...)...)
	}
	return edits
}

// applyChanges returns the new value of each changed key, nil for one that goes, and the keys in order.
func applyChanges(args schema.Args, changes []source.KeyEdit) (values schema.Args, order []string) {
	values = schema.Args{}
	for _, change := range changes {
		old, seen := values[change.Key]
		if !seen {
			old, order = args[change.Key], append(order, change.Key)
		}
		values[change.Key] = change.Value
		if change.Item != "" {
			values[change.Key] = replaceItem(old, change)
		}
	}
	return values, order
}

func replaceItem(old any, change source.KeyEdit) any {
	with, _ := change.Value.(string)
	items, isList := old.([]string)
	if !isList {
		text, _ := old.(string)
		return strings.Replace(text, change.Item, with, 1)
	}
	var replaced []string
	whole := slices.Contains(items, change.Item)
	for _, item := range items {
		if item == change.Item || !whole {
			item = strings.Replace(item, change.Item, with, 1)
		}
		if item != "" {
			replaced = append(replaced, item)
		}
	}
	if replaced == nil {
		return nil
	}
	return replaced
}

// editValue gives a node a new value. Of a sequence it touches only the items that change, so that their comments stay.
func (s *spec) editValue(node *syntax.Node, value any) []diagnostics.Edit {
	items, isList := value.([]string)
	if !isList || len(node.Items) == 0 {
		return s.tree.Replace(node, inStyleOf(node, value))
	}
	old := make([]string, len(node.Items))
	for i, item := range node.Items {
		old[i] = strings.TrimSpace(item.Text)
	}
	var edits []diagnostics.Edit
	var gone []int
	for i, text := range old {
		if !slices.Contains(items, text) {
			gone = append(gone, i)
		}
		if i < len(items) && items[i] != text {
			edits = append(edits, s.tree.Replace(node.Items[i], items[i])...)
		}
	}
	switch {
	case len(items) == len(old):
		return edits
	case len(items) > len(old):
		for _, item := range items[len(old):] {
			edits = append(edits, s.tree.Append(node, item)...)
		}
		return edits
	case slices.Equal(items, slices.DeleteFunc(old, func(text string) bool { return !slices.Contains(items, text) })):
		return s.tree.RemoveItem(node, gone...)
	}
	return s.tree.Replace(node, items)
}

// inStyleOf returns a list as comma text if old is that, or if old is nil and the list has one item.
func inStyleOf(old *syntax.Node, value any) any {
	items, isList := value.([]string)
	if !isList || len(items) == 0 || old == nil && len(items) > 1 || old != nil && old.Kind != syntax.Scalar {
		return value
	}
	comma := ", "
	if old != nil && strings.Contains(old.Text, ",") && !strings.Contains(old.Text, comma) {
		comma = ","
	}
	if text := strings.Join(items, comma); slices.Equal(schema.SplitList(text), items) {
		return text
	}
	return value
}
