package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
)

func faultCodes(c *Capture) []string {
	var codes []string
	for _, fault := range c.Faults {
		codes = append(codes, fault.Code)
	}
	return codes
}

// Wherever a trace is cut, that is its one error, and each whole record before the cut is kept.
func TestCutTrace(t *testing.T) {
	text := strings.TrimSpace(fixture(t, "worked.jsonl"))
	for cut := 1; cut < len(text); cut++ {
		atBreak := text[cut] == '\n' || text[cut-1] == '\n'
		if !atBreak && cut%11 != 0 {
			continue
		}
		start := text[:cut]
		c := Read([]byte(start))
		checkSanity(t, c, cut)
		want := codeTruncated.Name
		if atBreak {
			want, start = codeMissingTerminal.Name, start+"\n"
		}
		if diff := cmp.Diff([]string{want}, faultCodes(c)); diff != "" {
			t.Fatalf("cut after %q: %s", start[max(0, cut-40):], diff)
		}
		for _, issue := range c.Packet.Health.Issues {
			if !issue.Fault && (issue.Code != "open_span" || issue.Severity != "warning") {
				t.Fatalf("cut at %d, it also has the issue %+v", cut, issue)
			}
		}
		whole := start[:strings.LastIndex(start, "\n")+1]
		if got, want := c.Packet.Health.Counts.Spans, strings.Count(whole, `"span_start"`); got != uint64(want) {
			t.Fatalf("cut at %d, it has %d spans, want %d", cut, got, want)
		}
	}
}

// Wherever a packet is cut, that is its one fault, and no figure that is kept differs from the whole packet's.
func TestCutPacket(t *testing.T) {
	text := strings.TrimSpace(fixture(t, "nsight.evidence.json"))
	whole := Read([]byte(text))
	nodes := 0
	cuts := []int{strings.Index(text, `"live_bytes": 65536`) + len(`"live_bytes": 655`)} // Inside the peak.
	for cut := 50; cut < len(text); cut += 997 {
		cuts = append(cuts, cut)
	}
	for _, cut := range cuts {
		c := Read([]byte(text[:cut]))
		checkSanity(t, c, cut)
		if diff := cmp.Diff([]string{codeTruncated.Name}, faultCodes(c)); diff != "" {
			t.Fatalf("cut at %d: %s", cut, diff)
		}
		for _, figure := range []func(*Packet) *uint64{(*Packet).WallTime, (*Packet).PeakLiveBytes} {
			if got := figure(&c.Packet); got != nil && *got != *figure(&whole.Packet) {
				t.Fatalf("cut at %d, a figure is %d, want %d or none", cut, *got, *figure(&whole.Packet))
			}
		}
		if c.Graph != nil {
			nodes = len(c.Graph.Nodes)
			for i, n := range c.Graph.Nodes {
				if want := whole.Graph.Nodes[i]; n.ID != want.ID || n.Total != want.Total || !cmp.Equal(n.Peak, want.Peak) {
					t.Fatalf("cut at %d, node %d is %+v, want %+v", cut, i, n, want)
				}
			}
		}
	}
	if nodes != len(whole.Graph.Nodes) {
		t.Errorf("cut after the graph, it has %d of %d nodes", nodes, len(whole.Graph.Nodes))
	}
}

func TestSpellingMakesNoDifference(t *testing.T) {
	text := fixture(t, "worked.jsonl")
	var sorted strings.Builder
	for line := range strings.Lines(text) {
		record := decode(t, line).(object)
		record["added_later"] = object{"kind": []int{1}}
		if err := json.NewEncoder(&sorted).Encode(record); err != nil {
			t.Fatal(err)
		}
	}
	for name, spelled := range map[string]string{
		"blank lines and CRLF": "\uFEFF\r\n" + strings.ReplaceAll(text, "\n", " \r\n\r\n"),
		"escapes":              strings.NewReplacer(`"kind"`, `"\u006bind"`, `"op"`, `"\u006fp"`, "/", `\/`).Replace(text),
		"sorted keys and more": sorted.String(),
	} {
		t.Run(name, func(t *testing.T) {
			if kind := Sniff([]byte(spelled)[:400]); kind != TraceFile {
				t.Errorf("it is sniffed as %d", kind)
			}
			wantView(t, Read([]byte(spelled)), fixture(t, "worked.view.json"))
		})
	}
}

