package main

import (
	"strings"
	"testing"

	"veloq-lsp/internal/synthetic"
)

func TestManyRanksShowTheirSpreadAndOutliers(t *testing.T) {
	sandbox(t, map[string]string{"job.veloq.yaml": "traces: {job: job}\nqueries:\n  time: {verb: breakdown, trace: job, all-ranks: true}\n"})
	must(t, synthetic.Job{Seed: 1, Ranks: 40, Steps: 3, Layers: 1, SlowRank: 27}.Write("job"))
	t.Setenv("COLUMNS", "2000")
	call(t, 0, "run", "job.veloq.yaml").prints("Over 40 devices, the share of idle is from ", "Far from the others: rank 27 (")
	page := call(t, 0, "run", "job.veloq.yaml", "--format", "html").prints("of 40 rows show the spread", "(median)").out
	if !strings.Contains(page, "rank 27 (outlier)") {
		t.Errorf("the chart does not mark the slow rank")
	}
}
