package lsp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"veloq-lsp/internal/bug"
	"veloq-lsp/internal/testenv"
	"veloq-lsp/lsp/internal/lsptest"
)

// serveVariable makes the test binary a server, for tests that need a process.
const serveVariable = "VELOQ_TEST_SERVE"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		if serve(context.Background(), os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // Tests send bad messages on purpose, and Main prints the bugs.
	bug.Main(m)
}

type object = lsptest.Object

func serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return Serve(ctx, in, out, "1.2.3")
}

// start starts an editor on a workspace that has trace.json, with kernels of 1 to 5 ms.
func start(t testing.TB, config lsptest.Config) *lsptest.Editor {
	t.Helper()
	if config.Serve == nil {
		config.Serve = serve
	}
	e := lsptest.Start(t, config)
	e.WriteFile("trace.json", traceOf(5))
	return e
}

// startOnExample starts an editor on a workspace whose folder "example" is a copy of one.
func startOnExample(t *testing.T, name string) *lsptest.Editor {
	t.Helper()
	e := start(t, lsptest.Config{})
	if err := os.CopyFS(e.Path("example"), os.DirFS(testenv.Root(t, "examples", name))); err != nil {
		t.Fatal(err)
	}
	return e
}

// traceOf returns a trace of kernels that take 1, 2, ... n ms. The odd ones are named gemm, and the even ones relu.
func traceOf(n int) string {
	var events []string
	for i := 1; i <= n; i++ {
		events = append(events, fmt.Sprintf(
			`{"ph": "X", "cat": "kernel", "name": %q, "pid": 0, "tid": 7, "ts": %d.001, "dur": %d, "args": {"device": 0, "stream": 7}}`,
			[]string{"relu", "gemm"}[i%2], 1712195495000000+100_000*i, 1000*i))
	}
	return `{"schemaVersion": 1, "traceEvents": [` + strings.Join(events, ",\n") + "]}"
}

const basicSpec = `traces:
  run: trace.json
queries:
  hot:
    verb: stats
    type: kernel
    trace: run
  slow: # 😀
    verb: search
    type: kernel
    duration: ">2.5ms"
`

func openSpec(e *lsptest.Editor, text string) *lsptest.Buffer {
	return e.OpenText(e.URI("perf.veloq.yaml"), text)
}

// slowQuery does not end before its test does.
const slowQuery = `  endless:
    verb: sql
    sql: SELECT sum(hash(range)) FROM range(1000000000000000)
`
