package analyze_test

import (
	"errors"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/testenv"
)

func open(t *testing.T, path string) *trace.Trace {
	t.Helper()
	db := store.New(store.Options{CacheDir: t.TempDir(), MemoryLimit: 1 << 30})
	t.Cleanup(func() { _ = db.Close() })
	opened, err := gpu.Source{}.Open(t.Context(), source.Request{Path: path, Files: []source.File{{Path: path}}, Store: db, Progress: func(_, _ int64) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened.(verbs.Opened).Trace
}

func byName() []trace.Axis {
	axis, _ := trace.FindAxis("name")
	return []trace.Axis{axis}
}

// The sums that are stored are taken in Go, and the others in DuckDB, so each way checks the others.
func TestStatsAreTheSameStoredScannedAndInBatches(t *testing.T) {
	everyDuration := &interval.Interval{End: math.MaxInt64} // Any filter but on types and names needs a scan.
	inOrder := cmpopts.SortSlices(func(a, b *analyze.StatsRow) bool { return a.Key[0] < b.Key[0] })
	usual := *analyze.BytesPerDuration
	defer func() { *analyze.BytesPerDuration = usual }()
	for _, name := range []string{"h100-bert-stacks", "mi250-toy-train", "a100-alexnet-sync"} {
		opened := open(t, testenv.Shared(t, "traces", "public", name+".pt.trace.json.gz"))
		stats := func(filter trace.Filter, batches int64) []*analyze.StatsRow {
			*analyze.BytesPerDuration = (batches - 1) * (opened.Store.MemoryLimit()/2/opened.EventCount() + 1)
			rows, err := analyze.Stats(t.Context(), opened, filter, byName())
			if err != nil || len(rows) == 0 {
				t.Fatalf("%s: %d rows, %v", name, len(rows), err)
			}
			return rows
		}
		for _, types := range []trace.TypeSet{trace.AllTypes, trace.DeviceTypes, trace.TypesOf(tables.Operator)} {
			stored := stats(trace.Filter{Types: types}, 1)
			for _, batches := range []int64{1, 5} {
				if diff := cmp.Diff(stored, stats(trace.Filter{Types: types, Durations: everyDuration}, batches), inOrder); diff != "" {
					t.Errorf("%s, types %b, in %d batches:\n%s", name, types, batches, diff)
				}
			}
		}
	}
}

func TestTooManyGroups(t *testing.T) {
	defer func(limit int) { *analyze.MaxGroups = limit }(*analyze.MaxGroups)
	*analyze.MaxGroups = 5
	opened := open(t, testenv.Shared(t, "traces", "public", "mi250-toy-train.pt.trace.json.gz"))
	if _, err := analyze.Stats(t.Context(), opened, trace.Filter{}, byName()); !errors.Is(err, analyze.TooManyGroupsError{Limit: 5}) {
		t.Errorf("got %v, want too many groups", err)
	}
	if rows, err := analyze.Stats(t.Context(), opened, trace.Filter{}, nil); len(rows) != 1 || err != nil {
		t.Errorf("without axes: %d rows, %v", len(rows), err)
	}
}
