package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnExportHoldsAllRows(t *testing.T) {
	var kernels []string
	for i := range 70 { // By default stats returns 50.
		kernels = append(kernels, fmt.Sprintf(`{"ph":"X","cat":"kernel","name":"k%d","pid":0,"tid":7,"ts":%d,"dur":5,"args":{"device":0,"stream":7}}`, i, 1000+10*i))
	}
	sandbox(t, map[string]string{
		"a.json":       `{"traceEvents":[` + strings.Join(kernels, ",") + "]}",
		"a.veloq.yaml": kernelSpec + "  step: {verb: tracks}\n",
	})
	for want, args := range map[int]string{
		70:  "pytorch stats a.json --format flat-csv",
		3:   "pytorch stats a.json --format flat-csv --limit 3",
		140: "run a.veloq.yaml --format flat-csv",
	} {
		if rows := strings.Count(call(t, 0, strings.Fields(args)...).out, "\n") - 1; rows != want {
			t.Errorf("%s wrote %d rows, want %d", args, rows, want)
		}
	}
	call(t, 0, "run", "a.veloq.yaml", "--format", "perfetto").prints(`"name":"k69"`, `"ts":690.000`)
	call(t, 1, "pytorch", "stats", "a.json", "--format", "perfetto").warns("tracks")
	if failed := call(t, 1, "pytorch", "stats", "a.json", "--type", "kernal", "--format", "flat-csv").warns("kernal"); failed.out != "" {
		t.Errorf("a failed export wrote %q", failed.out)
	}
}

func TestEveryViewOfAnAnswerHasItsScopeAndBudgets(t *testing.T) {
	sandbox(t, map[string]string{
		"a.json": trace(0, "gemm", 300), "b.json": trace(0, "gemm", 200),
		"a.veloq.yaml": "traces: {a: a.json, b: b.json}\nqueries:\n  q: {verb: stats, trace: a, baseline: b, type: kernel, expect: [rows == 2, change(sum(self)) > 0%]}\n",
	})
	for _, format := range []string{"table", "markdown", "html"} {
		shown := call(t, 0, "run", "a.veloq.yaml", "--format", format)
		shown.out = strings.ReplaceAll(shown.out, `\`, "") // Markdown escapes punctuation.
		shown.prints("trace a.json", "baseline b.json", "type: kernel", "rows == 2", "300 µs → 400 µs")
	}
}

func TestAReportIsTitledByWhatTheUserNamed(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "a.veloq.yaml": kernelSpec})
	call(t, 0, "run", "a.veloq.yaml", "--format", "html").prints("<title>a.veloq.yaml</title>")
	call(t, 0, "run", "a.json", "--format", "html").prints("<title>a.json</title>")
	call(t, 0, "pytorch", "stats", "a.json", "--format", "html").prints("<title>a.json</title>")
}
