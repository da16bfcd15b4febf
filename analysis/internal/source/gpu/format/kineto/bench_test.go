package kineto

import (
	"flag"
	"runtime"
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/internal/testenv"
)

var benchTrace = flag.String("trace", "", "the trace that BenchmarkBuild reads, such as one that make bench has tiled")

// BenchmarkBuild is for profiles of reading a trace. The figures come from make bench.
func BenchmarkBuild(b *testing.B) {
	path, dir := *benchTrace, b.TempDir()
	if path == "" {
		path = testenv.Shared(b, "traces", "public", "a100-ddp-nccl.pt.trace.json.gz")
	}
	b.ReportAllocs()
	for b.Loop() {
		input := ingest.Input{Path: path, Dir: dir, Workers: runtime.GOMAXPROCS(0), Progress: func(int64) {}}
		if err := ingest.Build(b.Context(), Format{}, input, 0); err != nil {
			b.Fatal(err)
		}
	}
}
