package syntax

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestParseJSON(t *testing.T) {
	var wide strings.Builder
	for i := range 40 {
		fmt.Fprintf(&wide, `"k%d":0,`, i)
	}
	for _, test := range []struct{ text, tree, errors string }{
		{` {"a": [1.10, true, null], "é\n": "x\u0041"} `, "{a=[1.10 true ~] é\n=xA}", ""},
		{"", "?", "truncated()"},
		{`{"a": 1, "b": [2, "x`, "{a=1 b=[2]!}!", "truncated()"},
		{`{"a": 1, "b":`, "{a=1 b=?}!", "truncated()"},
		{`{"a": NaN, "b": 2}`, "{a=?}!", "malformed(N)"},
		{`[1 2]`, "[1]!", "malformed(2)"},
		{`{} {}`, "{}", "malformed({)"},
		{`{"a": 1, "a": 2}`, "{a=1}", `duplicate("a")`},
		{`{"w": {` + wide.String() + `"k7":1}}`, "", `duplicate("k7")`},
		{strings.Repeat("[", 2000), "", "large([)"},
	} {
		tree := ParseJSON(test.text)
		if got := dump(tree.Root); test.tree != "" && got != test.tree || listErrors(tree) != test.errors {
			t.Errorf("%.60s: got %s with %q, want %s with %q", test.text, got, listErrors(tree), test.tree, test.errors)
		}
	}
}

func TestJSONLineHasSpansOfTheWholeText(t *testing.T) {
	text := "{\"a\": 1}\n{\"a\": [22]}\n{"
	tree := ParseJSONAt(text, between(9, 20))
	if got := tree.Root.Get("a").Span; tree.Errors != nil || got != between(15, 19) {
		t.Errorf("span %v, errors %v", got, tree.Errors)
	}
}

func TestEditsKeepJSON(t *testing.T) {
	tree := ParseJSON("{\n  \"a\": 1,\n  \"a\": 2\n}")
	tree = ParseJSON(apply(t, tree.Text, tree.Errors[0].Fix.Edits))
	got := apply(t, tree.Text, tree.Update(tree.Root, Entry{"a", "x"}, Entry{"b", []string{"y"}}))
	if want := "{\n  \"a\": \"x\",\n  \"b\": [\"y\"]\n}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// BenchmarkParseJSON sets the tree against the standard library's untyped values, which have no spans.
func BenchmarkParseJSON(b *testing.B) {
	text := "[" + strings.Repeat(`{"kind": "span", "id": 12345, "name": "layers.3.attention", "shape": [8, 128, 64]},`, 200_000) + "0]"
	b.Run("tree", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			ParseJSON(text)
		}
	})
	b.Run("stdlib", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_ = json.Unmarshal([]byte(text), new(any))
		}
	})
}
