package gpu

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"encoding/json"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/testenv"
)

// The tests share an engine, so that each large trace is read once.
var (
	testStore *store.Store
	engine    query.Engine
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "veloq-pytorch-test")
	if err != nil {
		panic(err)
	}
	testStore = store.New(store.Options{CacheDir: dir})
	engine = query.New(testStore, Source{})
	code := m.Run()
	engine.Close()
	_ = testStore.Close()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// A failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

// shared returns a reference trace: a folder, or a file without its extension.
func shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(testenv.Shared(t, "traces"), name)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path
	}
	return path + ".pt.trace.json.gz"
}

// try asks a question that is written as "verb key=value; key=value".
func try(t failer, ref query.TraceRef, question string) query.Outcome {
	t.Helper()
	name, keys, _ := strings.Cut(question, " ")
	args := schema.Args{}
	for pair := range strings.SplitSeq(keys, "; ") {
		key, value, given := strings.Cut(pair, "=")
		if key == "" {
			continue
		}
		field, ok := schema.Find(engine.Fields(verbNamed(name)), key)
		if !ok {
			t.Fatalf("%s takes no %s", name, key)
		}
		var err error
		if args[key] = true; given {
			args[key], err = field.Parse(value)
		}
		if err != nil {
			t.Fatalf("%s: %v", pair, err)
		}
	}
	return run(t, ref, name, args)
}

func verbNamed(name string) source.Verb {
	verbs := Source{}.Verbs()
	return verbs[slices.IndexFunc(verbs, func(v source.Verb) bool { return v.Name == name })]
}

func run(t failer, ref query.TraceRef, verb string, args schema.Args) query.Outcome {
	t.Helper()
	outcome, err := engine.Ask(context.Background(), query.Query{Source: Source{}, Verb: verbNamed(verb), Args: args}, ref, nil)
	if err != nil {
		t.Fatalf("%s %v: %v", verb, args, err)
	}
	return outcome
}

func at(path string) query.TraceRef { return query.TraceRef{Patterns: []string{path}} }

// An answer is a table that must have come without an error.
type answer struct {
	*result.Table
	result.Answer
	t failer
}

func askOf(t failer, ref query.TraceRef, question string) answer {
	t.Helper()
	got := try(t, ref, question).Answer
	if got.Error != nil {
		t.Fatalf("%s: %s: %s", question, got.Error.Code, got.Error.Message)
	}
	return answer{got.Table, got, t}
}

func ask(t failer, path, question string) answer {
	t.Helper()
	return askOf(t, at(path), question)
}

// lines writes some columns of each row, with spaces between them.
func (a answer) lines(columns string) (lines []string) {
	for row := range a.Rows {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			cell := a.Cell(row, column)
			if raw, ok := cell.(interface{ MarshalJSON() ([]byte, error) }); ok {
				cell = fmt.Sprintf("%s", raw)
			}
			cells = append(cells, label(cell))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

// is checks all the rows.
func (a answer) is(columns string, want ...string) {
	a.t.Helper()
	if diff := cmp.Diff(want, a.lines(columns)); diff != "" {
		a.t.Errorf("%s of %s (-want +got):\n%s", columns, a.TracePath, diff)
	}
}

// has checks that some rows are there, in this order.
func (a answer) has(columns string, want ...string) {
	a.t.Helper()
	lines := a.lines(columns)
	if got := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !slices.Contains(want, line) }); !slices.Equal(got, want) {
		a.t.Errorf("%s of %s: want %q among %q", columns, a.TracePath, want, lines[:min(len(lines), 12)])
	}
}

func (a answer) sum(column string) int64 { return integer(a.Totals[column]) }

func refuses(t failer, path, question, code string) result.Note {
	t.Helper()
	got := try(t, at(path), question).Answer.Error
	if got == nil || got.Code != code {
		t.Fatalf("%s: got %+v, want %s", question, got, code)
	}
	return *got
}

// write writes a trace of the given events, with any more top-level keys before them.
func write(t testing.TB, top string, events ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.json")
	if err := os.WriteFile(path, []byte("{"+top+`"traceEvents":[`+strings.Join(events, ",\n")+"]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// x writes a complete event of process 1. Times are microseconds.
func x(category, name string, tid int, start, duration any, args string) string {
	return fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"pid":1,"tid":%d,"ts":%v,"dur":%v,"args":{%s}}`, category, name, tid, start, duration, args)
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// openTrace opens one file without the engine.
func openTrace(t *testing.T, path string) source.Trace {
	t.Helper()
	opened, err := Source{}.Open(t.Context(), source.Request{Path: path, Files: []source.File{{Path: path}}, Store: testStore, Progress: func(_, _ int64) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}

func label(cell any) string {
	if cell == nil {
		return "none"
	}
	return fmt.Sprint(cell)
}

func integer(cell any) int64 {
	n, _ := cell.(int64)
	return n
}

type entryCounts struct {
	Raw     int64 `json:"raw_event_count"`
	Parsed  int64 `json:"parsed_event_count"`
	Markers int64 `json:"flow_marker_count"`
	Skipped int64 `json:"skipped_event_count"`
}

// survey returns what an answer of summary counts of the files' entries.
func (a answer) survey() entryCounts {
	var auxiliary struct {
		Survey entryCounts `json:"schema_survey"`
	}
	if text, err := json.Marshal(a.Auxiliary); err != nil || json.Unmarshal(text, &auxiliary) != nil {
		a.t.Fatalf("the summary is no JSON: %v", err)
	}
	return auxiliary.Survey
}
