package syntax

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/diagnostics"
)

// dump writes a tree on one line. A Broken node is ?, and a Damaged one ends in !.
func dump(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, dump(item))
	}
	for _, pair := range n.Pairs {
		parts = append(parts, pair.Key.Text+"="+dump(pair.Value))
	}
	inner := strings.Join(parts, " ")
	text := map[Kind]string{Null: "~", Scalar: n.Text, Sequence: "[" + inner + "]", Mapping: "{" + inner + "}", Broken: "?"}[n.Kind]
	if n.Damaged {
		text += "!"
	}
	return text
}

func listErrors(t *Tree) string {
	var found []string
	for _, err := range t.Errors {
		kind := []string{"malformed", "truncated", "large", "duplicate", "quotes"}[err.Kind]
		found = append(found, fmt.Sprintf("%s(%s)", kind, slice(t.Text, err.Span)))
	}
	return strings.Join(found, " ")
}

func apply(t *testing.T, text string, edits []diagnostics.Edit) string {
	t.Helper()
	edited, err := diagnostics.Apply(text, edits)
	if err != nil {
		t.Fatal(err)
	}
	return edited
}

var yamlCases = []struct{ name, text, tree, errors string }{
	{"empty", "# nothing\n", "~", ""},
	{"spellings", "a: 1.10\nb: 1e-6\nc: ~\nd:\ne: 'null'\nnull: x\n", "{a=1.10 b=1e-6 c=~ d=~ e=null null=x}", ""},
	{"markers", "%YAML 1.2\n---\na: 1\n...\n", "{a=1}", ""},
	{"two documents", "a: 1\n---\nb: 2\n", "{a=1}", "malformed(---)"},
	{"half a key", "q:\n  a:\n    v: 1\n    ty\n    w: 2\n  b:\n    v: 3\n", "{q={a={v=1 w=2}! b={v=3}}!}!", "malformed(ty)"},
	{"half a first key", "q:\n  a:\n    ty\n    w: 2\n  b: 3\n", "{q={a={w=2}! b=3}!}!", "malformed(ty)"},
	{"half a name", "q:\n  a:\n    v: 1\n  b\n    v: 2\n  c:\n    v: 3\n", "{q={a={v=1} c={v=3}}!}!", "malformed(b)"},
	{"open quote", "a:\n  n: \"x\nb:\n  n: \"y\"\n", "{a={n=?}! b={n=y}}!", `malformed("x)`},
	{"runaway quote", "a:\n  n: 'x\nb: 1 # it's\nc: 2 # '\n", "{a={n=?}! b=1 c=2}!", "malformed('x)"},
	{"open list", "a: [x, y\nb: 2\n", "{a=? b=2}!", "malformed([x, y)"},
	{"open mapping", "a: {x: 1,\nb: 2\n", "{a=? b=2}!", "malformed({x: 1,)"},
	{"deeper line", "a:\n  v: 1\n   w: 2\n  x: 3\nb: 4\n", "{a={v=? x=3}! b=4}!", "malformed(w: 2)"},
	{"shallower line", "a:\n    v: 1\n    w: 2\n   x: 3\nb: 4\n", "{a={v=1 w=2}! b=4}!", "malformed(x: 3)"},
	{"no space", "a: 1\nb:2\nc: 3\n", "{a=1 b=2 c=3}", "malformed(b:2)"},
	{"no-break space", "a: 1\nb:\u00a02\nc: *x*\n", "{a=1 b=2 c=*x*}", "malformed(b:\u00a02) quotes(*x*)"},
	{"fences", "```yaml\na: 1\n```\n", "{a=1}!", "malformed(```yaml) malformed(```)"},
	{"in an item", "a:\n- id: 1\n  op\n  x: 2\n- id: 3\n", "{a=[{id=1 x=2}! {id=3}]!}!", "malformed(op)"},
	{"glob", "a: *gemm* # c\nb: 1\n", "{a=*gemm* b=1}", "quotes(*gemm*)"},
	{"signs", "a: >1ms\nb: @2s\nc: >5\nd: !x y\ne: nn.Module: L\nf: [a-z]+x\n", "{a=>1ms b=@2s c=>5 d=!x y e=nn.Module: L f=[a-z]+x}",
		"quotes(>1ms) quotes(@2s) quotes(>5) quotes(!x y) quotes(nn.Module: L) quotes([a-z]+x)"},
	{"globs in flow", "a: {n: *x*, m: [*y, z, ${V}/é]}\nb:\n  - *w\n", "{a={n=*x* m=[*y z ${V}/é]} b=[*w]}", "quotes(*x*) quotes(*y) quotes(${V}/é) quotes(*w)"},
	{"duplicate", "a: 1\nb: {x: 1, x: 2}\na: 2\n", "{a=1 b={x=1}}", "duplicate(x) duplicate(a)"},
	{"tabs", "a:\n\tb:\n\t\tc: *x*\n", "{a={b={c=*x*}}}", "malformed(\t) quotes(*x*)"},
	{"one tab", "a:\n  b:\n    c: 1\n\td: 2\n", "{a={b={c=1 d=2}}}", "malformed(\t)"},
	{"merge", "a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  y: 3\nc: *a\n", "{a={x=1 y=2} b={y=3 x=1} c={x=1 y=2}}", ""},
	{"alias beside an error", "a: &a 1\nb: *a\nc\n", "{a=1 b=1}!", "malformed(c)"},
	{"lost anchor", "a: [&a 1\nb: *a\nc: 2\n", "{a=? b=? c=2}!", "malformed([&a 1)"},
	{"cycle", "a: &a [*a]\n", "{a=[?]!}!", "malformed(*a)"},
	{"control character", "a: x\x01y\nb: 1\n", "{a=? b=1}!", "malformed(\x01)"},
	{"line separator", "a: x\u2028_y\nb: 1\n", "{a=x\u2028_y b=1}", ""},
	{"text after the root", "{a: 1}\nb: 2\n", "{b=2}!", "malformed({a: 1})"},
	{"UTF-16", "a\x00:\x00 \x001\x00", "?", "malformed()"},
}