func TestSniff(t *testing.T) {
	_, headless, _ := strings.Cut(fixture(t, "worked.jsonl"), "\n")
	for head, want := range map[string]FileKind{
		fixture(t, "nan.evidence.json")[:100]:           PacketFile,
		"starting\n" + headless:                         TraceFile,
		fixture(t, "worked.jsonl")[300:]:                TraceFile,
		`{"span_kind":"module","kind":"span_start"}`:    TraceFile,
		`{"gpu":{"name":"another tool's"},"memory":[]}`: OtherFile,
		headless: TraceFile,
		`{"kind":"meta","schema` + "\n" + headless:                       TraceFile,
		`{"schema":"candle-graph/bundle/1","files":[]}`:                  ManifestFile,
		fixture(t, "worked.view.json"):                                   OtherFile,
		`{"schema":"candle-graph/nsight-capture/1"}`:                     OtherFile,
		`{"traceEvents":[{"schema":"candle-graph/trace/10"}]}`:           OtherFile,
		`{"kind":"meta","name":"another tool"}`:                          OtherFile,
		"# Notes\n" + `{"kind":"meta","schema":"candle-graph/trace/10"}`: OtherFile,
		`{"capture_contract":"of another tool"}`:                         OtherFile,
		"":                                                               OtherFile,
	} {
		if got := Sniff([]byte(head)); got != want {
			t.Errorf("%.60q is sniffed as %d, want %d", head, got, want)
		}
	}
}

func TestContractFlaws(t *testing.T) {
	member := func(key, family string) Expected { return Expected{Parameter: Parameter{"p", key}, Family: family} }
	w, head := member("w", "head"), Family{Name: "head", Expectation: Active, MinPresent: 1}
	for want, contract := range map[string]GradientContract{
		"manifest must not be empty":     {Families: []Family{head}},
		"families must not be empty":     {Expected: []Expected{w}},
		"and family must not be empty":   {Expected: []Expected{member(" ", "head")}, Families: []Family{head}},
		`("p", "w") more than once`:      {Expected: []Expected{w, w}, Families: []Family{head}},
		"family name must not be empty":  {Expected: []Expected{w}, Families: []Family{{}}},
		`"head" is declared more than`:   {Expected: []Expected{w}, Families: []Family{head, head}},
		`"tail" has no manifest members`: {Expected: []Expected{w}, Families: []Family{head, {Name: "tail"}}},
		"must have min_present=0":        {Expected: []Expected{w}, Families: []Family{{Name: "head", Expectation: Inactive, MinPresent: 1}}},
		"needs min_present in 1..=1":     {Expected: []Expected{w}, Families: []Family{{Name: "head", Expectation: DataConditional, MinPresent: 2}}},
		`"tail" has no family contract`:  {Expected: []Expected{w, member("b", "tail")}, Families: []Family{head}},
	} {
		contract.Digest = contract.ComputeDigest()
		if flaw := contract.flaw(); flaw == nil || !strings.Contains(flaw.message, want) {
			t.Errorf("the flaw is %+v, want one with %q", flaw, want)
		}
	}
}

// layered returns a valid trace of n spans, each with an operation and a storage, whose parents parent chooses.
func layered(t testing.TB, n int, parent func(i int) int) []byte {
	meta, _, _ := strings.Cut(fixture(t, "corners.jsonl"), "\n")
	text := fmt.Appendf(nil, "%s\n"+`{"kind":"span_start","id":"s0","name":"main","start_ns":0,"span_kind":"function","measured":true}`+"\n", meta)
	for i := 1; i <= n; i++ {
		text = fmt.Appendf(text, `{"kind":"span_start","id":"s%[1]d","parent_id":"s%[2]d","name":"layer","start_ns":%[1]d,"span_kind":"module"}
{"kind":"op","span_id":"s%[1]d","op_name":"add","inputs":["t%[2]d"],"output":"t%[1]d","shape":[2],"dtype":"f32","device":"cpu","duration_ns":1,"timestamp_ns":%[1]d,"input_dense_bytes":8}
{"kind":"memory","timestamp_ns":%[1]d,"storage_id":"t%[1]d","tensor_id":"t%[1]d","span_id":"s%[1]d","device":"cpu","bytes":8,"action":"alloc","dtype":"f32"}
{"kind":"span_end","id":"s%[1]d","duration_ns":%[3]d}
`, i, parent(i), n+1-i)
	}
	return fmt.Appendf(text, `{"kind":"span_end","id":"s0","duration_ns":%[1]d}`+"\n"+`{"kind":"terminal","outcome":"complete","timestamp_ns":%[1]d}`, n+1)
}

