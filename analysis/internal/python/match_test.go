package python

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"veloq-lsp/analysis/result"
)

func TestOutline(t *testing.T) {
	const text = `import x  # def comment(): """
@first(
    1,
)
# A comment between decorators.
@second
async def decorated(a,
        b):
    """
    def in_a_docstring(): '''
    """
    y = (a
         @ b)
    def nested(): return "\" def in_a_string(): ("
    z = a \
        @ b
    def after_a_backslash(): pass
@dataclass
class Thing:
	def método(self): return f(1, 'half typed
	def after_an_open_bracket(self): pass
`
	want := []string{"after_a_backslash 17 17", "after_an_open_bracket 21 21", "decorated 2 7", "método 20 20", "nested 14 14"}
	for _, lineBreak := range []string{"\n", "\r\n"} {
		o := newOutline(strings.ReplaceAll(text, "\n", lineBreak))
		var got []string
		for _, name := range slices.Sorted(maps.Keys(o.functions)) {
			for _, f := range o.functions[name] {
				got = append(got, fmt.Sprint(o.text[f.name.Start:f.name.End], " ", f.first, " ", f.def))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var framePattern = regexp.MustCompile(`^(.*)\((\d+)\)(?:: (.*)|= (.*))?$`)

// parseFrames reads "file(line): function", "file(line)= code" and "file(line)", separated by semicolons.
func parseFrames(text string) (frames []result.SourceLine) {
	for frame := range strings.SplitSeq(text, "; ") {
		m := framePattern.FindStringSubmatch(frame)
		line, _ := strconv.Atoi(m[2])
		frames = append(frames, result.SourceLine{File: m[1], Line: line, Function: m[3], Code: m[4]})
	}
	return frames
}

func TestMatch(t *testing.T) {
	const three = "m.py(1): f; m.py(2): g; m.py(3): f"
	for _, test := range []struct {
		name, recorded string
		text           string // Of /home/pkg/m.py: a line for each word. A single letter is a function.
		want           []int  // The line of each record; 0 for none.
	}{
		{"unchanged", three, "f g f", []int{1, 2, 3}},
		{"lines inserted", three, "## ## f g ## f", []int{3, 4, 6}},
		{"moved onto a namesake's line", "m.py(1): f; m.py(2): f", "## f f", []int{2, 3}},
		{"one was never called", "m.py(1): f; m.py(3): f", "f f f", []int{1, 3}},
		{"one was never called, and all moved", "m.py(1): f; m.py(3): f", "## f f f", []int{0, 0}},
		{"a namesake added below", three, "f g f f", []int{1, 2, 3}},
		{"a namesake added, and all moved", three, "## f g f f", []int{0, 3, 0}},
		{"a namesake deleted, and all moved", three, "## ## g f", []int{0, 3, 0}},
		{"one renamed", three, "f h f", []int{1, 0, 3}},
		{"one renamed, and all moved", three + "; m.py(4): i", "## f h f i", []int{2, 0, 4, 5}},
		{"decorated", "m.py(1): f; m.py(5): f", "@a @b f @a f f", []int{3, 5}},
		{"running when recording began", "m.py(3): f", "f x=1 x=2", []int{1}},
		{"unrelated, with one of the names on its very line", three, "f", []int{0, 0, 0}},
		{"unrelated, with as many of one name", three, "## ## ## f f", []int{0, 0, 0}},

		{"the longest suffix", "m.py(1): f; pkg/m.py(2): f; other/m.py(1): f", "f", []int{0, 1, 0}},
		{"another machine", `/srv/job/m.py(2): f`, "f", []int{1}},
		{"Windows", `C:\job\pkg\m.py(2): f; C:\job\m.py(1): f`, "f", []int{1, 0}},
		{"another package", "torch/nn/m.py(9): f", "f", []int{0}},
		{"a copy from another package", "torch/nn/m.py(1): f", "f", []int{1}},
		{"equal suffixes, one fits", "/a/m.py(5): f; /b/m.py(1): f", "f", []int{0, 1}},
		{"equal suffixes, both fit", "/a/m.py(5): f; /b/m.py(7): f", "f", []int{0, 0}},
		{"another base name", "am.py(1): f", "f", []int{0}},

		{"lines", "m.py(2)= x=1; m.py(3)= x=2", "f x=1 x=2", []int{2, 3}},
		{"lines moved", "m.py(2)= x=1; m.py(3)= x=1", "## f x=1 ## x=1", []int{3, 5}},
		{"a line changed", "m.py(1)= x=1; m.py(2)= x=2; m.py(3)= x=3", "x=1 x=9 x=3", []int{1, 0, 3}},
		{"lines of an unrelated file", "m.py(1)= x=1; m.py(2)= x=2", "y=1 y=2", []int{0, 0}},
		{"lines without code", "m.py(1); m.py(9); m.py(0)", "x=1", []int{1, 0, 0}},
		{"a lambda", "m.py(1): f; m.py(2): <lambda>", "f x=1", []int{1, 2}},
		{"a lambda after edits", "m.py(1): f; m.py(2): <lambda>", "## f x=1", []int{2, 0}},
	} {
		t.Run(test.name, func(t *testing.T) {
			lines := strings.Fields(test.text)
			for i, word := range lines {
				if len(word) == 1 {
					lines[i] = "def " + word + "(): pass"
				}
			}
			o, recorded := newOutline(strings.Join(lines, "\n")), parseFrames(test.recorded)
			_, placed := o.match("/home/pkg/m.py", recorded)
			got := make([]int, len(recorded))
			for i, at := range recorded {
				if spot, ok := placed[at]; ok {
					got[i] = o.lines.Line(spot.span.Start) + 1
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("placed on lines %v, want %v", got, test.want)
			}
		})
	}
}

func FuzzOutline(f *testing.F) {
	f.Add("@a\ndef f(x='\\\n'):\r\n\t\"\"\"\ndef g\\")
	f.Fuzz(func(t *testing.T, text string) {
		o := newOutline(text)
		for name, functions := range o.functions {
			for _, found := range functions {
				if text[found.name.Start:found.name.End] != name || found.first > found.def || o.lines.Line(found.name.Start)+1 != found.def {
					t.Errorf("%s is not at %+v", name, found)
				}
			}
		}
	})
}
