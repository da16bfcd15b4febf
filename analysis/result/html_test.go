package result_test

import (
	"crypto/sha256"
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/testenv"
)

// A page is a report as a browser parses it.
type page struct{ *html.Node }

func renderPage(t rapid.TB, answers ...result.Answer) page {
	t.Helper()
	return renderFile(t, diagnostics.File{Path: "perf.veloq.yaml"}, answers...)
}

func renderFile(t rapid.TB, file diagnostics.File, answers ...result.Answer) page {
	t.Helper()
	var out strings.Builder
	if err := result.WriteHTML(&out, file, answers); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	return page{root}
}

// find returns the elements at a path of tags and ".classes", each inside the one before.
func (p page) find(path string) []page {
	step, rest, _ := strings.Cut(path, " ")
	var found []page
	for node := range p.Descendants() {
		e := page{node}
		if class, ok := strings.CutPrefix(step, "."); node.Type != html.ElementNode ||
			ok && !slices.Contains(strings.Fields(e.attr("class")), class) || !ok && node.Data != step {
			continue
		}
		if rest == "" {
			found = append(found, e)
		} else {
			found = append(found, e.find(rest)...)
		}
	}
	return found
}

// attr returns an attribute, or the element's text for the name "".
func (p page) attr(name string) (value string) {
	for _, attr := range p.Attr {
		if attr.Key == name {
			return attr.Val
		}
	}
	for node := range p.Descendants() {
		if name == "" && node.Type == html.TextNode {
			value += node.Data
		}
	}
	return value
}

func (p page) want(t *testing.T, path, attr string, want ...string) {
	t.Helper()
	var got []string
	for _, e := range p.find(path) {
		got = append(got, e.attr(attr))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s [%s] (-want +got):\n%s", path, attr, diff)
	}
}

// charted returns an answer whose columns are written "name:type".
func charted(chart result.Chart, columns string, rows ...[]any) result.Answer {
	table := &result.Table{Chart: chart, Rows: rows, Matched: int64(len(rows))}
	for column := range strings.FieldsSeq(columns) {
		name, kind, _ := strings.Cut(column, ":")
		table.Columns = append(table.Columns, result.Column{Name: name, Type: result.Type(kind)})
	}
	return result.Answer{Name: "q", Table: table}
}

func TestHTMLStackedBarsShareOneScale(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Stacked, Labels: []string{"rank", "device"}, Values: []string{"compute_ns", "exposed_comm_ns"}},
		"rank:id device:id compute_ns:duration exposed_comm_ns:duration",
		[]any{int64(0), int64(0), int64(6e6), int64(2e6)},
		[]any{int64(1), int64(1), int64(1e6), int64(3e6)},
	))
	p.want(t, ".legend span", "", "compute", "exposed comm")
	p.want(t, ".label", "", "rank 0", "rank 1")
	p.want(t, ".track svg", "x", "0%", "75%", "0%", "12.5%")
	p.want(t, ".track svg", "width", "75%", "25%", "12.5%", "37.5%")
	p.want(t, ".track text", "", "75%", "25%", "25%", "75%")
	p.want(t, ".total", "", "8.00 ms", "4.00 ms")
	p.want(t, ".axis text", "", "0", "2 ms", "4 ms", "6 ms", "8 ms")
}

func TestHTMLCapacity(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Capacity, Labels: []string{"load"}, Values: []string{"static_bytes", "cache_bytes", "usable_bytes"}},
		"load:text static_bytes:bytes cache_bytes:bytes usable_bytes:bytes",
		[]any{"one request", int64(10 << 30), int64(2 << 30), int64(16 << 30)},
		[]any{"full load", int64(10 << 30), int64(10 << 30), int64(16 << 30)},
	))
	p.want(t, ".track .limit", "x1", "80%", "80%")
	p.want(t, ".change", "", "✓ 4.00 GiB free", "✗ 4.00 GiB over")
	p.want(t, ".axis text", "", "0", "4 GiB", "8 GiB", "12 GiB", "16 GiB")
}

func TestHTMLBeforeAndAfter(t *testing.T) {
	a := charted(result.Chart{}, "name:text self_ns:duration status:text baseline.self_ns:duration delta.self_ns:duration",
		[]any{"gemm", int64(100), "both", int64(80), int64(20)},
		[]any{"fused", int64(10), "added", nil, int64(10)},
		[]any{"relu", nil, "removed", int64(5), int64(-5)},
		[]any{"open", nil, "both", int64(40), nil},
	)
	a.Table.Main = "self_ns"
	p := renderPage(t, a)
	p.want(t, ".label", "", "gemm", "fused", "relu", "open")
	p.want(t, ".before svg", "width", "80%", "5%", "40%")
	p.want(t, ".after svg", "width", "100%", "10%")
	p.want(t, ".change", "", "", "▲ +25%", "", "▲ new", "", "▼ gone", "", "")
	p.want(t, ".total", "", "80 ns", "100 ns", "0 ns", "10 ns", "5 ns", "0 ns", "40 ns", "unknown")
}

