package syntax

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"veloq-lsp/diagnostics"
)

// checkTree fails on a span outside the text, on lost text that no error explains, and on a fix that cannot be applied.
func checkTree(t *testing.T, tree *Tree) {
	inText := func(span diagnostics.Span) {
		if span.Start < 0 || span.End < span.Start || span.End > len(tree.Text) {
			t.Fatalf("span %v in a text of %d bytes", span, len(tree.Text))
		}
	}
	var walk func(*Node)
	walk = func(n *Node) {
		if inText(n.Span); !n.Intact() && len(tree.Errors) == 0 {
			t.Fatalf("%s has no error", dump(tree.Root))
		}
		for _, item := range n.Items {
			walk(item)
		}
		for _, pair := range n.Pairs {
			inText(pair.Span())
			walk(pair.Key)
			walk(pair.Value)
		}
	}
	walk(tree.Root)
	for _, err := range tree.Errors {
		inText(err.Span)
		apply(t, tree.Text, err.Fix.Edits)
	}
}

func FuzzYAML(f *testing.F) {
	for _, test := range yamlCases {
		f.Add(test.text, uint(len(test.text)/2))
	}
	f.Fuzz(func(t *testing.T, text string, at uint) {
		tree, offset := ParseYAML(text), int(at%uint(len(text)+1))
		checkTree(t, tree)
		tree.Find(offset)
		if cursor, ok := tree.CursorAt(offset); ok {
			apply(t, text, []diagnostics.Edit{cursor.Write(cursor.Word[:cursor.Typed])})
		}
		apply(t, text, tree.Update(tree.Root, Entry{Key: "a"}, Entry{"b", 1}, Entry{"new", "x"}))
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1.5e3, null, "x\u00e9"], "a": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		tree := ParseJSON(text)
		checkTree(t, tree)
		if valid := json.Valid([]byte(text)) && utf8.ValidString(text); !valid && tree.Errors == nil {
			t.Fatal("invalid JSON has no error")
		}
	})
}