func TestParseYAML(t *testing.T) {
	for _, test := range yamlCases {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(test.name, func(t *testing.T) {
				tree := ParseYAML(strings.ReplaceAll(test.text, "\n", newline))
				if got := dump(tree.Root); got != test.tree {
					t.Errorf("tree %s, want %s", got, test.tree)
				}
				if got := listErrors(tree); got != test.errors {
					t.Errorf("errors %q, want %q: %v", got, test.errors, tree.Errors)
				}
				for _, err := range tree.Errors {
					if err.Fix.Edits == nil {
						continue
					}
					if fixed := ParseYAML(apply(t, tree.Text, err.Fix.Edits)); len(fixed.Errors) != len(tree.Errors)-1 {
						t.Errorf("%s leaves %v in\n%s", err.Fix.Title, fixed.Errors, fixed.Text)
					}
				}
			})
		}
	}
}

func TestTypingAnEntryCostsNoOther(t *testing.T) {
	const typed = `  new: &new
    name: "*a*" # It's a glob.
    other: 'x'
    flow: {a: [1, "2"],
           b: *x*}
    list:
      - a > 1
      - k: v
        l: w
    sql: |
      SELECT "x"
`
	for _, after := range []string{"  z: {v: [\"y\", 'y']}\n", "  z:\n    v:\n    - \"y\"\n    - y # '\n"} {
		for i := range len(typed) {
			tree := ParseYAML("t: 1\nq:\n  a:\n    v: \"x\"\n" + typed[:i] + "\n" + after + "u: 2\n")
			root, q := tree.Root, tree.Root.Get("q")
			if q.Get("a") == nil || q.Get("z") == nil || root.Get("u") == nil || dump(q.Get("a"))+dump(q.Get("z")) != "{v=x}{v=[y y]}" || len(tree.Errors) > 2 {
				t.Errorf("after %q the tree is %s, with %v", typed[:i], dump(root), tree.Errors)
			}
		}
	}
}

func TestYAMLSpans(t *testing.T) {
	values := []string{"plain é😀", `"a \" b"`, "'it''s'", "two\n  lines", "|\n  SELECT 1\n\n  # x", "[a, [b], ]", "{a: , b: {}}", "[]"}
	for _, value := range values {
		for _, before := range []string{"", "&anchor "} {
			tree := ParseYAML("é: 1\n😀: " + before + value + "  \n# comment\nz: 1\n")
			if diff := cmp.Diff(value, slice(tree.Text, tree.Root.Get("😀").Span)); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func TestYAMLLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, text := range map[string]string{
		"aliases":      bomb,
		"size":         strings.Repeat("# padding\n", MaxYAMLSize/9),
		"nesting":      "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200),
		"open nesting": "a: " + strings.Repeat("[", 20000),
	} {
		if tree := ParseYAML(text); len(tree.Errors) != 1 || tree.Errors[0].Kind != TooLarge || tree.Root.Intact() {
			t.Errorf("%s: errors %v", name, tree.Errors)
		}
	}
}
