package determinism

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

func TestMatch(t *testing.T) {
	example := compose(t, exampleNodes, 1)
	long := decoded(t, compose(t, numberedNodes(40), 1))
	for _, test := range []struct {
		name, path, text string
		want             bool
	}{
		{"case", "a.json", example, true},
		{"case with sorted keys", "a.json", encoded(t, long), true},
		{"case without its id", "a.json", edited(t, "delete /case_id"), true},
		{"execution", "a.json", example[strings.Index(example, `"executions": [`)+len(`"executions": [`):], true},
		{"execution with sorted keys", "a.json", encoded(t, valueAt(long, "/executions/0")), true},
		{"case with a mistake in its first line", "a.json", strings.Replace(example, ",", "", 1), true},
		{"case after a comment", "a.json", "// Copied.\n" + example, true},
		{"other JSON with a comment", "a.json", "// Settings.\n" + `{"executions": [], "comparisons": []}`, false},
		{"another extension", "a.txt", example, false},
		{"the collector's summary", "collector.json", `{"artifact_type": "x", "case_id": "a", "binary_sha256": "", "executions": []}`, false},
		{"the collector's progress", "a.json", `{"case_id": "a", "denominator_fingerprint": "", "binary_sha256": "", "execution_count": 12}`, false},
		{"another tool's case", "a.json", `{"case_id": 1, "executions": []}`, false},
		{"a nested case", "a.json", `{"data": ` + example + `}`, false},
		{"empty", "a.json", "", false},
	} {
		if got := (Kind{}).Match(test.path, []byte(test.text[:min(len(test.text), document.HeadSize)])); got != test.want {
			t.Errorf("%s: Match = %t", test.name, got)
		}
	}
}

func TestMatchInAnyOrderOfKeys(t *testing.T) {
	long := compose(t, numberedNodes(30), 1)
	replay := syntax.ParseJSON(long).Root.Get("executions").Items[6].Span
	for _, text := range []string{long, long[replay.Start:replay.End]} {
		for order, reordered := range documenttest.KeyOrders(text) {
			if !(Kind{}).Match("a.json", []byte(reordered[:document.HeadSize])) {
				t.Errorf("%.30q is not recognised with its keys %s", text, order)
			}
		}
	}
}

// In canonical order attention comes first, but embed ran before it.
const divergence = "set /executions/5/witnesses/0..2/raw_sha256 OTHER"

func TestMismatchPointsAtBothWitnesses(t *testing.T) {
	got := evaluate(t, edited(t, divergence))
	if len(got.Diagnostics) != 1 {
		t.Fatalf("diagnostics = %v, want one", got.Diagnostics)
	}
	d, root := got.Diagnostics[0], syntax.ParseJSON(got.File.Text).Root
	if !strings.HasSuffix(d.Message, "node.embed diverged first") || !strings.Contains(d.Hint, "value.attention of node.attention") {
		t.Errorf("message %q, hint %q", d.Message, d.Hint)
	}
	want := []string{
		"/executions/4/witnesses/1/raw_sha256", "/executions/5/witnesses/1/raw_sha256",
		"/executions/4/witnesses/0/raw_sha256", "/executions/5/witnesses/0/raw_sha256",
	}
	if diff := cmp.Diff(want, pluck(d.Related, func(r diagnostics.Related) string { return pathAt(root, r.Span) })); diff != "" {
		t.Errorf("related places (-want +got):\n%s", diff)
	}
}

func TestRunOrderExpandsSegments(t *testing.T) {
	// Only the segment says that b ran before a.
	text := compose(t, []string{"c", "d", "b", "a"}, 1)
	root := decoded(t, text)
	for _, path := range expand("/executions/11/witnesses/0..1") {
		valueAt(root, path).(map[string]any)["raw_sha256"] = strings.Repeat("0", 64)
	}
	got := evaluate(t, encoded(t, root)).Diagnostics
	if len(got) != 1 || !strings.HasSuffix(got[0].Message, "node.b diverged first") {
		t.Errorf("diagnostics = %v, want one that blames node.b", got)
	}
}

