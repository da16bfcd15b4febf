package syntax

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/testenv"
)

func TestEdits(t *testing.T) {
	type edit = func(tree *Tree, q *Node) []diagnostics.Edit
	update := func(changes ...Entry) edit {
		return func(tree *Tree, q *Node) []diagnostics.Edit { return tree.Update(q, changes...) }
	}
	removeItems := func(indices ...int) edit {
		return func(tree *Tree, q *Node) []diagnostics.Edit { return tree.RemoveItem(q, indices...) }
	}
	appendItem := func(tree *Tree, q *Node) []diagnostics.Edit { return tree.Append(q, "a, b") }
	insert := func(tree *Tree, q *Node) []diagnostics.Edit {
		return tree.InsertAfter(q, q.Pairs[0], Entry{"n", Entries{{"v", 1}}})
	}
	for _, test := range []struct {
		name, text string
		edit       edit
		want       string
	}{
		{"set", "q:\n  a: 1 # c\n", update(Entry{"a", "*x"}), "q:\n  a: \"*x\" # c\n"},
		{"set keeps quotes", "q: {a: 'x'}\n", update(Entry{"a", "it's"}), "q: {a: 'it''s'}\n"},
		{"set an empty value", "q:\n  a: # c\n", update(Entry{"a", true}), "q:\n  a: true # c\n"},
		{"set keeps the anchor", "q:\n  a: &k 1\n", update(Entry{"a", 2}), "q:\n  a: &k 2\n"},
		{"set a block list", "q:\n  a:\n  - x\n  b: 1\n", update(Entry{"a", []string{"y", "z"}}), "q:\n  a:\n  - y\n  - z\n  b: 1\n"},
		{"add", "q:\n    a: 1 # c\n# d\nr: 1\n", update(Entry{"b", Block{"x"}}), "q:\n    a: 1 # c\n    b:\n        - x\n# d\nr: 1\n"},
		{"add at the end of the text", "q:\n  a: 1", update(Entry{"b", 2}), "q:\n  a: 1\n  b: 2"},
		{"add in flow", "q: {a: 1}\n", update(Entry{"b", "x,y"}, Entry{"c", 3}), "q: {a: 1, b: \"x,y\", c: 3}\n"},
		{"add in empty braces", "q: {}\n", update(Entry{"b", 2}), "q: {b: 2}\n"},
		{"add to nothing", "q: # c\nr: 1\n", update(Entry{"b", 2}), "q: # c\n  b: 2\nr: 1\n"},
		{"add after a block scalar", "q:\n  a: |\n    x\n\nr: 1\n", update(Entry{"b", 2}), "q:\n  a: |\n    x\n  b: 2\n\nr: 1\n"},
		{"override a merged key", "p: &p {a: 1}\nq:\n  <<: *p\n", update(Entry{"a", 2}), "p: &p {a: 1}\nq:\n  <<: *p\n  a: 2\n"},
		{"remove a merged key", "p: &p {a: 1, b: 2}\nq: {<<: *p}\n", update(Entry{Key: "a"}), "p: &p {b: 2}\nq: {<<: *p}\n"},
		{"add through an alias", "p: &p {a: 1}\nq: *p\n", update(Entry{"b", 2}), "p: &p {a: 1, b: 2}\nq: *p\n"},
		{"remove", "q:\n  a: 1 # c\n  # d\n  b: 2\n", update(Entry{Key: "a"}), "q:\n  # d\n  b: 2\n"},
		{"remove the last two in flow", "q: {a: 1, b: 2, c: 3}\n", update(Entry{Key: "c"}, Entry{Key: "b"}), "q: {a: 1}\n"},
		{"remove and add", "q: {a: 1, b: 2}\n", update(Entry{Key: "a"}, Entry{"c", 3}), "q: {c: 3, b: 2}\n"},
		{"remove an item", "q:\n  - a # c\n  - b # d\n", removeItems(0), "q:\n  - b # d\n"},
		{"remove the only item", "q:\n- a\n", removeItems(0), "q:\n  []\n"},
		{"remove items in flow", "q: [a, b, c]\n", removeItems(0, 2), "q: [b]\n"},
		{"append", "q:\n  - a # c\n", appendItem, "q:\n  - a # c\n  - a, b\n"},
		{"append in flow", "q: [\n  a,\n]\n", appendItem, "q: [\n  a,\n  \"a, b\",\n]\n"},
		{"insert", "q:\n  a: 1 # c\n\n  b: 2\n", insert, "q:\n  a: 1 # c\n\n  n:\n    v: 1\n\n  b: 2\n"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(test.name, func(t *testing.T) {
				tree := ParseYAML(strings.ReplaceAll(test.text, "\n", newline))
				got := apply(t, tree.Text, test.edit(tree, tree.Root.Get("q")))
				if diff := cmp.Diff(strings.ReplaceAll(test.want, "\n", newline), got); diff != "" {
					t.Error(diff)
				}
				if errs := ParseYAML(got).Errors; errs != nil {
					t.Error(errs)
				}
			})
		}
	}
}

func TestPartPrefersAWholeWord(t *testing.T) {
	tree := ParseYAML("q: top, op")
	if got := tree.Part(tree.Root.Get("q"), "op"); got != between(8, 10) {
		t.Errorf("got %v", got)
	}
}

func TestRemoveTheKeyAfterADash(t *testing.T) {
	tree := ParseYAML("- a: 1\n  b: 2\n")
	if got := apply(t, tree.Text, tree.Remove(tree.Root.Items[0], "a")); got != "- b: 2\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextReadsBackAsItself(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("ab1 \t\n\r-?:,[]{}#&*!|>'\"%@`\\~<=.$é\u00a0\u0085\u2028\ufeff\x00\x1b")))
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.OneOf(awkward, rapid.String()).Draw(t, "text")
		start := rapid.SampledFrom([]string{"q:\n  a: 1\n", "q: {a: 'x'}\n", "q:\n  a: \"x\" # c\n"}).Draw(t, "start")
		tree := ParseYAML(start)
		edited, _ := diagnostics.Apply(start, tree.Update(tree.Root.Get("q"), Entry{"a", text}, Entry{"k" + text, []string{text}}))
		tree = ParseYAML(edited)
		q := tree.Root.Get("q")
		if tree.Errors != nil || q.Get("a").Kind != Scalar || q.Get("a").Text != text || q.Get("k" + text).Items[0].Text != text {
			t.Fatalf("%q reads as %s, with %v", edited, dump(tree.Root), tree.Errors)
		}
	})
}
