package diagnostics

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
)

var typo = Code{Name: "spec.unknown-field", Severity: Error, Summary: "No such key.", Page: "Mend it."}

// sample has an error on "limt", behind a character that is four bytes, one code point and two cells.
func sample() []File {
	const text = "a: 1\r\n😀: {limt: 5}\r\n"
	span := Span{strings.Index(text, "limt"), strings.Index(text, ": 5")}
	return []File{{
		Path: "my specs/a,b.veloq.yaml", Text: text,
		Cited: map[string]File{"/x/other.yaml": {Path: "other.yaml", Text: "\n  here"}},
		Diagnostics: []Diagnostic{
			typo.At(span, "unknown key limt").WithHint("100%% of keys are known").WithFix("Use limit", Edit{span, "limit"}).
				WithRelated(Related{"/x/other.yaml", Span{3, 7}, "declared here"}),
			{Span: Span{0, len(text)}, Severity: Info, Code: "file.note", Message: "all of it"},
		},
	}}
}

func written(t *testing.T, write func(io.Writer, []File) error, files []File) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, files); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func plainText(w io.Writer, files []File) error { return WriteText(w, files, false) }

func sarif(w io.Writer, files []File) error {
	return WriteSARIF(w, files, Tool{Name: "tool", Version: "1.2.3", Codes: []Code{typo}})
}

func TestText(t *testing.T) {
	want := `my specs/a,b.veloq.yaml:1:1: info: all of it [file.note]
 1 | a: 1
   | ^^^^

my specs/a,b.veloq.yaml:2:5: error: unknown key limt [spec.unknown-field]
 2 | 😀: {limt: 5}
   |      ^^^^
   = hint: 100% of keys are known
   = see: other.yaml:2:3: declared here
   = fix: Use limit
`
	if diff := cmp.Diff(want, written(t, plainText, sample())); diff != "" {
		t.Error(diff)
	}
	colored := written(t, func(w io.Writer, files []File) error { return WriteText(w, files, true) }, sample())
	if colored == want || ansi.Strip(colored) != want {
		t.Errorf("colour should change nothing else:\n%s", colored)
	}
}

func TestTextShowsAPartOfALongLine(t *testing.T) {
	text := strings.Repeat("é", 5000) + "BAD" + strings.Repeat("é", 5000)
	got := written(t, plainText, []File{{Path: "a.json", Text: text, Diagnostics: []Diagnostic{typo.At(Span{10000, 10003}, "bad")}}})
	lines := strings.Split(got, "\n")
	source, _, _ := strings.Cut(lines[1], "BAD")
	if len(got) > 500 || ansi.StringWidth(source) != strings.Index(lines[2], "^^^") {
		t.Errorf("the carets should stand under BAD in a short excerpt:\n%s", got)
	}
}

func TestJSON(t *testing.T) {
	want := `{"diagnostics": [
		{"path": "my specs/a,b.veloq.yaml", "line": 1, "column": 1, "end_line": 3, "end_column": 1, "severity": "info", "code": "file.note", "message": "all of it"},
		{"path": "my specs/a,b.veloq.yaml", "line": 2, "column": 5, "end_line": 2, "end_column": 9, "severity": "error", "code": "spec.unknown-field",
		 "message": "unknown key limt", "hint": "100% of keys are known"}]}`
	if diff := cmp.Diff(decoded(t, want), decoded(t, written(t, WriteJSON, sample()))); diff != "" {
		t.Error(diff)
	}
	if got := written(t, WriteJSON, nil); got != "{\n  \"diagnostics\": []\n}\n" {
		t.Errorf("no diagnostics gave %q", got)
	}
}

func decoded(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestGitHub(t *testing.T) {
	want := "::notice file=my specs/a%2Cb.veloq.yaml,line=1,endLine=3,title=file.note::all of it\n" +
		"::error file=my specs/a%2Cb.veloq.yaml,line=2,endLine=2,col=5,endColumn=9,title=spec.unknown-field::unknown key limt%0A100%25 of keys are known\n"
	if diff := cmp.Diff(want, written(t, WriteGitHub, sample())); diff != "" {
		t.Error(diff)
	}
}

func TestSARIF(t *testing.T) {
	files := sample()
	files[0].Diagnostics = files[0].Diagnostics[:1]
	const artifact, region = `{"uri": "my%20specs/a,b.veloq.yaml"}`, `{"startLine": 2, "startColumn": 5, "endLine": 2, "endColumn": 9}`
	want := `{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{
		"columnKind": "unicodeCodePoints", "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": []}],
		"tool": {"driver": {"name": "tool", "version": "1.2.3", "rules": [{"id": "spec.unknown-field", "shortDescription": {"text": "No such key."},
			"fullDescription": {"text": "No such key. Mend it."},
			"help": {"text": "Mend it.", "markdown": "Mend it."}, "defaultConfiguration": {"level": "error"}}]}},
		"results": [{"ruleId": "spec.unknown-field", "ruleIndex": 0, "level": "error",
			"message": {"text": "unknown key limt\n100% of keys are known"},
			"locations": [{"physicalLocation": {"artifactLocation": ` + artifact + `, "region": ` + region + `}}],
			"relatedLocations": [{"id": 0, "message": {"text": "declared here"}, "physicalLocation": {"artifactLocation": {"uri": "other.yaml"},
				"region": {"startLine": 2, "startColumn": 3, "endLine": 2, "endColumn": 7}}}],
			"fixes": [{"description": {"text": "Use limit"}, "artifactChanges": [{"artifactLocation": ` + artifact + `,
				"replacements": [{"deletedRegion": ` + region + `, "insertedContent": {"text": "limit"}}]}]}]}]}]}`
	if diff := cmp.Diff(decoded(t, want), decoded(t, written(t, sarif, files))); diff != "" {
		t.Error(diff)
	}
}

func TestMessagesStayText(t *testing.T) {
	const hostile = "\x1b[2J\n::error::forged\r[click](0) \u009b\u202e"
	files := []File{{Path: hostile, Text: hostile, Diagnostics: []Diagnostic{typo.At(Span{0, 3}, "%s", hostile).WithHint("%s", hostile)}}}
	for name, write := range map[string]func(io.Writer, []File) error{"text": plainText, "github": WriteGitHub, "sarif": sarif, "json": WriteJSON} {
		if got := written(t, write, files); strings.ContainsAny(got, "\x1b\r\u009b\u202e") || strings.Contains(got, "\n::error::") {
			t.Errorf("%s: %q", name, got)
		}
	}
	if got := written(t, sarif, files); strings.Contains(got, "[click](0)") {
		t.Errorf("SARIF has a link: %s", got)
	}
}