func TestNestingLimit(t *testing.T) {
	chain := func(i int) int { return i - 1 }
	deepest := maxDepth - 1 // Its operation lies one deeper.
	if c := Read(layered(t, deepest, chain)); len(c.Faults) > 0 || *c.Graph.Node("s0").Peak != uint64(8*deepest) {
		t.Errorf("at the limit, the faults are %v and the peak is %d", c.Faults, *c.Graph.Node("s0").Peak)
	}
	text := layered(t, maxDepth+5, chain)
	c := Read(text)
	checkSanity(t, c, len(text))
	if diff := cmp.Diff([]string{codeTooDeep.Name}, faultCodes(c)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range append(fixtures(f, ".jsonl"), "nan.evidence.json") {
		f.Add([]byte(fixture(f, name)))
	}
	f.Add([]byte(`{"schema":"candle-graph/evidence/5","graph":{"schema":"","spans":[{"id":"a","parent_id":"a","name":"","kind":"",` +
		`"start_ns":0,"host_self_time_ns":0,"host_total_time_ns":0}],"edges":[{"kind":"call"}]},"gpu":{"status":"","limits":{`))
	f.Fuzz(func(t *testing.T, text []byte) { checkSanity(t, Read(text), len(text)) })
}

// BenchmarkRead sets reading, checking and deriving beside the standard library's decoding of the same lines.
func BenchmarkRead(b *testing.B) {
	for _, spans := range []int{5_000, 50_000} {
		text := layered(b, spans, func(i int) int { return i / 10 })
		b.Run(fmt.Sprint(spans, " spans"), func(b *testing.B) {
			start := time.Now()
			for line := range bytes.Lines(text) {
				if err := json.Unmarshal(line, new(any)); err != nil {
					b.Fatal(err)
				}
			}
			decoding := time.Since(start)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if c := Read(text); !c.Packet.Health.Valid {
					b.Fatal(c.Packet.Health.Issues)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(decoding), "x-json.Unmarshal")
		})
	}
}

func TestPacketIsSniffedInAnyOrder(t *testing.T) {
	for order, text := range documenttest.KeyOrders(fixture(t, "nsight.evidence.json")) {
		if kind := Sniff([]byte(text[:document.HeadSize])); kind != PacketFile {
			t.Errorf("with its keys %s, it is sniffed as %d", order, kind)
		}
		if c := Read([]byte(text)); len(c.Faults) > 0 || c.Packet.WallTime() == nil {
			t.Errorf("with its keys %s, it has the faults %v", order, c.Faults)
		}
	}
}

func TestIndentedTraceIsOneFault(t *testing.T) {
	var indented bytes.Buffer
	for line := range strings.Lines(fixture(t, "worked.jsonl")) {
		if err := json.Indent(&indented, []byte(line), "", "  "); err != nil {
			t.Fatal(err)
		}
	}
	c := Read(indented.Bytes())
	checkSanity(t, c, indented.Len())
	if len(c.Faults) != 1 || !strings.Contains(c.Faults[0].Message, "one line") || len(c.Graph.Nodes) != 11 {
		t.Errorf("it has %d nodes of 11, and the faults %v", len(c.Graph.Nodes), c.Faults)
	}
}

func TestLineOfALogIsOneFault(t *testing.T) {
	if diff := cmp.Diff([]string{codeSyntax.Name}, faultCodes(Read([]byte("starting\n"+fixture(t, "worked.jsonl"))))); diff != "" {
		t.Error(diff)
	}
}
