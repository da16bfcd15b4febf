package candle

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/diagnostics"
)

func TestFixtures(t *testing.T) { documenttest.Run(t, Kind{}, "testdata/*.txtar") }

func evaluate(t testing.TB, text string) documenttest.Outcome {
	t.Helper()
	return documenttest.Evaluate(t, Kind{}, &documenttest.Host{}, document.File{Path: "/trace.jsonl", Text: text})
}

// errorsOf lists each error as its line, its text and its code.
func errorsOf(outcome documenttest.Outcome) []string {
	var found []string
	lines := diagnostics.NewLines(outcome.File.Text)
	for _, d := range outcome.Diagnostics {
		if d.Severity == diagnostics.Error {
			found = append(found, fmt.Sprintf("%d %.12s %s", lines.Line(d.Span.Start)+1, outcome.File.Text[d.Span.Start:d.Span.End], d.Code))
		}
	}
	return found
}

func TestIssuesLieOnTheirRecords(t *testing.T) {
	for name, want := range map[string][]string{
		"valid.jsonl":          nil,
		"failed.jsonl":         nil,
		"nsight.evidence.json": nil,
		"broken-digest.jsonl":  {`1 "sha256:6996 candle.gradient-contract-invalid`},
		"nan.jsonl": {
			`55 "non_finite" candle.gradient-active-family-below-minimum`,
			`55 "non_finite" candle.gradient-family-non-finite`,
		},
		"nan.evidence.json": {
			`70 "gradient_fa candle.gradient-family-non-finite`,
			`75 "gradient_ac candle.gradient-active-family-below-minimum`,
		},
		"broken-spans.jsonl": {
			`1 "meta" candle.measurement-count`,
			`1 3 candle.run-provenance-invalid`,
			`1 "complete" candle.gradient-contract-missing`,
			`3 "span_start" candle.root-count`,
			`3 "s2" candle.open-span`,
			`4 "s9" candle.unknown-parent`,
			`5 90 candle.child-outside-parent`,
			`6 "s6" candle.span-cycle`,
			`7 "s5" candle.span-cycle`,
			`13 "s9" candle.unknown-span`,
			`14 80 candle.operation-outside-span`,
			`15 0 candle.empty-device-interval`,
			`16 {"kind":"dev candle.empty-device-memory-sample`,
			`17 "s9" candle.unknown-call-edge-span`,
			`18 "s3" candle.call-edge-hierarchy-mismatch`,
			`18 21 candle.call-edge-duration-mismatch`,
			`19 {"kind":"edg candle.empty-data-edge-endpoint`,
			`20 "y" candle.unknown-data-edge-tensor`,
			`22 "A" candle.duplicate-allocation`,
			`23 16 candle.allocation-size-mismatch`,
			`24 200 candle.memory-outside-span`,
			`24 4 candle.allocation-size-mismatch`,
			`25 "B" candle.unpaired-free`,
		},
	} {
		if diff := cmp.Diff(want, errorsOf(evaluate(t, fixture(t, name))), anyOrder); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestChangedPacket(t *testing.T) {
	renamed := strings.Replace(fixture(t, "nsight.evidence.json"), `"head.bias"`, `"head.shift"`, 1)
	if got := errorsOf(evaluate(t, renamed)); len(got) != 1 || !strings.HasSuffix(got[0], "candle.gradient-contract-invalid") {
		t.Errorf("with a renamed parameter, the errors are %q", got)
	}
	newer := strings.Replace(fixture(t, "nan.evidence.json"), "gradient_family_non_finite", "gradient_exploded", 1)
	if d := evaluate(t, newer).Diagnostics[0]; d.Code != "candle.other-issue" || d.Severity != diagnostics.Error || !strings.HasPrefix(d.Message, "gradient_exploded: ") {
		t.Errorf("an unknown issue is %+v", d)
	}
}

func TestWorkedExampleInTheEditor(t *testing.T) {
	text := fixture(t, "worked.jsonl")
	outcome, lines := evaluate(t, text), diagnostics.NewLines(text)
	hints := map[int]string{}
	for _, hint := range outcome.Hints {
		if line := lines.Line(hint.Offset); hint.Offset == lines.Span(line).End {
			hints[line+1] = hint.Label
		}
	}
	if diff := cmp.Diff(map[int]string{
		1:  "800 ns · 5 spans · peak 384 B",
		2:  "1.00 µs · self 150 ns · peak 384 B",
		3:  "800 ns · self 200 ns · peak 384 B",
		4:  "300 ns · self 150 ns · peak 192 B",
		5:  "100 ns · allocates 64 B",
		6:  "70 ns · allocates 128 B",
		14: "300 ns · self 300 ns · peak 256 B",
		18: "✓ · active · head",
		19: "✓ · inactive · frozen",
		21: "200 ns · self 200 ns · peak 0 B",
	}, hints); diff != "" {
		t.Errorf("hints by line (-want +got):\n%s", diff)
	}

	hover := outcome.Document.(document.Hoverer).Hover(strings.Index(text, "Net::forward"))
	for _, want := range []string{"in update", "c0 | 200 ns |", "| Left live at its end | 128 B |"} {
		if !strings.Contains(hover.Markdown, want) {
			t.Errorf("the hover lacks %q:\n%s", want, hover.Markdown)
		}
	}
	var names []string
	for _, symbol := range outcome.Document.(document.Outliner).Symbols() {
		names = append(names, symbol.Name)
	}
	if diff := cmp.Diff([]string{"demo::train", "update", "Net::forward", "backward", "prefetch"}, names); diff != "" {
		t.Errorf("symbols (-want +got):\n%s", diff)
	}
}

func TestManyDiagnosticsOfOneCodeAreCounted(t *testing.T) {
	stray := `{"kind":"tensor","span_id":"s9","tensor_id":"x","shape":[],"dtype":"f32","device":"cpu"}` + "\n"
	text := strings.Replace(fixture(t, "valid.jsonl"), "\n", "\n"+strings.Repeat(stray, maxPerCode+7), 1)
	found := evaluate(t, text).Diagnostics
	if len(found) != maxPerCode || !strings.HasSuffix(found[len(found)-1].Message, "(and 7 more)") {
		t.Errorf("%d diagnostics, the last %+v", len(found), found[len(found)-1])
	}
}

// FuzzDocument also runs the verbs, which are a document's answers.
func FuzzDocument(f *testing.F) {
	for _, name := range []string{"worked.jsonl", "corners.jsonl", "broken-spans.jsonl", "broken-gradients.jsonl", "killed.jsonl", "nsight.evidence.json"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc := evaluate(t, strings.ToValidUTF8(text, "?")).Document.(*captureDocument)
		doc.Hover(len(text) / 2)
		doc.Symbols()
		for _, verb := range (Source{}).Verbs() {
			for _, args := range everyForm(verb) {
				bound := verb.Bind(args, doc.trace)
				if rel, err := bound.Plan(t.Context()); err == nil && len(rel.Rows) > 0 {
					if table, err := tableOf(rel); err == nil {
						bound.Headline(table)
					}
				}
			}
		}
	})
}

func TestAnyFixRemovesItsDiagnosticAndAddsNoError(t *testing.T) {
	values := regexp.MustCompile(`"(kind|span_kind|step|action|category|state|outcome|phase)":"\w+`)
	documenttest.CheckRandomFixes(t, Kind{}, "/trace.jsonl", 40, func(r *rand.Rand) string {
		text := fixture(t, []string{"worked.jsonl", "valid.jsonl", "failed.jsonl"}[r.IntN(3)])
		switch r.IntN(4) {
		case 0:
			return text[:1+r.IntN(len(text))]
		case 1:
			return text[:strings.LastIndex(text[:len(text)/2+r.IntN(len(text)/2)], "\n")]
		case 2:
			return strings.Replace(text, "trace/10", "trace/9", 1)
		}
		return documenttest.Mistype(r, text, values)
	})
}