func TestHTMLSeriesIsInTimeOrderAndZeroInGaps(t *testing.T) {
	const origin = int64(1712195495505582988)
	a := charted(
		result.Chart{Kind: result.Series, Labels: []string{"start_ns", "end_ns"}, Values: []string{"gpu_ns", "comm_ns"}},
		"start_ns:timestamp end_ns:timestamp gpu_ns:duration comm_ns:duration",
		[]any{origin + 30, origin + 40, int64(8), int64(0)},
		[]any{origin, origin + 10, int64(2), int64(0)},
	)
	a.TraceSpan, a.Table.Matched = &result.TraceSpan{Origin: origin}, 3
	p := renderPage(t, a)
	p.want(t, ".track path", "d", "M0 100V75.0H250.00V100H750.00V0.0H1000.00V100")
	p.want(t, ".buckets rect", "data-row", "1", "0")
	p.want(t, ".label", "", "gpupeak 8 ns")
	p.says(t, "no comm", "2 of 3 rows")
}

func TestHTMLSeriesOfInstantsHoldsEachValue(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Series, Labels: []string{"timestamp_ns"}, Values: []string{"live_bytes"}},
		"timestamp_ns:timestamp live_bytes:bytes",
		[]any{int64(15e6), int64(40)}, []any{int64(66e6), int64(10)}, []any{int64(115e6), int64(20)},
	))
	p.want(t, ".track path", "d", "M0 100V0.0H500.00V75.0H980.39V50.0H1000.00V100")
	p.want(t, ".axis text", "", "50 ms", "100 ms")
}

// says checks that the first chart's caption has these texts.
func (p page) says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if caption := p.find("figcaption")[0].attr(""); !strings.Contains(caption, text) {
			t.Errorf("the caption %q lacks %q", caption, text)
		}
	}
}

func TestHTMLFlame(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Flame, Labels: []string{"id", "parent", "name"}, Values: []string{"total_ns"}},
		"id:id parent:id name:text total_ns:duration",
		[]any{int64(2), int64(1), "small", int64(10)},
		[]any{int64(1), nil, "main", int64(80)},
		[]any{int64(3), int64(1), "large", int64(50)},
		[]any{int64(4), int64(99), "orphan", int64(20)},
	))
	p.want(t, ".frame p", "", "all", "main · 80 ns", "large · 50 ns", "small · 10 ns", "orphan · 20 ns")
	p.want(t, ".frame", "x", "0%", "0%", "0%", "50%", "80%")
	p.want(t, ".frame", "width", "100%", "80%", "50%", "10%", "20%")
	p.want(t, ".frame", "y", "0", "20", "40", "40", "20")
	p.want(t, ".frame", "data-row", "", "1", "2", "0", "3")
}

func TestHTMLFlameOfACallThatNeverEnded(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Flame, Labels: []string{"id", "parent", "name"}, Values: []string{"total_ns"}},
		"id:id parent:id name:text total_ns:duration",
		[]any{int64(1), nil, "open", nil},
		[]any{int64(2), int64(1), "callee", int64(10)},
		[]any{int64(3), int64(1), "last", nil},
	))
	p.want(t, ".frame p", "", "all · at least 10 ns", "open · unknown", "callee · 10 ns")
	p.says(t, "1 frame of unknown length")
}

func TestHTMLFlamesOfHostAndDeviceTime(t *testing.T) {
	p := renderPage(t, charted(
		result.Chart{Kind: result.Flame, Labels: []string{"id", "parent", "name"}, Values: []string{"total_ns", "gpu_ns"}},
		"id:id parent:id name:text total_ns:duration gpu_ns:duration",
		[]any{int64(1), nil, "torch/nn/linear.py(124): forward", int64(80), int64(300)},
		[]any{int64(2), int64(1), "<built-in method item of Tensor object>", int64(70), int64(0)},
		[]any{int64(3), int64(1), "autograd::engine::evaluate_function: MmBackward0", int64(10), int64(300)},
	))
	p.want(t, "h3", "", "total ", "gpu ")
	p.want(t, ".frame p", "",
		"all · 80 ns", "forward (linear.py:124) · 80 ns", "item (built-in) · 70 ns", "MmBackward0 · 10 ns",
		"all", "forward (linear.py:124) · 300 ns", "MmBackward0 · 300 ns")
}

func TestHTMLFlameKeepsTheWidestFrames(t *testing.T) {
	a := charted(result.Chart{Kind: result.Flame, Labels: []string{"id", "parent", "name"}, Values: []string{"total_ns"}},
		"id:id parent:id name:text total_ns:duration", []any{int64(0), nil, "main", int64(1e9)})
	for i := range int64(3002) {
		a.Table.Rows = append(a.Table.Rows, []any{i + 1, int64(0), "f", i + 1})
	}
	p := renderPage(t, a)
	if frames := p.find(".frame p"); len(frames) != 3001 || frames[3000].attr("") != "f · 4 ns" {
		t.Errorf("%d frames, down to %q", len(frames), frames[len(frames)-1].attr(""))
	}
	p.says(t, "3 narrowest frames")
}