func TestAnswersAndReport(t *testing.T) {
	got := evaluate(t, edited(t, divergence+`
		set /executions/6/attribution/replayed_segments/0/reusable_executable_fingerprint OTHER
		set /executions/11/witnesses/0/raw_sha256 "unreadable"`))
	answer := got.Answers[slices.IndexFunc(got.Answers, func(a result.Answer) bool { return a.Name == "comparisons" })]
	if want := "✗ 2 of 15 comparisons failed"; answer.Headline != want {
		t.Errorf("headline = %q, want %q", answer.Headline, want)
	}
	for row, want := range map[int][]any{
		4:  {"eager_eager", int64(4), "eager-04", "eager-05", "witness-mismatch", int64(4), int64(3), "node.embed", "value.attention of node.attention for participant 0"},
		5:  {"eager_replay", int64(0), "eager-00", "replay-00", "equal", int64(4), int64(0), nil, nil},
		10: {"replay_replay", int64(0), "replay-00", "replay-01", "replay-shape", int64(4), int64(0), nil, nil},
		14: {"replay_replay", int64(4), "replay-04", "replay-05", "unknown", nil, nil, nil, nil},
	} {
		if diff := cmp.Diff(want, answer.Table.Rows[row]); diff != "" {
			t.Errorf("row %d (-want +got):\n%s", row, diff)
		}
	}

	report := decoded(t, encoded(t, got.Document.(document.Reporter).Report()))
	for path, want := range map[string]string{
		"/case_id":                            `"composed.decode.c1.zero.00"`,
		"/comparisons/4/first_diverging_node": `"node.embed"`,
		"/comparisons/0/differing":            `0`,
		"/executions/6":                       `{"eager_nodes":1,"execution_id":"replay-00","mode":"replay","physical_commands":2,"replayed_nodes":2,"replayed_segments":1,"witnesses":4}`,
	} {
		if got := encoded(t, valueAt(report, path)); got != want {
			t.Errorf("report at %s = %s, want %s", path, got, want)
		}
	}
}

func TestHints(t *testing.T) {
	for _, test := range []struct{ edit, after, want string }{
		{"", `"composed.decode.c1.zero.00",`, "✓ 15 comparisons bitwise equal"},
		{"", `"execution_id":"eager-00",`, "3 nodes eager · 4 witnesses"},
		{"", `"execution_id":"replay-00",`, "2 nodes replayed, 1 eager · 4 witnesses"},
		{"", `"eager_eager",`, "✓ 4 witnesses equal"},
		{"set /executions/0/witnesses/2/raw_sha256 OTHER", `"eager_eager",`, "✗ diverges at node.logits"},
		{"set /executions/0/restore_sha256 OTHER", `"eager_eager",`, "✗ restore-mismatch"},
		{"delete /executions/0", `"eager_eager",`, "? not comparable"},
		{"set /schema_version 3", `"composed.decode.c1.zero.00",`, "✗ 1 error · 15 of 15 comparisons equal"},
	} {
		got := evaluate(t, edited(t, test.edit))
		offset := strings.Index(got.File.Text, test.after) + len(test.after)
		if i := slices.IndexFunc(got.Hints, func(h result.Hint) bool { return h.Offset == offset }); i < 0 || got.Hints[i].Label != test.want {
			t.Errorf("after %q and %s: hint %d of %v, want %q", test.edit, test.after, i, got.Hints, test.want)
		}
	}
}

func TestSortingRestoresTheText(t *testing.T) {
	for _, list := range []string{"witnesses", "attribution/physical_commands"} {
		got := evaluate(t, edited(t, "batch\nreverse /executions/7/"+list))
		if got.Apply(t, got.Diagnostics[0].Fixes[0].Edits) != edited(t, "batch") {
			t.Errorf("the fix did not give back the sorted %s", list)
		}
	}
}

// A file that is cut off has one fault, wherever the cut falls. What the rest would have held is not held against it.
func TestCutOff(t *testing.T) {
	text := compose(t, exampleNodes, 1)
	for end := 0; end < len(text)-2; end += 499 {
		got := evaluate(t, text[:end]).Diagnostics
		if len(got) != 1 || got[0].Code != "determinism.syntax" {
			t.Fatalf("cut after %q: diagnostics = %v, want one of syntax", text[max(end-60, 0):end], got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(edited(f, "delete /executions/11..7\ndelete /executions/5..1\ndelete /comparisons/14..6\ndelete /comparisons/4..0"))
	f.Add(edited(f, "bare /executions/6\nreverse /witnesses"))
	f.Add(`{"executions": [1, {}], "comparisons": [{"kind": "eager_replay"}, null], "coverage_targets": [[]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		got := evaluate(t, strings.ToValidUTF8(text, "?")) // It checks every span.
		for _, d := range got.Diagnostics {
			for _, fix := range d.Fixes {
				got.Apply(t, fix.Edits)
			}
		}
		encoded(t, got.Document.(document.Reporter).Report())
	})
}

func numberedNodes(n int) []string {
	nodes := make([]string, n)
	for i := range nodes {
		nodes[i] = fmt.Sprint("layer.", i)
	}
	return nodes
}

// BenchmarkParse checks cases of 32 participants. The larger is near the limit of 32 MiB.
func BenchmarkParse(b *testing.B) {
	for _, nodes := range []int{16, 160} {
		file := document.File{Text: compose(b, numberedNodes(nodes), 32)}
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			b.SetBytes(int64(len(file.Text)))
			for b.Loop() {
				if found := (Kind{}).Parse(file).Diagnostics(); len(found) > 0 {
					b.Fatal(found[0])
				}
			}
		})
	}
}
