package candle

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var anyOrder = cmpopts.SortSlices(strings.Compare)

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// folder writes files, and returns where.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// An asker puts questions through the query engine. Paths are relative to testdata.
type asker struct {
	*testing.T
	engine query.Engine
}

func newAsker(t *testing.T) asker {
	s := store.New(store.Options{CacheDir: t.TempDir()})
	engine := query.New(s, Source{})
	t.Cleanup(func() {
		engine.Close()
		s.Close()
	})
	return asker{t, engine}
}

func (a asker) ref(path string) query.TraceRef {
	dir, err := filepath.Abs("testdata")
	if err != nil {
		a.Fatal(err)
	}
	return query.TraceRef{Dir: dir, Patterns: []string{path}}
}

func (a asker) ask(verb source.Verb, path string, args schema.Args) query.Outcome {
	a.Helper()
	outcome, err := a.engine.Ask(a.Context(), query.Query{Source: Source{}, Verb: verb, Args: args}, a.ref(path), nil)
	if err != nil {
		a.Fatal(err)
	}
	return outcome
}

// rowsOf writes the named cells of each row, with - for the unknown.
func rowsOf(answer result.Answer, columns string) []string {
	if answer.Table == nil {
		return []string{fmt.Sprint("no table: ", answer.Error)}
	}
	var rows []string
	for row := range answer.Table.Rows {
		var cells []string
		for name := range strings.FieldsSeq(columns) {
			switch cell := answer.Table.Cell(row, name).(type) {
			case nil:
				cells = append(cells, "-")
			case json.RawMessage:
				cells = append(cells, string(cell))
			default:
				cells = append(cells, fmt.Sprint(cell))
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func codesOf(outcome query.Outcome) []string {
	var codes []string
	for _, problem := range outcome.Problems {
		codes = append(codes, string(problem.Severity)+" "+problem.Code)
	}
	return codes
}

// The figures of worked.jsonl were worked out on paper; the others are read off their files.
func TestVerbs(t *testing.T) {
	type args = schema.Args
	a := newAsker(t)
	for _, test := range []struct {
		verb     source.Verb
		path     string
		args     args
		headline string
		columns  string
		rows     []string
	}{
		{summaryVerb, "worked.jsonl", nil, "800 ns · 5 spans · peak 384 B",
			"outer_wall_time_ns logical_peak_live_bytes capture_complete structurally_valid errors warnings", []string{"800 384 true true 0 3"}},
		{summaryVerb, "failed.jsonl", nil, "failed · 7 spans · peak 64.0 KiB", "outer_wall_time_ns capture_complete structurally_valid", []string{"- false true"}},
		{spansVerb, "worked.jsonl", nil, "backward self 300 ns · 26%",
			"id host_total_time_ns host_self_time_ns allocated_bytes peak_live_bytes residual_bytes device_busy_ns dense_bytes", []string{
				"s4 300 300 256 256 256 - -", "s5 200 200 0 0 0 - -", "s2 800 200 0 384 256 - -", "s1 1000 150 0 384 256 - -",
				"s3 300 150 192 192 128 200 -", "s3/op/0 100 100 64 - - - 32", "s3/op/1 70 70 128 - - - 32",
			}},
		{spansVerb, "worked.jsonl", args{"under": "upd*", "kind": []string{"op"}, "name": "r*"}, "relu self 70 ns", "id", []string{"s3/op/1"}},
		{spansVerb, "worked.jsonl", args{"kind": []string{"tensor"}}, "", "id name parent_id dense_bytes",
			[]string{"tensor/y logits s3 32", "tensor/w w - -", "tensor/x x - -", "tensor/z z - -"}},
		{spansVerb, "corners.jsonl", args{"name": "gelu", "kind": []string{"op"}, "limit": int64(1)}, "", "id device_busy_ns device_timings",
			[]string{`s10 - [{"device":"cuda:0","clock_id":"c0","busy_ns":15},{"device":"cuda:0","clock_id":"c1","busy_ns":7}]`}},
		{spansVerb, "killed.jsonl", args{"name": "backward"}, "1 span · times unknown", "host_total_time_ns host_self_time_ns peak_live_bytes", []string{"- - -"}},
		{treeVerb, "corners.jsonl", nil, "main self 500 ns · 50%", "path count host_total_time_ns host_self_time_ns", []string{
			"main 1 1000 500", "main/a::b::update 1 500 350", "main/a::b::update/gelu 1 50 30", "main/a::b::update/gelu/gelu 1 20 20",
			"main/a::b::update/instant 1 0 0", "main/a::b::update/twice 1 100 50", "main/a::b::update/twice/add 2 60 60",
		}},
		{edgesVerb, "worked.jsonl", args{"kind": []string{"call"}}, "6 edges · longest update 800 ns", "from to host_duration_ns label",
			[]string{"s1 s2 800 -", "s1 s5 200 -", "s2 s3 300 -", "s2 s4 300 -", "s3 s3/op/0 100 matmul", "s3 s3/op/1 70 relu"}},
		{edgesVerb, "worked.jsonl", args{"name": "logits"}, "2 edges", "from_name to_name label", []string{"matmul logits output", "logits relu input"}},
		{tensorsVerb, "valid.jsonl", args{"category": []string{"activation"}}, "2 tensors · hidden 32.0 KiB", "label shape dense_bytes", []string{"hidden [64,128] 32768", "logits [64,16] 4096"}},
		{tensorsVerb, "nan.evidence.json", args{"stats": true}, "1 non-finite · first in loss", "label non_finite mean", []string{"loss 1 -"}},
		{gradientsVerb, "worked.jsonl", nil, "no faults · 1 of 2 present", "key state norm family expectation", []string{"w present 0.5 head active", "emb missing - frozen inactive"}},
		{gradientsVerb, "nan.jsonl", nil, "2 non-finite · head.weight", "key state family", []string{"head.weight non_finite head", "head.bias non_finite head", "encoder.weight missing encoder"}},
		{gradientsVerb, "corners.jsonl", args{"key": "p/c"}, "", "norm family verdict", []string{"0.21840816736221313 - ok"}},
		{gradientsVerb, "broken-digest.jsonl", nil, "contract's digest is wrong", "key family", []string{"b head"}},
		{gradientsVerb, "broken-gradients.jsonl", args{"key": "?"}, "1 non-finite · b", "key verdict",
			[]string{"b non_finite", "c leak", "e below_minimum", "  undeclared", "d repeated", "f unrecorded", "a ok", "d ok"}},
		{gradientsVerb, "valid.jsonl", args{"group-by": "family"}, "no faults · 2 of 3 present", "family members present missing min_present", []string{"encoder 1 0 1 0", "head 2 2 0 2"}},
		{memoryVerb, "worked.jsonl", nil, "peak 384 B on cuda:0", "peak_live_bytes peak_timestamp_ns total_allocated_bytes peak_used_bytes", []string{"384 550 448 -"}},
		{memoryVerb, "worked.jsonl", args{"group-by": "time"}, "peak 384 B at 550 ns", "timestamp_ns live_bytes", []string{"210 64", "290 192", "400 128", "550 384", "600 256"}},
		{memoryVerb, "worked.jsonl", args{"group-by": "span"}, "384 B at peak · backward 67%", "span live_bytes", []string{"backward 256", "Net::forward 128"}},
		{memoryVerb, "worked.jsonl", args{"group-by": "op"}, "", "op live_bytes", []string{"none 256", "relu 128"}},
		{memoryVerb, "worked.jsonl", args{"group-by": "category"}, "", "category live_bytes", []string{"gradient 256", "activation 128"}},
		{memoryVerb, "worked.jsonl", args{"group-by": "storage", "where": []string{"retained == true"}}, "256 B in 1 storage", "storage_id end_timestamp_ns", []string{"C -"}},
		{evidenceVerb, "worked.jsonl", args{"section": []string{"health"}}, "", "code level",
			[]string{"retained_allocations warning", "physical_memory_absent warning", "optimizer_absent warning"}},
		{evidenceVerb, "worked.jsonl", args{"section": []string{"facts"}, "where": []string{"code == gradient_observations"}}, "", "count", []string{"1"}},
		{evidenceVerb, "worked.jsonl", args{"section": []string{"activations"}}, "matmul 100 ns", "message bytes", []string{"matmul 32", "relu 32"}},
		{evidenceVerb, "nsight.evidence.json", args{"section": []string{"gpu"}}, "sgemm_128x64_nn<float> 48.0 µs", "code message duration_ns count", []string{
			"status - - -", "kernel sgemm_128x64_nn<float> 48000 3", "kernel utanh_f32 12000 2", "runtime_call cuLaunchKernel 25000 5",
			"phase Net::forward 31000 2", "phase backward 15000 1",
		}},
	} {
		answer := a.ask(test.verb, test.path, test.args).Answer
		if diff := cmp.Diff(test.rows, rowsOf(answer, test.columns)); diff != "" {
			t.Errorf("%s %s %v (-want +got):\n%s", test.verb.Name, test.path, test.args, diff)
		}
		if test.headline != "" && answer.Headline != test.headline {
			t.Errorf("%s %s %v: the headline is %q, want %q", test.verb.Name, test.path, test.args, answer.Headline, test.headline)
		}
	}
}

// everyForm returns the arguments for each shape of table that a verb has.
func everyForm(verb source.Verb) []schema.Args {
	forms := []schema.Args{{}}
	if field, ok := schema.Find(verb.Fields, keyGroupBy); ok {
		for _, choice := range field.Choices {
			forms = append(forms, schema.Args{keyGroupBy: choice.Value})
		}
	}
	if _, ok := schema.Find(verb.Fields, keyStats); ok {
		forms = append(forms, schema.Args{keyStats: true})
	}
	return forms
}

// The crate derived the packet, so this holds our derivation and the rows' identities to its figures.
func TestTraceMatchesItsPacket(t *testing.T) {
	a := newAsker(t)
	for _, verb := range []source.Verb{summaryVerb, spansVerb, treeVerb, edgesVerb, tensorsVerb, gradientsVerb, memoryVerb} {
		for _, args := range everyForm(verb) {
			if args[keyGroupBy] == "time" {
				continue // Instants cannot be paired.
			}
			args["baseline"], args["per"] = "nsight.evidence.json", "step"
			answer := a.ask(verb, "valid.jsonl", args).Answer
			if answer.Error != nil || len(answer.Table.Rows) == 0 {
				t.Fatalf("%s %v: no rows: %v", verb.Name, args, answer.Error)
			}
			for i, column := range answer.Table.Columns {
				for _, row := range answer.Table.Rows {
					changed := strings.HasPrefix(column.Name, "delta.") && row[i] != nil && fmt.Sprint(row[i]) != "0"
					if changed || column.Name == "status" && row[i] != "both" {
						t.Errorf("%s %v: %s is %v in %v", verb.Name, args, column.Name, row[i], row)
					}
				}
			}
		}
	}
}

func TestBaselinePairsByPathNotByID(t *testing.T) {
	changed := strings.NewReplacer(`"s3"`, `"s7"`, `"s4"`, `"s3"`, "demo::train", "other::train", "prefetch", "log",
		`"duration_ns":100,"timestamp_ns":200`, `"duration_ns":60,"timestamp_ns":200`).Replace(fixture(t, "worked.jsonl"))
	path := filepath.Join(folder(t, map[string]string{"after.jsonl": changed}), "after.jsonl")
	answer := newAsker(t).ask(spansVerb, path, schema.Args{"baseline": "worked.jsonl"}).Answer
	want := []string{
		"log added 200", "prefetch removed -200", "matmul both -40", "Net::forward both 20",
		"backward both 0", "update both 0", "other::train both 0", "relu both 0",
	}
	if diff := cmp.Diff(want, rowsOf(answer, "name status delta.host_self_time_ns")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestProblems(t *testing.T) {
	worked := fixture(t, "worked.jsonl")
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write([]byte(fixture(t, "valid.jsonl"))); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	dir := folder(t, map[string]string{
		"whole.gz": packed.String(), "cut.gz": packed.String()[:packed.Len()-4], "empty.jsonl": "",
		"utf-16.jsonl": "\xFF\xFE" + strings.Join(strings.Split(worked, ""), "\x00") + "\x00",
		"huge.jsonl":   strings.ReplaceAll(worked, `"bytes":256`, `"bytes":18446744073709551615`),
	})
	const manifest = `{"schema":"candle-graph/bundle/1","run_id":"r","files":[]}`
	bundle := func(trace, packet string) string {
		return folder(t, map[string]string{"bundle.json": manifest, "report.md": "# Report", "trace.jsonl": trace, "evidence.json": packet})
	}
	valid, packet := fixture(t, "valid.jsonl"), fixture(t, "nsight.evidence.json")
	const invalid = "warning candle.trace.invalid"

	a := newAsker(t)
	for _, test := range []struct {
		verb source.Verb
		path string
		args schema.Args
		rows int
		want []string
	}{
		{gradientsVerb, "nan.jsonl", nil, 3, []string{invalid}},
		{gradientsVerb, "nan.jsonl", schema.Args{"expect": []string{"sum(non_finite) == 0"}}, 3, []string{invalid, "error spec.expect-failed"}},
		{gradientsVerb, "nan.evidence.json", nil, 0, []string{invalid, "error candle.query.no-graph"}},
		{gradientsVerb, bundle(fixture(t, "nan.jsonl"), fixture(t, "nan.evidence.json")), nil, 3, []string{invalid}},
		{evidenceVerb, bundle(valid, packet), schema.Args{"section": []string{"gpu"}}, 6, nil},
		{spansVerb, bundle(valid[:3000], packet), nil, 14, []string{"warning candle.truncated"}},
		{spansVerb, bundle(valid, packet[:3000]), nil, 14, []string{"warning candle.truncated"}},
		{spansVerb, bundle(worked, packet), nil, 0, []string{"error candle.input.several-captures"}},
		{spansVerb, filepath.Join(bundle(valid, packet), "bundle.json"), nil, 0, []string{"error candle.input.not-a-capture"}},
		{spansVerb, filepath.Join(dir, "empty.jsonl"), nil, 0, []string{"error candle.input.not-a-capture"}},
		{spansVerb, filepath.Join(dir, "utf-16.jsonl"), nil, 7, nil},
		{spansVerb, filepath.Join(dir, "whole.gz"), nil, 14, nil},
		{spansVerb, filepath.Join(dir, "cut.gz"), nil, 14, []string{"warning candle.input.damaged-gzip"}},
		{spansVerb, filepath.Join(dir, "huge.jsonl"), nil, 0, []string{"error candle.query.spans-count-overflow"}},
		{spansVerb, "failed.jsonl", nil, 11, []string{"warning candle.capture-failed"}},
		{spansVerb, "killed.jsonl", nil, 13, []string{"warning candle.missing-terminal"}},
		{treeVerb, "broken-spans.jsonl", nil, 8, []string{invalid}},
		{spansVerb, "worked.jsonl", schema.Args{"kind": []string{"modul"}}, 0, []string{"error candle.query.invalid-choice"}},
		{spansVerb, "worked.jsonl", schema.Args{"name": "matmull"}, 0, []string{"warning spec.no-match"}},
		{tensorsVerb, "worked.jsonl", schema.Args{"stats": true}, 0, []string{"error candle.query.not-recorded"}},
		{memoryVerb, "broken-digest.jsonl", nil, 0, []string{invalid, "error candle.query.not-recorded"}},
	} {
		outcome := a.ask(test.verb, test.path, test.args)
		rows := 0
		if table := outcome.Answer.Table; table != nil {
			rows = len(table.Rows)
		}
		if diff := cmp.Diff(test.want, codesOf(outcome), anyOrder); diff != "" || rows != test.rows {
			t.Errorf("%s %s %v: %d rows, want %d (-want +got):\n%s", test.verb.Name, test.path, test.args, rows, test.rows, diff)
		}
	}
}

func TestStartersAndTheirDrillsRun(t *testing.T) {
	a := newAsker(t)
	verbs := map[string]source.Verb{}
	for _, verb := range (Source{}).Verbs() {
		verbs[verb.Name] = verb
	}
	for _, path := range []string{"valid.jsonl", "killed.jsonl", "broken-labels.jsonl", "nan.evidence.json", "nsight.evidence.json"} {
		opened, err := a.engine.Open(t.Context(), a.ref(path), func(...string) {}, func(int64, int64) {})
		if err != nil {
			t.Fatal(err)
		}
		starters := opened.Starters()
		opened.Release()
		for i, first := 0, len(starters); i < len(starters); i++ {
			outcome := a.ask(verbs[starters[i].Verb], path, maps.Clone(starters[i].Args))
			if answer := outcome.Answer; answer.Error != nil || len(answer.Table.Rows) == 0 {
				t.Fatalf("%s: %+v has no rows: %v", path, starters[i], answer.Error)
			}
			if i < first && outcome.Drill != nil {
				if closer, ok := outcome.Drill(0); ok {
					starters = append(starters, closer)
				}
			}
		}
	}
}

func TestValues(t *testing.T) {
	opened := evaluate(t, fixture(t, "worked.jsonl")).Document.(*captureDocument).trace
	for key, want := range map[string][]string{
		keyName:      {"demo::train", "update", "Net::forward", "backward", "prefetch", "matmul", "relu"},
		keyUnder:     {"demo::train", "update", "Net::forward"},
		keyLabel:     {"logits"},
		keyParameter: {"emb", "w"},
		keyFamily:    {"frozen", "head"},
		keyGroupBy:   {},
	} {
		if diff := cmp.Diff(want, schema.Values(opened.Values(key, nil))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func TestViewIsTheEnvelopesData(t *testing.T) {
	var envelope bytes.Buffer
	if err := result.WriteEnvelope(&envelope, newAsker(t).ask(viewVerb, "nsight.evidence.json", nil).Answer); err != nil {
		t.Fatal(err)
	}
	var got struct{ Data any }
	var want any
	if json.Unmarshal(envelope.Bytes(), &got) != nil || json.Unmarshal([]byte(fixture(t, "nsight.view.json")), &want) != nil {
		t.Fatalf("not JSON: %s", &envelope)
	}
	if diff := cmp.Diff(want, got.Data); diff != "" {
		t.Errorf("(-crate +ours):\n%s", diff)
	}
}
