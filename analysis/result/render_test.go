package result

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
)

func kernelStats() Answer {
	return Answer{
		Name: "hot", Headline: "3 ms", Source: "pytorch", Verb: "stats", TracePath: "a.json", TraceSpan: &TraceSpan{Origin: 10, Span: 20},
		Table: &Table{
			Columns: []Column{
				{Name: "key", Type: Text, Detail: true}, {Name: "axes.name", Type: Text}, {Name: "axes.device", Type: Text},
				{Name: "total_ns", Type: Duration}, {Name: "count", Type: Number}, {Name: "avg_ns", Type: Duration}, {Name: "step", Type: ID},
			},
			Rows: [][]any{
				{"k1", "void a::gemm<float>(float*)", "0", int64(2_000_000), int64(1000), 2000.0, nil},
				{"k2", "=1+1", "1", int64(1_000_000), int64(3), 333333.25, nil},
			},
			Matched: 7, Main: "total_ns",
		},
	}
}

func wantText(t *testing.T, a Answer, layout Layout, want string) {
	t.Helper()
	var plain, colored strings.Builder
	if err := WriteText(&plain, []Answer{a}, layout); err != nil {
		t.Fatal(err)
	}
	if want = strings.TrimPrefix(want, "\n"); plain.String() != want {
		t.Errorf("got\n%swant\n%s", &plain, want)
	}
	layout.Color = true
	if err := WriteText(&colored, []Answer{a}, layout); err != nil || ansi.Strip(colored.String()) != plain.String() {
		t.Errorf("colour should change nothing else: %v\n%s", err, &colored)
	}
}

