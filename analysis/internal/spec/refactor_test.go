package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/testenv"
)

// refactor applies the refactoring with a title at the first occurrence of at. The result must be clean.
func refactor(t *testing.T, kind document.Kind, before documenttest.Outcome, at, title string) documenttest.Outcome {
	t.Helper()
	offset := strings.Index(before.File.Text, at)
	for _, fix := range before.Document.(*spec).Refactorings(diagnostics.Span{Start: offset, End: offset}) {
		if strings.HasPrefix(fix.Title, title) {
			after := documenttest.Evaluate(t, kind, &documenttest.Host{}, document.File{Path: before.File.Path, Text: before.Apply(t, fix.Edits)})
			if after.Diagnostics != nil {
				t.Fatalf("%s gives %+v in\n%s", fix.Title, after.Diagnostics, after.File.Text)
			}
			return after
		}
	}
	t.Fatalf("no %q at %q in\n%s", title, at, before.File.Text)
	return before
}

func TestDrillAndPin(t *testing.T) {
	kind := NewKind(newEngine(t))
	for _, hot := range []string{"{verb: stats, type: kernel}", "\n    verb: stats\n    type: kernel\n    expect: rows > 0 # Kept."} {
		before := evaluate(t, kind, `
traces: {after: ranks, before: ranks}
defaults: {trace: after, baseline: before, all-ranks: true}
queries:
  hot: `+hot+"\n")
		drilled := refactor(t, kind, before, "hot", "Drill into row 1")
		if len(drilled.Answers) != 2 || !strings.HasPrefix(drilled.File.Text, before.File.Text) || len(drilled.Answers[1].Table.Rows) == 0 {
			t.Errorf("drilling gives\n%s", drilled.File.Text)
		}
	}

	// A pinned result holds today, and fails on a slower trace.
	for _, budget := range []string{"", "    expect: rows > 0\n", "    expect:\n      - rows > 0 # Kept.\n"} {
		before := evaluate(t, kind, "traces: {run: ranks/rank0.json}\nqueries:\n  hot:\n    verb: stats\n    type: kernel\n"+budget)
		pinned := refactor(t, kind, before, "hot", "Pin").File.Text
		slower := evaluate(t, kind, strings.Replace(pinned, "ranks/rank0", "slower", 1))
		if !strings.Contains(pinned, strings.TrimSpace(budget)) || len(slower.Diagnostics) != 1 || slower.Diagnostics[0].Code != "spec.expect-failed" {
			t.Errorf("got %v in\n%s", slower.Diagnostics, slower.File.Text)
		}
	}
}

func TestAQuerySurvivesBeingACommand(t *testing.T) {
	kind := NewKind(newEngine(t))
	before := evaluate(t, kind, `
traces:
  after: {path: serving.json, steps: "dec*"}
  before: {path: ./serving.json, steps: "dec*"}
classes: {mine: ["a*", "b*"]}
defaults: {trace: after, per: step}
queries:
  ops: {verb: stats, name-regex: "mm|\t'", from: -1ms, to: 1s, baseline: before, where: [count > 0, self > 1ns]}
`)
	lines := strings.Split(refactor(t, kind, before, "ops", "Write the query").File.Text, "\n")
	pasted := strings.TrimPrefix(lines[7], "  # ")
	after := refactor(t, kind, evaluate(t, kind, pasted+"\n"), "veloq", "Turn the command")
	if !reflect.DeepEqual(before.Answers[0].Table, after.Answers[0].Table) || !reflect.DeepEqual(before.Document.(*spec).classes, after.Document.(*spec).classes) {
		t.Errorf("%s became\n%s", pasted, after.File.Text)
	}
}

func TestSplitCommandAgreesWithTheShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash to compare with")
	}
	command := `a\ b "c \"d\" \e" '' 'f\'g $'h\t\101' x#y \` + "\n" + `  --z=1 # a comment`
	printed, err := exec.Command("bash", "-c", `printf '%s\0' `+command).Output()
	if err != nil {
		t.Fatal(err)
	}
	got, length, _ := splitCommand(command + "\nnext line")
	if want := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00"); !slices.Equal(got, want) || length != len(command) {
		t.Errorf("got %q in %d bytes, want %q in %d", got, length, want, len(command))
	}
	testenv.Property(t, func(t *rapid.T) {
		word := rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") }).Draw(t, "word") // No argument can hold one.
		if got, _, _ := splitCommand(human.Shell(word)); !slices.Equal(got, []string{word}) {
			t.Fatalf("%s reads as %q", human.Shell(word), got)
		}
	})
}

func TestNamesFromTracesStayText(t *testing.T) {
	const name = "x\"\n  evil: {verb: sql} # [a](b) <img> `'\x1b"
	engine, dir := newEngine(t), filepath.Join(t.TempDir(), "a: #b, c")
	data, err := os.ReadFile("testdata/traces/slower.json")
	quoted, _ := json.Marshal(name)
	path := filepath.Join(dir, "t.json")
	if err := errors.Join(err, os.Mkdir(dir, 0o755), os.WriteFile(path, bytes.ReplaceAll(data, []byte(`"sm90_gemm"`), quoted), 0o644)); err != nil {
		t.Fatal(err)
	}
	trace, err := engine.Open(t.Context(), query.TraceRef{Patterns: []string{path}}, func(...string) {}, func(_, _ int64) {})
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Release()

	kind := NewKind(engine)
	starter := evaluate(t, kind, Starter{Trace: StarterTrace{Trace: trace, Paths: []string{path}}}.Text())
	if starter.Diagnostics != nil || len(starter.Answers) != len(trace.Starters()) || len(starter.Answers) == 0 {
		t.Fatalf("%+v in\n%s", starter.Diagnostics, starter.File.Text)
	}
	before := evaluate(t, kind, "traces: {run: '"+path+"'}\nqueries:\n  hot: {verb: stats, type: kernel}\n")
	drilled := refactor(t, kind, before, "hot", "Drill into row 1")
	if q := drilled.Document.(*spec).queries; len(q) != 2 || q[1].readings[0].args.Text("name") != name {
		t.Errorf("drilling gives\n%s", drilled.File.Text)
	}
	for _, hint := range drilled.Hints {
		if strings.ContainsAny(hint.Label, "\n\x1b") || strings.Contains(hint.Tooltip, "[a](b)") || strings.Contains(hint.Tooltip, " <img") {
			t.Errorf("the hint %q has the tooltip %q", hint.Label, hint.Tooltip)
		}
	}
}
