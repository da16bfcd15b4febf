package analyze_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/internal/testenv"
)

const smallBatch = 1000

func useSmallBatches(t *testing.T) {
	usual := *analyze.BatchEvents
	t.Cleanup(func() { *analyze.BatchEvents = usual })
	*analyze.BatchEvents = smallBatch
}

func TestNoBatchIsMuchLargerThanAsked(t *testing.T) {
	opened := open(t, testenv.Shared(t, "traces", "public", "h100-bert-stacks.pt.trace.json.gz"))
	selection, err := opened.Select(trace.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	useSmallBatches(t)
	batches, err := analyze.BatchesByStart(t.Context(), opened, selection)
	if err != nil {
		t.Fatal(err)
	}
	var sizes []int64
	for _, inBatch := range batches {
		rows, err := opened.Store.Query(t.Context(), relation.Q("SELECT count(*) ? AND ?", selection, inBatch))
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, rows[0][0].(int64))
	}
	if len(sizes) < 3 || slices.Max(sizes) > 2*smallBatch {
		t.Errorf("batches of about %d events have %v", smallBatch, sizes)
	}
}

func TestTracksAreTheSameInBatches(t *testing.T) {
	opened := open(t, testenv.Shared(t, "traces", "public", "h100-bert-stacks.pt.trace.json.gz"))
	layOut := func() (lines []string) {
		for _, limit := range []int64{500, 1_000_000} {
			rows, err := analyze.Tracks(t.Context(), opened, analyze.TrackRequest{Window: interval.Interval{End: math.MaxInt64}, Limit: limit})
			if err != nil || len(rows) == 0 {
				t.Fatalf("%d rows, %v", len(rows), err)
			}
			for _, row := range rows {
				lines = append(lines, fmt.Sprint(row.Track.Name, row.Depth, row.Interval, row.Count, row.Index, row.Critical))
			}
		}
		return lines
	}
	atOnce := layOut()
	useSmallBatches(t)
	if diff := cmp.Diff(atOnce, layOut()); diff != "" {
		t.Error(diff)
	}
}
