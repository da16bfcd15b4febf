package lowering

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The figures of this file were read off the record files, not taken from this package's output.

func newEngine(t *testing.T) query.Engine {
	db := store.New(store.Options{CacheDir: t.TempDir()})
	engine := query.New(db, Source{})
	t.Cleanup(func() { engine.Close(); db.Close() })
	return engine
}

func ask(t *testing.T, engine query.Engine, verb source.Verb, path string, args schema.Args) query.Outcome {
	t.Helper()
	dir, _ := os.Getwd()
	outcome, err := engine.Ask(t.Context(), query.Query{Source: Source{}, Verb: verb, Args: args}, query.TraceRef{Dir: dir, Patterns: []string{path}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// rows writes some columns of an answer, a row to a line.
func rows(t *testing.T, outcome query.Outcome, columns string) (lines []string) {
	t.Helper()
	if outcome.Answer.Error != nil {
		t.Fatal(outcome.Answer.Error)
	}
	for row := range outcome.Answer.Table.Rows {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			cells = append(cells, fmt.Sprint(outcome.Answer.Table.Cell(row, column)))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

func by(axes ...string) []string { return axes }

func TestVerbs(t *testing.T) {
	engine, float, quantized := newEngine(t), example(t, "float"), example(t, "int8")
	for _, test := range []struct {
		name     string
		verb     source.Verb
		path     string
		args     schema.Args
		columns  string
		want     []string
		headline string
	}{
		{"summary", summaryVerb, quantized, nil, "records tosa_ops calls modules lines rescales transposes inserted_transposes without_source",
			[]string{"38 10 6 5 6 18 4 4 3"}, "38 operators · 18 RESCALE · 4 TRANSPOSE"},
		{"operators", statsVerb, float, schema.Args{"limit": int64(3)}, "key count",
			[]string{"stats|tosa-op:TRANSPOSE 4", "stats|tosa-op:CONV2D 3", "stats|tosa-op:REDUCE_SUM 3"}, "21 operators · 4 TRANSPOSE"},
		{"where the rescales come from", statsVerb, quantized, schema.Args{"tosa-op": "RESCALE", groupKey: by("line", "pass")}, "axes.line axes.pass count", []string{
			"model.py:29 insert_rescales_pass 7", "model.py:27 insert_rescales_pass 5", "model.py:14 insert_rescales_pass 3",
			"model.py:13 rewrite_conv_pass 1", "model.py:25 rewrite_conv_pass 1", "model.py:28 rewrite_conv_pass 1",
		}, "18 RESCALE · 7 from model.py:29, insert_rescales_pass"},
		{"modules", statsVerb, quantized, schema.Args{groupKey: by("module", "module")}, "axes.module count",
			[]string{"(root) 19", "block 4", "block.conv 4", "head 4", "stem 4", "none 3"}, ""},
		{"a linear layer as a convolution", statsVerb, float, schema.Args{"tosa-op": "Op.CONV2D", groupKey: by("aten-op", "passes")}, "axes.aten-op axes.passes count",
			[]string{"aten.conv2d.default rewrite_conv_pass 2", "aten.linear.default decompose_linear_pass > rewrite_conv_pass 1"}, ""},
		{"calls", statsVerb, quantized, schema.Args{groupKey: by("call"), "where": []string{"count >= 8"}}, "axes.call operators",
			[]string{"softmax_1 REDUCE_MAX, SUB, REDUCE_SUM, MUL, RESCALE ×7", "mean_1 REDUCE_SUM ×2, MUL, RESCALE ×5"}, ""},
		{"quantized against float", statsVerb, quantized, schema.Args{"baseline": float, "limit": int64(3)}, "axes.tosa-op status delta.count",
			[]string{"RESCALE added 18", "TABLE added 3", "CLAMP removed -1"}, ""},
		{"summaries compared", summaryVerb, quantized, schema.Args{"baseline": float}, "delta.records delta.rescales", []string{"17 18"}, ""},
		{"without a line", searchVerb, quantized, schema.Args{"line": none}, "event_id tosa_op line pass tosa_info.operator_id",
			[]string{"10 TABLE <nil> insert_table_ops 31", "30 TABLE <nil> insert_table_ops 31", "34 TABLE <nil> insert_table_ops 31"}, "3 operators"},
		{"strict export", searchVerb, "testdata/strict.json", nil, "tosa_op aten_op module line call", []string{
			"TRANSPOSE aten.transpose.int (root) variants.py:22 transpose_1",
			"SIGMOID aten.sigmoid.default gate variants.py:21 sigmoid_1", "SIGMOID aten.sigmoid.default gate variants.py:21 sigmoid_2",
		}, ""},
		{"a transpose of the model's own", summaryVerb, "testdata/strict.json", nil, "transposes inserted_transposes", []string{"1 0"}, ""},
		{"no code of the user's", statsVerb, "testdata/sequential.json", schema.Args{groupKey: by("line", "module")}, "axes.line axes.module count", []string{"none 0 4"}, ""},
		{"control flow", searchVerb, "testdata/branch.json", schema.Args{"call": "co*", "tosa-op": "*O*"}, "tosa_op aten_op module line",
			[]string{"COND_IF cond (root) variants.py:33", "COS aten.cos.default <nil> variants.py:33"}, ""},
		{"several files", summaryVerb, filepath.Join(filepath.Dir(float), "..", "*", "debug.json"), nil, "records", []string{"59"}, ""},
		{"ids in the order asked", inspectVerb, quantized, schema.Args{idsKey: []string{"12", "2"}}, "event_id tosa_op", []string{"12 ADD", "2 CONV2D"}, "2 operators"},
	} {
		t.Run(test.name, func(t *testing.T) {
			outcome := ask(t, engine, test.verb, test.path, test.args)
			if diff := cmp.Diff(test.want, rows(t, outcome, test.columns)); diff != "" {
				t.Errorf("rows (-want +got):\n%s", diff)
			}
			if got := outcome.Answer.Headline; test.headline != "" && got != test.headline {
				t.Errorf("headline = %q, want %q", got, test.headline)
			}
		})
	}
}

func TestInspect(t *testing.T) {
	answer := ask(t, newEngine(t), inspectVerb, example(t, "float"), schema.Args{idsKey: []string{"5"}}).Answer
	decode := func(column string, into any) {
		if err := json.Unmarshal(answer.Table.Cell(0, column).(json.RawMessage), into); err != nil {
			t.Fatal(err)
		}
	}
	var (
		frames  stack
		trace   nodeTrace
		modules []module
		got     []string
	)
	decode("stack_trace", &frames)
	decode("node_trace", &trace)
	decode("nn_module_stack", &modules)
	for _, f := range frames {
		got = append(got, fmt.Sprint(f.Role, " ", filepath.Base(f.File), ":", f.Line))
	}
	for ; len(trace) == 1; trace = trace[0].Sources {
		got = append(got, trace[0].Name)
	}
	for _, m := range modules {
		got = append(got, m.Path+"="+m.Class)
	}
	want := []string{
		"user model.py:26", "user model.py:13", "library conv.py:565", "pass rewrite_conv_pass.py:648",
		"convolution_1", "convolution_1", "conv2d_1", "conv2d_1", "conv2d_1", "conv2d_1",
		"=model.Net", "block=model.Block", "block.conv=torch.nn.modules.conv.Conv2d",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if want := (result.SourceLine{File: "/src/model.py", Line: 13, Code: "y = torch.sigmoid(self.conv(x))"}); answer.Links[0] != want {
		t.Errorf("link = %v, want %v", answer.Links[0], want)
	}
}

// Every row of every axis drills into exactly the records that it counts.
func TestDrillMatchesTheRow(t *testing.T) {
	engine, path := newEngine(t), example(t, "int8")
	for _, name := range axisNames() {
		outcome := ask(t, engine, statsVerb, path, schema.Args{groupKey: by(name), "tosa-op": "*E*"})
		for row, count := range rows(t, outcome, "count") {
			starter, _ := outcome.Drill(row)
			if got := fmt.Sprint(ask(t, engine, searchVerb, path, starter.Args).Answer.Table.Matched); got != count {
				t.Errorf("%v gives %s records, want %s", starter.Args, got, count)
			}
		}
	}
}

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func compress(t *testing.T, text string) []byte {
	t.Helper()
	var out bytes.Buffer
	stream := gzip.NewWriter(&out)
	if _, err := stream.Write([]byte(text)); err != nil || stream.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestDamagedFilesStayQueryable(t *testing.T) {
	engine, text := newEngine(t), contents(t, example(t, "float"))
	badSum := compress(t, text)
	badSum[len(badSum)-6]++
	for _, test := range []struct {
		name          string
		data          []byte
		records, code string
		message       string
	}{
		{"gzip", compress(t, text), "21", "", ""},
		{"a byte order mark", []byte("\uFEFF" + text), "21", "", ""},
		{"a comment", []byte("// Exported today.\n" + text), "21", "lowering.syntax", "debug.json:1: text comes before"},
		{"empty", []byte("[]"), "0", "", ""},
		{"cut", []byte(text[:strings.Index(text, `"event_id": 5`)+200]), "5", "lowering.truncated", "5 records could be read"},
		{"a wrong checksum", badSum, "21", "lowering.truncated", "gzip stream is damaged"},
		{"malformed", []byte(strings.ReplaceAll(text, `"operator_id": 61`, `"operator_id": 6 1`)), "17", "lowering.syntax", "debug.json:11: "},
		{"mistyped", []byte(strings.ReplaceAll(text, `"operator_id": 61`, `"operator_id": "61"`)), "21", "lowering.invalid-record", "(and 3 more)"},
	} {
		outcome := ask(t, engine, summaryVerb, write(t, "debug.json", test.data), nil)
		var warning result.Note
		if len(outcome.Answer.Warnings) == 1 {
			warning = outcome.Answer.Warnings[0]
		}
		if got := rows(t, outcome, "records")[0]; got != test.records || warning.Code != test.code || !strings.Contains(warning.Message+warning.Hint, test.message) {
			t.Errorf("%s: %s records and %v; want %s, and %s with %q", test.name, got, outcome.Answer.Warnings, test.records, test.code, test.message)
		}
	}
}

func TestProblems(t *testing.T) {
	engine, path := newEngine(t), example(t, "float")
	for _, test := range []struct {
		verb      source.Verb
		path      string
		args      schema.Args
		code, fix string
	}{
		{statsVerb, path, schema.Args{groupKey: by("line", "tosa_op")}, "lowering.query.unknown-axis", "tosa-op"},
		{inspectVerb, path, schema.Args{idsKey: []string{"21"}}, "lowering.query.unknown-id", ""},
		{inspectVerb, path, schema.Args{idsKey: []string{"CONV2D"}}, "lowering.query.unknown-id", ""},
		{searchVerb, path, schema.Args{"tosa-op": "conv2d"}, "spec.no-match", "CONV2D"},
		{searchVerb, path, schema.Args{"baseline": path}, "spec.not-comparable", ""},
		{summaryVerb, write(t, "config.json", []byte(`{"token": "private"}`)), nil, "lowering.input.not-records", ""},
	} {
		problems := ask(t, engine, test.verb, test.path, test.args).Problems
		if len(problems) != 1 || problems[0].Code != test.code || strings.Contains(problems[0].Message, "private") {
			t.Errorf("%v: problems = %v, want %s", test.args, problems, test.code)
		} else if fixes := problems[0].Fixes; test.fix != "" && (len(fixes) == 0 || fixes[0].Edits[0].Value != test.fix) {
			t.Errorf("%v: fixes = %v, want %s", test.args, fixes, test.fix)
		}
	}
}

func TestSizeLimitCountsInflatedBytes(t *testing.T) {
	text := contents(t, example(t, "float"))
	file := source.File{Path: write(t, "debug.json.gz", compress(t, text))}
	request := source.Request{Files: []source.File{file, file}, Progress: func(int64, int64) {}}
	if _, err := open(t.Context(), request, 2*len(text)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := open(t.Context(), request, 2*len(text)-1); codeOf(err) != "lowering.input.too-large" {
		t.Errorf("past the limit: %v", err)
	}
}

func codeOf(err error) string {
	problem, _ := errors.AsType[source.Problem](err)
	return problem.Code
}

func openExample(t *testing.T, name string) *trace {
	t.Helper()
	opened, err := Source{}.Open(t.Context(), source.Request{Files: []source.File{{Path: example(t, name)}}, Progress: func(int64, int64) {}})
	if err != nil {
		t.Fatal(err)
	}
	return opened.(*trace)
}

func TestStartersRun(t *testing.T) {
	engine := newEngine(t)
	for name, want := range map[string]string{"float": "operators lines transposes", "int8": "operators lines rescales transposes"} {
		var names []string
		for _, starter := range openExample(t, name).Starters() {
			if outcome := ask(t, engine, statsVerb, example(t, name), starter.Args); len(outcome.Problems) > 0 {
				t.Errorf("%s: %v", starter.Name, outcome.Problems)
			}
			names = append(names, starter.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: starters %q, want %q", name, got, want)
		}
	}
}

func TestValuesFollowTheOtherFilters(t *testing.T) {
	got := openExample(t, "int8").Values("pass", schema.Args{"tosa-op": "RESCALE", "pass": "half-typ"})
	want := []schema.Choice{{Value: "insert_rescales_pass", Doc: "15 operators"}, {Value: "rewrite_conv_pass", Doc: "3 operators"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnnotate(t *testing.T) {
	quantized := openExample(t, "int8")
	notes, err := quantized.Annotate(t.Context(), "model.py", openExample(t, "float"))
	if err != nil {
		t.Fatal(err)
	}
	got := map[int]string{}
	for _, note := range notes {
		got[note.At.Line] = note.Label
	}
	want := map[int]string{
		13: "CONV2D, RESCALE, TRANSPOSE ×2",
		14: "ADD, RESCALE ×3",
		25: "CONV2D, RESCALE, TRANSPOSE ×2",
		26: "CONV2D, ADD, RESCALE ×4, TRANSPOSE ×2", // It calls the block of lines 13 and 14.
		27: "REDUCE_SUM ×2, MUL, RESCALE ×5",
		28: "CONV2D, RESCALE, RESHAPE ×2",
		29: "REDUCE_MAX, SUB, REDUCE_SUM, MUL, +7 more",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("labels (-want +got):\n%s", diff)
	}
	for _, part := range []string{`| CONV2D | 1 | aten.conv2d.default | block.conv | rewrite\_conv\_pass |`, "In the baseline it became 4 operators: CONV2D, SIGMOID, TRANSPOSE ×2."} {
		if !strings.Contains(notes[0].Markdown, part) {
			t.Errorf("the hover lacks %q:\n%s", part, notes[0].Markdown)
		}
	}
	if notes, _ := quantized.Annotate(t.Context(), "conv.py", nil); len(notes) > 0 {
		t.Errorf("PyTorch's own file has notes: %v", notes)
	}
}
