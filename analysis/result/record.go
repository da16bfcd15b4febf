package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/internal/jsonout"
)

// A field is one line of a row that is shown as fields and values.
type field struct {
	depth       int
	name, value string // Plain text.
	digest      bool   // The value sums up an object, the most telling part first, so its end may be cut.

	listed bool  // The line is an item of a list of objects.
	list   []any // On the first such line, all the objects.
}

const (
	recordColumns = 10 // A single row with more columns than this reads better downwards.
	recordRows    = 8  // So do this many rows, if they hold documents.
	documentBytes = 200
	recordItems   = 12 // The items shown of a list.
	recordDepth   = 6
)

// showsRecords reports whether the rows read better as fields and values than side by side.
func (a Answer) showsRecords(layout Layout) bool {
	t := a.Table
	if a.IsTimeline() {
		return false
	}
	shown := t.shown()
	holdsDocuments := slices.ContainsFunc(shown, func(c shownColumn) bool {
		return t.anyCell(c.Index, func(cell any) bool {
			raw, _ := cell.(json.RawMessage)
			return len(raw) > documentBytes
		})
	})
	if len(t.Rows) <= recordRows && holdsDocuments {
		return true
	}
	return len(t.Rows) == 1 && !t.Chart.isStacked() && (len(shown) > recordColumns || newGrid(a, layout).omitted != nil)
}

// records returns the fields of each row, or of the answer's data, and a footer. It returns nil for a grid.
func (a Answer) records(layout Layout) (records [][]field, footer string) {
	if a.Table == nil {
		if data, err := jsonout.Compact(a.Data); err == nil && a.Data != nil {
			records = append(records, a.members(0, parseJSON(data)))
		}
		return records, ""
	}
	if !a.showsRecords(layout) {
		return nil, ""
	}
	for i, row := range a.Table.Rows {
		if i == layout.Rows && i > 0 {
			break
		}
		var fields []field
		for _, column := range a.Table.shown() {
			if raw, ok := row[column.Index].(json.RawMessage); ok {
				fields = append(fields, a.fields(0, column.Title, parseJSON(raw))...)
			} else if row[column.Index] != nil {
				fields = append(fields, field{name: column.Title, value: human.Plain(a.Format(column.Column, row[column.Index]))})
			}
		}
		records = append(records, fields)
	}
	return records, rowCount(len(records), a.Table)
}

func (a Answer) members(depth int, value any) []field {
	object, ok := value.(jsonout.Object)
	if !ok {
		return a.fields(depth, "data", value)
	}
	var fields []field
	for _, member := range object {
		fields = append(fields, a.fields(depth, member.Name, member.Value)...)
	}
	return fields
}

// fields gives an object a line for each member, and a list of objects a line for each item.
// An object that only refers to another row takes one line.
func (a Answer) fields(depth int, name string, value any) []field {
	line := field{depth: depth, name: title(name)}
	switch v := value.(type) {
	case nil:
		return nil
	case jsonout.Object:
		if len(v) == 0 {
			return nil
		}
		refers := depth > 0 && name != "reference" && slices.ContainsFunc(v, func(m jsonout.Member) bool { return m.Name == "row_id" })
		if line.digest = refers || depth == recordDepth; !line.digest {
			return append([]field{line}, a.members(depth+1, v)...)
		}
	case []any:
		if len(v) == 0 {
			return nil
		}
		if _, line.digest = v[0].(jsonout.Object); line.digest {
			return a.items(line, v)
		}
	}
	line.value = a.inline(name, value)
	return []field{line}
}

// items gives each item a line like first. A long list loses its middle, since a stack's ends say the most.
func (a Answer) items(first field, list []any) []field {
	items := treeLines("", list)
	if extra := len(items) - recordItems; extra > 1 {
		const head = recordItems / 3
		items = slices.Concat(items[:head], []treeLine{{item: "… " + human.Count(extra) + " more"}}, items[head+extra:])
	}
	lines := make([]field, len(items))
	for i, line := range items {
		lines[i] = field{depth: first.depth, value: line.indent + a.inline("", line.item), digest: true, listed: true}
	}
	lines[0].name, lines[0].list = first.name, list
	return lines
}

type treeLine struct {
	indent string
	item   any
}

// treeLines gives each item a line. If its last member lists objects that start as it does, those are its children.
func treeLines(indent string, items []any) (lines []treeLine) {
	for _, item := range items {
		var children []any
		if object, ok := item.(jsonout.Object); ok && len(object) > 1 {
			if last, _ := object[len(object)-1].Value.([]any); len(last) > 0 {
				if child, _ := last[0].(jsonout.Object); len(child) > 0 && child[0].Name == object[0].Name {
					item, children = object[:len(object)-1], last
				}
			}
		}
		lines = append(append(lines, treeLine{indent, item}), treeLines(strings.Replace(indent, "└", " ", 1)+"└ ", children)...)
	}
	return lines
}

// inline writes a JSON value on one line. The name of its field says its unit.
func (a Answer) inline(name string, value any) string {
	var parts []string
	switch v := value.(type) {
	case jsonout.Object:
		for _, member := range v {
			switch text := a.inline(member.Name, member.Value); {
			case member.Value == nil || text == "" || member.Name == "key": // A key repeats the other fields,
			case member.Name == "type" && len(parts) > 0 && strings.HasPrefix(parts[0], strings.ReplaceAll(text, "-", "_")+":"): // and a row id its type.
			case member.Name == "name":
				parts = append(parts, human.Name(text, roomyText+narrowedText))
			case member.Name == "row_id":
				parts = append(parts, text)
			default:
				parts = append(parts, title(strings.TrimSuffix(member.Name, "_row_id"))+" "+text)
			}
		}
		return human.Join(parts...)
	case []any:
		for _, item := range v {
			parts = append(parts, a.inline(name, item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return a.Format(Column{Type: typeByName(name)}, n)
		}
	case nil:
		return "null"
	}
	return human.Plain(fmt.Sprint(value))
}

func typeByName(name string) Type {
	switch {
	case name == "start_ns" || name == "end_ns":
		return Timestamp
	case strings.HasSuffix(name, "_ns"):
		return Duration
	case strings.HasSuffix(name, "bytes"):
		return Bytes
	}
	return ID
}

// parseJSON returns a value of Objects, slices, strings, json.Numbers and bools. Text that is no JSON stays text.
func parseJSON(data []byte) any {
	value, err := decodeValue(jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
	if err != nil {
		return string(data)
	}
	return value
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[', '{':
		var items []any
		for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
			item, err := decodeValue(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if _, err := decoder.ReadToken(); err != nil || kind == '[' {
			return items, err
		}
		var object jsonout.Object
		for pair := range slices.Chunk(items, 2) {
			object = append(object, jsonout.Member{Name: pair[0].(string), Value: pair[1]})
		}
		return object, nil
	}
	return nil, nil
}
