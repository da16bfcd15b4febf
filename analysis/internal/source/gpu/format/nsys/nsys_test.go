package nsys

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/internal/synthetic"
	"veloq-lsp/internal/testenv"
)

// FuzzRead checks that any bytes give either tables or an error that a user can be shown.
func FuzzRead(f *testing.F) {
	seed := filepath.Join(f.TempDir(), "seed.sqlite")
	job := synthetic.Job{Seed: 1, Ranks: 2, Steps: 1, Layers: 1, SlowRank: -1}
	if err := job.WriteExport(seed, synthetic.Export{Ranks: []int{0, 1}, StepName: "ProfilerStep#", Environment: []string{"RANK=1"}}); err != nil {
		f.Fatal(err)
	}
	data, err := os.ReadFile(seed)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Add(data[:len(data)/2])
	f.Add([]byte(reportMagic))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !(Format{}).Detect(data) {
			return
		}
		input := ingest.Input{Path: filepath.Join(t.TempDir(), "run.sqlite"), Dir: t.TempDir(), Progress: func(int64) {}}
		if err := os.WriteFile(input.Path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		err := ingest.Build(t.Context(), Format{}, input, 64<<20)
		if _, ofFile := errors.AsType[*ingest.FileError](err); ofFile {
			return
		} else if err != nil {
			t.Fatalf("the error has no code: %v", err)
		}
		if meta, err := tables.ReadMeta(input.Dir); err != nil || meta.Survey.Events > meta.Survey.Raw || meta.Start > meta.End {
			t.Fatalf("the meta is %+v: %v", meta, err)
		}
	})
}

func TestLastRecordIsOfTheSameEventAndProcess(t *testing.T) {
	records := []eventRecord{{1, 5, 10, 7}, {1, 5, 30, 8}, {1, 6, 20, 9}, {2, 6, 15, 11}}
	for _, c := range []struct {
		wait          callID
		event, stream int64 // The stream is 0 if there is no record.
	}{{callID{1, 25}, 5, 7}, {callID{1, 31}, 5, 8}, {callID{1, 9}, 5, 0}, {callID{1, 15}, 6, 0}, {callID{2, 10}, 6, 0}, {callID{2, 16}, 6, 11}} {
		if got, _ := lastRecord(records, c.wait, c.event); got.stream != c.stream {
			t.Errorf("%+v: got stream %d", c, got.stream)
		}
	}
}

var benchExport = flag.String("export", "", "the export that BenchmarkBuild reads, such as one that make bench has tiled")

// BenchmarkBuild is for profiles of reading an export. The figures come from make bench.
func BenchmarkBuild(b *testing.B) {
	path, dir := *benchExport, b.TempDir()
	if path == "" {
		path = testenv.Shared(b, "traces", "nsight", "tensorrt-streams.sqlite.gz")
	}
	for b.Loop() {
		if err := ingest.Build(b.Context(), Format{}, ingest.Input{Path: path, Dir: dir, Progress: func(int64) {}}, 0); err != nil {
			b.Fatal(err)
		}
	}
}
