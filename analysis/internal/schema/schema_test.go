package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

var (
	flags = []Field{
		{Name: "name", Doc: "A glob."},
		{Name: "limit", Kind: Integer, Default: "5", Doc: "Rows | groups."},
		{Name: "all", Kind: Boolean},
		{Name: "axes", Kind: List, Choices: []Choice{{"rank", "The process."}, {"step", ""}}},
		{Name: "ids", Kind: List, Positional: true},
	}
	node = Field{Kind: Record, Fields: []Field{{Name: "id", Required: true}, {Name: "size", Kind: Integer}}}
	root = Field{Kind: Record, Fields: append(slices.Clone(flags),
		Field{Name: "nodes", Kind: Sequence, Elem: &node},
		Field{Name: "named", Kind: Map, Elem: &Field{Kind: OneOf, Fields: []Field{{Kind: Integer}, node}}})}
)

func TestCheck(t *testing.T) {
	// A finding is its code, its text, and the text after its fix.
	for text, want := range map[string]string{
		"name: 1\nlimit: '7'\nall: YES\naxes: a, b\nnodes:\nnamed: {a: 1, b: {id: x}}": "",
		"limt: 1":                        "unknown limt -> limit: 1",
		"limt: x":                        "unknown limt",
		"limit: 1\nlimt: 1":              "unknown limt",
		"limit: 1.5":                     "type 1.5",
		"limit: 99999999999999999999":    "type 99999999999999999999",
		"limit:":                         "type limit",
		"all: ture":                      "type ture -> all: true",
		"all:":                           "type all -> all: true",
		"name: [x]":                      "type [x] -> name: x",
		"name: [[1, 2], [3]]":            `type [[1, 2], [3]] -> name: "[[1, 2], [3]]"`,
		"axes: [a, {b: 1}]":              `type {b: 1} -> axes: [a, "{b: 1}"]`,
		"nodes:\n- size: 1":              "missing size",
		"nodes: [{di: x}]":               "unknown di -> nodes: [{id: x}]",
		"nodes:\n- size: 1\n  i":         "",
		"name: \"x\nlimit: y":            "type y",
		"named: {a: [1], b: {size: 1}}":  "type [1]; missing b",
		"named:\n  a: x\nnodes:\n  k: v": "type x; type k: v",
	} {
		tree := syntax.ParseYAML(text)
		checker := Checker{tree, diagnostics.Code{Name: "unknown"}, diagnostics.Code{Name: "missing"}, diagnostics.Code{Name: "type"}}
		var found []string
		for _, d := range checker.Check(tree.Root, root) {
			line := d.Code + " " + text[d.Span.Start:d.Span.End]
			for _, fix := range d.Fixes {
				fixed, _ := diagnostics.Apply(text, fix.Edits)
				line += " -> " + fixed
			}
			found = append(found, line)
		}
		if got := strings.Join(found, "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestKeysAndWordsGiveTheSameArgs(t *testing.T) {
	want := Args{"name": "-x", "limit": int64(1000), "all": true, "axes": []string{"f(a, b)", "c"}}
	mapping := syntax.ParseYAML("name: -x\nlimit: '1_000'\nall: on\naxes: f(a, b) , c,\nids: {}").Root
	if diff := cmp.Diff(want, Decode(mapping, flags)); diff != "" {
		t.Error(diff)
	}
	args, operands, err := ParseWords([]string{"t", "--name=-x", "--all", "--axes", "f(a, b)", "--limit", "1000", "--axes=c", "--", "--u"}, flags)
	if diff := cmp.Diff(want, args); err != nil || diff != "" || !slices.Equal(operands, []string{"t", "--u"}) {
		t.Error(diff, operands, err)
	}
	want["ids"] = []string{"a:1", "a:2"}
	if got := strings.Join(Words(want, flags), "|"); got != "a:1|a:2|--name=-x|--limit|1000|--all|--axes|f(a, b),c" {
		t.Error(got)
	}
	for _, words := range [][]string{{"--limt", "1"}, {"--limit"}, {"--limit", "x"}} {
		if _, _, err := ParseWords(words, flags); err == nil {
			t.Errorf("%q is accepted", words)
		}
	}
}

func TestSplitList(t *testing.T) {
	got := SplitList(`a < 1, name = "x, y", it's, [1, 2], 'open, z`)
	if diff := cmp.Diff([]string{"a < 1", `name = "x, y"`, "it's", "[1, 2]", "'open", "z"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestComplete(t *testing.T) {
	// ^ is the cursor. The result is the text after each completion.
	for text, want := range map[string][]string{
		"nodes:\n- id: 1\n  s^": {"nodes:\n- id: 1\n  size: "},
		"named: {a: {i^d: 1}}":  {"named: {a: {id: 1}}", "named: {a: {size: 1}}"},
		"all:^":                 {"all: true", "all: false"},
		"axes: rank, s^":        {"axes: rank, step"},
		"axes: r^, step":        {"axes: rank, step"},
		"axes: [^]":             {"axes: [rank]", "axes: [step]"},
		"other: ^":              nil,
	} {
		tree := syntax.ParseYAML(strings.Replace(text, "^", "", 1))
		cursor, _ := tree.CursorAt(strings.Index(text, "^"))
		var got []string
		for _, completion := range Complete(tree, cursor, root, nil) {
			edited, _ := diagnostics.Apply(tree.Text, []diagnostics.Edit{completion.Edit})
			got = append(got, edited)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestHover(t *testing.T) {
	tree := syntax.ParseYAML("limit: 1\naxes: step, rank")
	if got := Hover(tree, 2, root).Markdown; got != "`limit`: a whole number\n\nRows | groups. Default: `5`." {
		t.Error(got)
	}
	if got := Hover(tree, len(tree.Text)-1, root); got.Markdown != "`rank`: The process." || got.Span.Start != len(tree.Text)-4 {
		t.Error(got)
	}
}

func TestReference(t *testing.T) {
	table := Reference(root.Fields)
	for _, row := range []string{"| `limit` | a whole number | `5` | Rows \\| groups. |", "| `nodes[].id` | text | required |", "| `named.NAME.size` |"} {
		if !strings.Contains(table, row) {
			t.Errorf("no row %s in\n%s", row, table)
		}
	}
}

func ExampleJSONSchema() {
	text, _ := json.Marshal(JSONSchema("A node", Field{Kind: Record, Fields: node.Fields[:1]}))
	fmt.Println(string(text))
	// Output: {"$schema":"https://json-schema.org/draft/2020-12/schema","additionalProperties":false,"properties":{"id":{"type":["string","number","boolean"]}},"required":["id"],"title":"A node","type":"object"}
}
