package lowering

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/internal/testenv"
)

func TestFixtures(t *testing.T) {
	raised := documenttest.Run(t, Kind{}, "testdata/*.txtar")
	for _, code := range recordCodes {
		if !raised[code.Name] && code != truncated { // TestCutOff raises that one.
			t.Errorf("no fixture raises %s", code.Name)
		}
	}
}

// example returns the path of one of the example's record files, which ExecuTorch wrote.
func example(t testing.TB, name string) string {
	return testenv.Root(t, "examples", "lowering", name, "debug.json")
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustRead(t testing.TB, text string) *file {
	t.Helper()
	f, err := read(context.Background(), text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRealFilesAreSound(t *testing.T) {
	for _, path := range []string{example(t, "float"), example(t, "int8"), "testdata/strict.json", "testdata/sequential.json", "testdata/branch.json"} {
		text := contents(t, path)
		if !(Kind{}).Match(path, []byte(text[:document.HeadSize])) || !(Source{}).Detect([]byte(text[:document.HeadSize])) {
			t.Errorf("%s is not recognised", path)
		}
		f := mustRead(t, text)
		if want := strings.Count(text, `"event_id"`); len(f.records) != want || len(f.damage()) > 0 {
			t.Errorf("%s: %d of %d records, and %v", path, len(f.records), want, f.damage())
		}
	}
}

func TestExampleLeadsToItsModel(t *testing.T) {
	path := example(t, "int8")
	got := documenttest.Evaluate(t, Kind{}, &documenttest.Host{}, document.File{Path: path, Text: contents(t, path)})
	for _, d := range got.Diagnostics {
		if d.Code == staleSource.Name {
			t.Errorf("%s; run export.py again", d.Message)
		}
	}
	found := got.Document.(document.Navigator).Definition(strings.Index(got.File.Text, `"event_id": 12,`))
	if len(found) != 1 || contents(t, found[0].Path)[found[0].Span.Start:found[0].Span.End] != "return x + y" {
		t.Errorf("the ADD is defined at %v", found)
	}
}

func TestAFaultyFirstItemHidesNoFile(t *testing.T) {
	for _, first := range []string{"null", `{"event_id": 0}`, `{"event_id" 0}`} {
		if text := "[" + first + "," + contents(t, "testdata/strict.json")[1:]; !(Kind{}).Match("debug.json", []byte(text[:document.HeadSize])) {
			t.Errorf("a file that starts with %s is not recognised", first)
		}
	}
}

func TestOtherJSONIsNotClaimed(t *testing.T) {
	for _, text := range []string{
		``, `[]`, `{"traceEvents": [{"event_id": 1, "aten_info": {}}]}`, `[{"event_id": 1, "name": "click"}]`, `[{"event_id": 1, "name": "cli`,
		`[[{"event_id": 1, "aten_info": {}}]]`,
	} {
		if (Kind{}).Match("debug.json", []byte(text)) {
			t.Errorf("claimed %s", text)
		}
	}
}

// Wherever a file is cut, it has one fault, and every record before the cut is read.
func TestCutOff(t *testing.T) {
	text := contents(t, "testdata/strict.json")
	ends := []int{len(text) - 1, strings.Index(text, "\n    },") + 6, strings.Index(text, "\n    },") + 7}
	for end := 1; end < len(text); end += 61 {
		ends = append(ends, end)
	}
	for _, end := range ends {
		f := mustRead(t, text[:end])
		if len(f.faults) != 1 || f.faults[0].Code != truncated.Name || f.faults[0].Span.Start < len(strings.TrimSpace(text[:end])) {
			t.Fatalf("cut at %d: faults = %v, want one at the end", end, f.faults)
		}
		if want := strings.Count(text[:end], "\n    }"); len(f.records) != want {
			t.Fatalf("cut at %d: %d records, want %d", end, len(f.records), want)
		}
	}
}

func TestReadingGoesOnAfterAFault(t *testing.T) {
	text := contents(t, "testdata/sequential.json") // Of four records.
	for _, test := range []struct {
		name, text string
		records    int
	}{
		{"no comma", strings.Replace(text, "\n    },", "\n    }", 1), 4},
		{"no closing brace", strings.Replace(text, "\n    },", ",", 1), 3},
		{"no closing quote", strings.Replace(text, `"Op.CONV2D"`, `"Op.CONV2D`, 1), 3},
		{"a record cut inside a string", `[{"event_id": 0, "aten_info": {"node_name": "a, ` + strings.Join(strings.Fields(text[strings.Index(text, "\n    },")+7:]), " "), 3},
		{"a trailing comma", strings.TrimSuffix(text, "\n]") + ",\n]", 4},
		{"two commas", strings.Replace(text, "\n    },", "\n    },,", 1), 4},
		{"text after the end", text + " and more", 4},
	} {
		f := mustRead(t, test.text)
		if found := f.damage(); len(found) != 1 || found[0].Code != badSyntax.Name || len(f.records) != test.records {
			t.Errorf("%s: %d records and %v, want %d and one fault of syntax", test.name, len(f.records), found, test.records)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(contents(f, "testdata/strict.json"))
	f.Add(`[{"event_id": 0, "aten_info": {}, "tosa_info": 1, "torch_info": {"stack_trace": ["File \"a\", line 1, in f"], "node_trace": [{}]}} {"event_id":`)
	f.Add(`{"event_id": 0} {"aten_info": []}]`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		d := Kind{}.Parse(document.File{Path: "/debug.json", Text: text}).(*recordFile)
		for _, found := range d.Diagnostics() {
			if s := found.Span; s.Start < 0 || s.End < s.Start || s.End > len(text) {
				t.Errorf("%v lies outside the text", found)
			}
		}
		answer, err := d.answer(t.Context())
		counted := 0
		for row := range answer.Table.Rows {
			counted += int(answer.Table.Cell(row, "count").(int64))
		}
		if err != nil || counted != len(d.trace.records) || len(d.hints()) != counted || len(d.Symbols()) != counted {
			t.Errorf("%d records, but %d counted (%v)", len(d.trace.records), counted, err)
		}
	})
}

// BenchmarkRead reads the quantized example, repeated.
func BenchmarkRead(b *testing.B) {
	items := strings.Trim(contents(b, example(b, "int8")), "[]")
	for name, copies := range map[string]int{"380-records": 10, "3800-records": 100} {
		text := "[" + strings.Repeat(items+",", copies-1) + items + "]"
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustRead(b, text)
			}
		})
	}
}

func TestOrderOfKeysMakesNoDifference(t *testing.T) {
	origins := func(text string) (all []string) {
		for _, r := range mustRead(t, text).records {
			all = append(all, r.tosaOp()+" "+r.modulePath())
		}
		return all
	}
	for _, path := range []string{example(t, "float"), "testdata/strict.json"} {
		text := contents(t, path)
		for order, reordered := range documenttest.KeyOrders(text) {
			if !(Kind{}).Match(path, []byte(reordered[:500])) {
				t.Errorf("%s is not recognised with its keys %s", path, order)
			}
			if got, want := origins(reordered), origins(text); !slices.Equal(got, want) {
				t.Errorf("%s with its keys %s has %q, want %q", path, order, got, want)
			}
		}
	}
}