func TestHTMLHasTheDocumentsDiagnostics(t *testing.T) {
	file := diagnostics.File{Text: "cut.json\nq: [a < 1, b < 2]\n", Diagnostics: []diagnostics.Diagnostic{
		{Span: diagnostics.Span{End: 8}, Severity: diagnostics.Warning, Code: "repaired", Message: "cut short"},
		{Span: diagnostics.Span{Start: 13, End: 18}, Severity: diagnostics.Error, Code: "missed", Message: "a is 3"},
		{Span: diagnostics.Span{Start: 20, End: 25}, Severity: diagnostics.Error, Code: "missed", Message: "b is 4"},
	}}
	p := renderFile(t, file, result.Answer{Name: "q", Span: diagnostics.Span{Start: 9, End: 26}, Error: &result.Note{Code: "missed", Message: "a is 3"}})
	p.want(t, "section .note", "", "Error a is 3 missedline 2: a < 1", "Error b is 4 missedline 2: b < 2")
	if first := p.find(".note")[0].attr(""); first != "Warning cut short repairedline 1: cut.json" {
		t.Errorf("the first note is %q", first)
	}
}

func TestHTMLTable(t *testing.T) {
	a := charted(result.Chart{}, "name:text self_ns:duration", []any{"a", int64(2_000_001)}, []any{"b", 500_000.25}, []any{"c", nil})
	a.Table.Main, a.Table.Matched = "self_ns", 1200
	p := renderPage(t, a, result.Answer{Name: "broken", Error: &result.Note{Code: "spec.unknown-verb", Message: "no such verb"}})
	p.want(t, "td", "", "a", "2.00 ms", "b", "500 µs", "c", "")
	p.want(t, "tbody .number", "data-key", "2000001", "500000.25", "")
	p.want(t, ".cell-bar rect", "width", "100%", "25%", "0%")
	p.want(t, "summary", "", "3 of 1,200 rows")
	p.want(t, "nav a", "", "q", "✗ broken")
	p.want(t, ".error", "", "Error no such verb spec.unknown-verb")
}

func TestHTMLPolicyAllowsExactlyItsOwnScriptAndStyle(t *testing.T) {
	p := renderPage(t)
	digest := func(tag string) string {
		sum := sha256.Sum256([]byte(p.find(tag)[0].attr("")))
		return tag + "-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	want := "default-src 'none'; base-uri 'none'; form-action 'none'; " + digest("style") + "; " + digest("script")
	if got := p.find("meta")[1].attr("content"); got != want {
		t.Errorf("policy = %s\nwant %s", got, want)
	}
}

// Whatever the cells hold and the chart names, markup stays text and every length is a number.
func TestHTMLOfAnyTable(t *testing.T) {
	const markup = `"'></title></svg></main><img src=x onerror=alert(1)><script>`
	names := rapid.SampledFrom([]string{"id", "parent", markup, "v", "missing"})
	number := rapid.SampledFrom([]any{nil, int64(0), int64(1), int64(2), int64(-3), int64(math.MaxInt64), 0.5, math.NaN(), math.Inf(1)})
	testenv.Property(t, func(t *rapid.T) {
		a := charted(result.Chart{
			Kind:   rapid.SampledFrom([]result.ChartKind{"", result.Stacked, result.Series, result.Flame, result.Capacity}).Draw(t, "kind"),
			Labels: rapid.SliceOfN(names, 0, 3).Draw(t, "labels"),
			Values: rapid.SliceOfN(names, 0, 3).Draw(t, "values"),
		}, "name:text id:timestamp parent:id v:bytes baseline.v:bytes delta.v:bytes")
		a.Table.Columns[0].Name, a.Table.Columns[0].Doc, a.Table.Main = markup, markup, "v"
		a.Name, a.Headline, a.Warnings = markup, markup, []result.Note{{Code: markup, Message: markup, Hint: markup}}
		for _, numbers := range rapid.SliceOfN(rapid.SliceOfN(number, 5, 5), 0, 5).Draw(t, "rows") {
			a.Table.Rows = append(a.Table.Rows, append([]any{markup}, numbers...))
		}
		p := renderPage(t, a)
		if len(p.find("img")) > 0 || len(p.find("script")) != 1 || p.find("section")[0].attr("data-name") != markup {
			t.Fatal("text became markup")
		}
		for node := range p.Descendants() {
			for _, attr := range node.Attr {
				isLength := slices.Contains([]string{"x", "x1", "width", "d", "data-x", "data-width"}, attr.Key)
				if attr.Key == "style" || isLength && (strings.ContainsAny(attr.Val, "NI") || strings.HasPrefix(attr.Val, "-")) {
					t.Fatalf("<%s %s=%q>", node.Data, attr.Key, attr.Val)
				}
			}
		}
	})
}
