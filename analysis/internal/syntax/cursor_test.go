package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func TestCursorAt(t *testing.T) {
	// ^ is the cursor. The result is the path, what may stand there, and the word.
	for text, want := range map[string]string{
		"^":                                 "key()",
		"a:\n  b:\n    ty^\n    c: 1\n":     "a b key(ty)",
		"a:\n  b:\n    c: 1\n  ^\n":         "a key()",
		"a:\r\n  b: 1\r\n  ^\r\n":           "a key()",
		"a:\n  t^y: 1\n":                    "a key(ty):",
		"a:\n  b: ^\n":                      "a b value()",
		"a:\n  b:^\n":                       "a b value()",
		"a:\n  b: x, ^ # c\n":               "a b value(x, )",
		"a:\n  b: \"x^\n":                   "a b value(x)",
		"'a b':\n  c: 'x^y'\n":              "a b c value(xy)",
		"a:\n- x: 1\n- y: 2\n  z^\n":        "a 1 key(z)",
		"a:\n  - x\n  - ^\n":                "a 1 key()",
		"a: {b: 1, c^}\n":                   "a key(c)",
		"a: {b: [x, y^], c: 1}\n":           "a b 1 value(y)",
		"a: {b: [x],\n    c: ^\n":           "a c value()",
		"a: {b:^}\n":                        "a b value()",
		"a: [x\nb:\n  c: ^\n":               "b c value()",
		"a: 1 # ^\n":                        "none",
		"a: |\n  x: ^\n":                    "none",
		"a:\n  s: |\n    x: [\n  b: ^\n":    "a b value()",
		"a: [x] ^\n":                        "none",
		"a:\n  # note\n\n  b: &anchor x^\n": "a b value(x)",
	} {
		got := "none"
		if c, ok := ParseYAML(strings.Replace(text, "^", "", 1)).CursorAt(strings.Index(text, "^")); ok {
			got = ""
			for _, step := range c.Path {
				if got += step.Key; step.Index >= 0 {
					got += fmt.Sprint(step.Index)
				}
				got += " "
			}
			got += fmt.Sprintf("%s(%s)%s", map[bool]string{true: "key", false: "value"}[c.AtKey], c.Word, map[bool]string{true: ":"}[c.HasColon])
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