func TestEnvelope(t *testing.T) {
	stats := kernelStats()
	stats.Table.Rows = stats.Table.Rows[:1]
	stats.Table.Columns[6].Nullable = true
	stats.Auxiliary = map[string]any{"b": math.NaN(), "a": json.RawMessage(`{"z": 1, "y": "\u003c"}`)}
	stats.Warnings = []Note{{Code: "w", Message: "cut"}}
	scope := Answer{Source: "pytorch", Verb: "search", TracePath: "a.json", Error: &Note{
		Code: "c", Message: "m", Hint: "h", Warning: "ambiguous", NextSteps: []NextStep{{Hint: "all", Command: "x"}},
	}}
	const head = `{"schema":"v1","source":{"kind":"pytorch","version":"v0"},"command":"pytorch.`
	for want, answer := range map[string]Answer{
		head + `stats","trace":{"kind":"pytorch","path":"a.json"},"trace_span":{"origin_ns":10,"span_ns":20},` +
			`"meta":{"warnings":[{"severity":"warn","code":"w","message":"cut"}]},"data":{"count":1,"total_matched":7,"rows":[` +
			`{"key":"k1","axes":{"device":"0","name":"void a::gemm<float>(float*)"},"total_ns":2000000,"count":1000,"avg_ns":2000.0,"step":null}],` +
			`"auxiliary":{"a":{"z":1,"y":"<"},"b":null}}}`: stats,
		head + `search","trace":{"kind":"pytorch","path":"a.json"},"meta":{"next_steps":[{"hint":"all","command":"x"}],` +
			`"warnings":[{"severity":"warn","code":"ambiguous","message":"m"}]},"error":{"code":"c","message":"m","chain":[],"hint":"h"}}`: scope,
		head + `sql","data":{"count":1,"total_matched":1,"rows":[{"sum(e.n)":1}]}}`: {Source: "pytorch", Verb: "sql", Table: &Table{
			Columns: []Column{{Name: "sum(e.n)"}, {Name: "delta.n"}}, Rows: [][]any{{int64(1), nil}},
		}},
		`{"schema":"v1","error":{"message":"m","chain":["cause"]}}`: {Error: &Note{Message: "m", Chain: []string{"cause"}}},
	} {
		var got strings.Builder
		if err := WriteEnvelope(&got, answer); err != nil {
			t.Fatal(err)
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(want+"\n"), "", "  "); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(indented.String(), got.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCSV(t *testing.T) {
	empty := Answer{Source: "pytorch", Verb: "search", TracePath: "a,=b\n", Table: &Table{Columns: []Column{{Name: "name"}}}}
	formulas := Answer{Table: &Table{Columns: []Column{{Name: "=x"}}, Rows: [][]any{{"=1"}, {" @a"}, {"\t+1"}, {int64(-1)}, {json.RawMessage(`"-2"`)}}}}
	var got strings.Builder
	if err := WriteCSV(&got, []Answer{kernelStats(), empty, formulas}); err != nil {
		t.Fatal(err)
	}
	want := `# query=hot
# command=pytorch.stats
# trace=a.json
# count=2
# total_matched=7
avg_ns,axes,count,key,total_ns
2000.0,"{""device"":""0"",""name"":""void a::gemm<float>(float*)""}",1000,k1,2000000
333333.25,"{""device"":""1"",""name"":""=1+1""}",3,k2,1000000

# command=pytorch.search
"# trace=a,=b\n"
# count=0
# total_matched=0
key

# count=5
# total_matched=5
'=x
'=1
' @a
\t+1
-1
'-2
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestTable(t *testing.T) {
	wantText(t, kernelStats(), Layout{}, `
hot  3 ms
name         device    total              count      avg
gemm<float>  0       2.00 ms  ██████████  1,000  2.00 µs
=1+1         1       1.00 ms  █████           3   333 µs
2 of 7 rows
`)
	wantText(t, kernelStats(), Layout{Width: 42, Rows: 1}, `
hot  3 ms
name         device    total  count
gemm<float>  0       2.00 ms  1,000
1 of 7 rows · no room for avg
`)
	want := "| name | device | total |  | count | avg |\n|:--|:--|--:|:--|--:|--:|\n" +
		"| gemm\\<float\\> | 0 | 2.00 ms | `██████████` | 1,000 | 2.00 µs |\n| \\=1+1 | 1 | 1.00 ms | `█████` | 3 | 333 µs |\n\n2 of 7 rows"
	if diff := cmp.Diff(want, kernelStats().Markdown(Layout{})); diff != "" {
		t.Error(diff)
	}
}

func TestComparison(t *testing.T) {
	wantText(t, Answer{Table: &Table{
		Columns: []Column{
			{Name: "name", Type: Text}, {Name: "self_ns", Type: Duration}, {Name: "count", Type: Number}, {Name: "status", Type: Text},
			{Name: "baseline.count", Type: Number}, {Name: "baseline.self_ns", Type: Duration},
			{Name: "delta.self_ns", Type: Duration}, {Name: "change_pct.self_ns", Type: Percent},
		},
		Rows: [][]any{
			{"mm", int64(300), int64(2), "both", int64(2), int64(200), int64(100), 50.0},
			{"add", int64(0), int64(0), "removed", int64(1), int64(40), int64(-40), nil},
		},
		Main: "self_ns",
	}}, Layout{}, `
name    self  baseline    delta  change              count  status
mm    300 ns    200 ns  +100 ns  +50.0%  ██████████      2
add     0 ns     40 ns   -40 ns          ████            0  removed
`)
}

func TestCharts(t *testing.T) {
	wantText(t, Answer{Table: &Table{
		Columns: []Column{{Name: "rank", Type: ID}, {Name: "busy_ns", Type: Duration}, {Name: "idle_ns", Type: Duration}, {Name: "idle_pct", Type: Percent}},
		Rows:    [][]any{{int64(1000), int64(75), int64(25), 25.0}, {int64(1), int64(25), int64(25), 50.0}},
		Chart:   Chart{Kind: Stacked, Labels: []string{"rank"}, Values: []string{"busy_ns", "idle_ns"}},
	}}, Layout{}, `
rank   busy   idle  idle %
1000  75 ns  25 ns   25.0%  ███████████████▓▓▓▓▓
   1  25 ns  25 ns   50.0%  █████▓▓▓▓▓
█ busy  ▓ idle
`)

	const epoch = int64(1_712_195_495_505_582_988)
	wantText(t, Answer{TraceSpan: &TraceSpan{Origin: epoch}, Table: &Table{
		Columns: []Column{{Name: "start_ns", Type: Timestamp}, {Name: "end_ns", Type: Timestamp, Detail: true}, {Name: "gpu_ns", Type: Duration}},
		Rows:    [][]any{{epoch, epoch + 1000, int64(800)}, {epoch + 3000, epoch + 4000, int64(400)}},
		Chart:   Chart{Kind: Series, Labels: []string{"start_ns", "end_ns"}, Values: []string{"gpu_ns"}},
	}}, Layout{}, `
gpu  █··▄  max 800 ns
   start     gpu
0.000 ms  800 ns
0.003 ms  400 ns
`)

	wantText(t, Answer{Table: &Table{
		Columns: []Column{{Name: "id", Type: ID, Detail: true}, {Name: "parent", Type: ID, Detail: true}, {Name: "name", Type: Text}},
		Rows:    [][]any{{int64(1), nil, "step"}, {int64(2), int64(1), "forward"}, {int64(3), int64(1), "backward"}, {int64(4), int64(2), "mm"}, {int64(5), int64(5), "loop"}},
		Chart:   Chart{Kind: Flame, Labels: []string{"id", "parent", "name"}},
	}}, Layout{}, `
name
step
 forward
  mm
 backward
loop
`)
}

func TestRowThatHoldsADocument(t *testing.T) {
	event := `{"duration_ns": 1500, "args": {"note": "` + strings.Repeat("x", 30) + `"}, "links": [], "step": {"row_id": "step:0", "type": "step", "name": "ProfilerStep#1", "rank": 0},
		"children": [{"key": "op:1", "row_id": "op:1", "name": "mm", "bytes": 2048}]}`
	wantText(t, Answer{Table: &Table{
		Columns: []Column{{Name: "found", Type: Boolean}, {Name: "event", Type: JSON}},
		Rows:    [][]any{{true, json.RawMessage(event)}},
	}}, Layout{Width: 40}, `
found       yes
event
  duration  1.50 µs
  args
    note    xxxxxxxxxxxxxxxxxxxxxxxxxxxx
            xx
  step      step:0 · ProfilerStep#1 · r…
  children  op:1 · mm · bytes 2.00 KiB
`)
}

func TestANarrowTableKeepsTheLargestParts(t *testing.T) {
	table := &Table{
		Columns: []Column{{Name: "rank", Type: ID}, {Name: "compute_ns", Type: Duration}, {Name: "copies_ns", Type: Duration}, {Name: "idle_ns", Type: Duration}},
		Rows:    [][]any{{int64(0), int64(400), int64(1), int64(600)}},
		Totals:  map[string]any{"compute_ns": int64(400), "copies_ns": int64(1), "idle_ns": int64(600)},
		Chart:   Chart{Kind: Stacked, Labels: []string{"rank"}, Values: []string{"compute_ns", "copies_ns", "idle_ns"}},
	}
	g := newGrid(Answer{Table: table}, Layout{Width: 46})
	if got := g.footer(table); got != "no room for copies" {
		t.Errorf("the footer is %q", got)
	}
}
