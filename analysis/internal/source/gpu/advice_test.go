package gpu

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/source/gpu/verbs"
)

// An expectedFinding has a finding's measure and gain, as an independent implementation rounded them. A gain of -1 is not known.
type expectedFinding struct{ measure, gain float64 }

// realFindings has, for each real trace, the findings that it clearly shows, and those so near their threshold that either answer will do.
// Every other finding is absent.
var realFindings = map[string]struct {
	present map[string]expectedFinding
	near    string
}{
	"a100-alexnet-critical-path": {map[string]expectedFinding{"warm-up": {91, 91}, "fp32-no-tensor-cores": {44, 0}}, "layout-conversion"},
	"a100-alexnet-sync":          {map[string]expectedFinding{"warm-up": {97, 97}, "fp32-no-tensor-cores": {44, 0}}, "layout-conversion"},
	"a100-cuda-graphs":           {map[string]expectedFinding{"misaligned-gemm": {55, 4.6}, "exposed-comm": {13, 13}}, "elementwise-chain"},
	"a100-ddp-nccl":              {map[string]expectedFinding{"launch-bound": {76, 72}, "layout-conversion": {13, 0}}, "host-section elementwise-chain"},
	"a100-event-sync":            {map[string]expectedFinding{"host-section": {88, -1}, "elementwise-chain": {-1, 0}}, ""},
	"a100-triton":                {map[string]expectedFinding{"host-section": {100, -1}}, ""},
	"b200-eager-stacks":          {map[string]expectedFinding{"launch-bound": {86, 75}, "profiler-overhead": {100, -1}}, "host-section"},
	"cpu-only-rank34":            {},
	"h100-bert-stacks": {map[string]expectedFinding{
		"launch-bound": {100, 92}, "misaligned-gemm": {13, 0}, "profiler-overhead": {100, -1},
	}, ""},
	"h100-qwen-stacks": {map[string]expectedFinding{"elementwise-chain": {55, 6.1}}, ""},
	"legacy-cats-small": {map[string]expectedFinding{
		"launch-bound": {91, 90}, "fp32-no-tensor-cores": {27, 0}, "elementwise-chain": {-1, 0},
	}, "input-bound"},
	"legacy-kernels-only":       {map[string]expectedFinding{"warm-up": {86, 86}}, ""},
	"mi210-gpu-only":            {map[string]expectedFinding{"launch-bound": {48, 11}, "layout-conversion": {15, 8.3}}, ""},
	"mi250-toy-train":           {map[string]expectedFinding{"warm-up": {70, 70}, "elementwise-chain": {-1, 0}}, ""},
	"mi300-bert-stacks":         {map[string]expectedFinding{"launch-bound": {99, 79}, "profiler-overhead": {99, -1}}, ""},
	"mi300-torch-compile":       {},
	"nccl-2-of-128-ranks/rank0": {map[string]expectedFinding{"host-section": {83, -1}, "misaligned-gemm": {17, 0}}, "launch-bound fp32-no-tensor-cores"},
	"nccl-2-of-128-ranks/rank1": {map[string]expectedFinding{"host-section": {83, -1}, "misaligned-gemm": {13, 0}}, ""},
	"sglang-prefill-stacks":     {},
	"v100-dlrm-8-ranks/rank0": {map[string]expectedFinding{
		"input-bound": {7.6, 7.6}, "launch-bound": {67, 45}, "host-sync": {14, 14}, "fp32-no-tensor-cores": {16, 0},
		"elementwise-chain": {27, 0.1}, "exposed-comm": {13, 13},
	}, "unfused-optimizer"},
	"v100-dlrm-8-ranks/rank1": {map[string]expectedFinding{
		"launch-bound": {52, 35}, "host-sync": {27, 27}, "fp32-no-tensor-cores": {16, 0}, "elementwise-chain": {27, 0.1}, "exposed-comm": {33, 33},
	}, "input-bound unfused-optimizer"},
	"v100-epoch-ns": {map[string]expectedFinding{"fp32-no-tensor-cores": {63, 40}}, "elementwise-chain"},
	"v100-resnet50-2021": {map[string]expectedFinding{
		"input-bound": {33, 33}, "fp32-no-tensor-cores": {67, 1.6}, "unfused-optimizer": {483, 7.2},
	}, "launch-bound pageable-copy elementwise-chain profiler-overhead"},
	"vllm-decode-graph": {},
}

func TestFindingsOfRealTraces(t *testing.T) {
	for name, want := range realFindings {
		t.Run(name, func(t *testing.T) {
			path := shared(t, "public/"+name)
			got := ask(t, path, "advise")
			measures, gains := got.figures("finding", "measure"), got.figures("finding", "gain_pct")
			certain := slices.DeleteFunc(slices.Sorted(maps.Keys(measures)), func(finding string) bool { return strings.Contains(want.near, finding) })
			equal(t, "the findings", strings.Join(certain, " "), strings.Join(slices.Sorted(maps.Keys(want.present)), " "))
			for finding, figures := range want.present {
				if figures.measure >= 0 {
					near(t, "the measure of "+finding, measures[finding], figures.measure, 1)
				}
				if figures.gain >= 0 {
					near(t, "the gain of "+finding, gains[finding], figures.gain, 0.6)
				}
			}
			checkRows(t, path, got)
		})
	}
}

// checkRows checks what must hold for all advice: its order, that each row's evidence is a query with rows,
// that its example is an event of the trace, and that what-if predicts the same gain.
func checkRows(t *testing.T, path string, got answer) {
	t.Helper()
	previous := 100.0
	for row := range got.Rows {
		finding := label(got.Cell(row, "finding"))
		outcome := try(t, at(path), "advise")
		evidence, ok := outcome.Drill(row)
		if shown := run(t, at(path), evidence.Verb, evidence.Args).Answer; !ok || shown.Error != nil || len(shown.Table.Rows) == 0 {
			t.Errorf("the evidence of %s, %s %v, shows nothing: %+v", finding, evidence.Verb, evidence.Args, shown.Error)
		}
		if id, ok := got.Cell(row, "row_id").(string); ok {
			equal(t, "the example of "+finding, run(t, at(path), "inspect", schema.Args{"ids": []string{id}}).Answer.Error, nil)
		}
		gain, predicted := got.Cell(row, "gain_pct").(float64)
		if !predicted {
			continue
		}
		if gain > previous {
			t.Errorf("%s gains %v%%, but comes after a finding that gains %v%%", finding, gain, previous)
		}
		previous = gain
		if replayed := ask(t, path, "what-if findings="+finding); len(replayed.Rows) == 1 {
			near(t, "what-if of "+finding, human.Float(replayed.Cell(0, "gain_pct")), gain, 0.01)
		}
	}
}

// cell returns one text of a finding's row, or "none".
func (a answer) cell(finding, column string) string {
	return label(a.Cell(slices.Index(a.lines("finding"), finding), column))
}

func (a answer) mentions(finding, column string, parts ...string) {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.cell(finding, column), part) {
			a.t.Errorf("%s of %s is %q, which lacks %q", column, finding, a.cell(finding, column), part)
		}
	}
}

// unanswered returns the capture option that each rule which could not be answered needs.
func (a answer) unanswered() map[string]string {
	var auxiliary struct {
		Unanswered []struct{ Finding, Capture string }
	}
	if text, err := json.Marshal(a.Auxiliary); err != nil || json.Unmarshal(text, &auxiliary) != nil {
		a.t.Fatalf("the auxiliary is no JSON: %v", err)
	}
	options := map[string]string{}
	for _, rule := range auxiliary.Unanswered {
		options[rule.Finding] = rule.Capture
	}
	return options
}

func TestCasesThatCatchAWrongRule(t *testing.T) {
	gain := func(name, keys string) float64 {
		return human.Float(ask(t, shared(t, "public/"+name), "what-if "+keys).Cell(0, "gain_pct"))
	}
	adviceOn := func(name string) answer { return ask(t, shared(t, "public/"+name), "advise") }

	t.Run("communication that runs while the host is the limit costs nothing", func(t *testing.T) {
		got := adviceOn("a100-ddp-nccl")
		equal(t, "exposed-comm", got.cell("exposed-comm", "finding"), "none")
		equal(t, "layout-conversion is critical", got.cell("layout-conversion", "critical"), "false")
		got.mentions("layout-conversion", "prediction", "present, but not on the critical path")
		equal(t, "the gain of both", gain("a100-ddp-nccl", "findings=exposed-comm,layout-conversion"), 0)
	})
	t.Run("the loader comes before mixed precision", func(t *testing.T) {
		got := adviceOn("v100-resnet50-2021")
		equal(t, "the headline", got.Headline, "input-bound · gain up to 33% · 3 more")
		got.mentions("input-bound", "prediction", "predicted", "at most 33%")
		got.mentions("fp32-no-tensor-cores", "prediction", "not on the critical path", "a third")
		if together := gain("v100-resnet50-2021", "findings=input-bound,fp32-no-tensor-cores"); together < 33.2 || together > 100 {
			t.Errorf("both together gain %v%%, which is less than the loader alone", together)
		}
	})
	t.Run("launches that wait for a full queue are not slow", func(t *testing.T) {
		adviceOn("v100-epoch-ns").has("finding", "fp32-no-tensor-cores")
		near(t, "the gain of a host twice as fast", gain("v100-epoch-ns", "whole-host; scale=0.5"), 0.6, 0.1)
	})
	t.Run("a sync that costs nothing is no finding", func(t *testing.T) {
		near(t, "its gain in Qwen", gain("h100-qwen-stacks", "findings=host-sync"), 0, 0.15)
		near(t, "its gain in BERT", gain("h100-bert-stacks", "findings=host-sync"), 0, 0.15)
	})
	t.Run("holes in graph replays make the trace incomplete", func(t *testing.T) {
		got := adviceOn("a100-cuda-graphs")
		equal(t, "the headline", got.Headline, "incomplete trace · exposed-comm · 1 more")
		equal(t, "the warning", slices.Contains(got.warningCodes(), "gpu.path-incomplete"), true)
		got.mentions("exposed-comm", "prediction", "not reliable")
		refuses(t, shared(t, "public/a100-cuda-graphs"), "advise expect=max(gain_pct) < 50%", "spec.expect-incomplete")
	})
	t.Run("copies and allocations at the start are warm-up", func(t *testing.T) {
		got := adviceOn("a100-alexnet-sync")
		got.has("finding critical", "warm-up true")
		equal(t, "allocator-churn says what it needs", strings.Contains(got.unanswered()["allocator-churn"], "schedule"), true)
	})
	t.Run("a trace with nothing to fix has an empty list", func(t *testing.T) {
		got := adviceOn("mi300-torch-compile")
		equal(t, "the headline", got.Headline, "no findings")
		equal(t, "the warnings", got.warningCodes(), nil)
		equal(t, "a budget", ask(t, shared(t, "public/mi300-torch-compile"), "advise expect=max(gain_pct) < 5%").Headline, "✓ no findings")
	})
}

func TestFindingsSayWhere(t *testing.T) {
	bert := ask(t, shared(t, "public/h100-bert-stacks"), "advise")
	bert.mentions("misaligned-gemm", "seen", "30522")
	bert.mentions("misaligned-gemm", "location", "aten::linear")
	ask(t, shared(t, "public/v100-dlrm-8-ranks/rank1"), "advise").mentions("host-sync", "seen", "aten::to", "aten::index", "aten::_index_put_impl_")
	ask(t, shared(t, "public/v100-resnet50-2021"), "advise").mentions("pageable-copy", "location", "aten::to in resnet50_profiler_api.py(44)")
}

func TestRanksShareOneRow(t *testing.T) {
	path := shared(t, "public/v100-dlrm-8-ranks")
	got := ask(t, path, "advise")
	findings := got.lines("finding")
	equal(t, "the number of distinct findings", len(slices.Compact(slices.Sorted(slices.Values(findings)))), len(findings))
	equal(t, "the ranks that are launch-bound", got.cell("launch-bound", "rank_count"), "8")
	got.mentions("straggler", "seen", "Rank 7", "begun to record later")
	got.mentions("exposed-comm", "prediction", "wait for rank 7")
	checkRows(t, path, got)

	one := ask(t, path, "advise rank=1")
	near(t, "the gain on rank 1", one.figures("finding", "gain_pct")["exposed-comm"], 33, 0.5)
	equal(t, "the straggler, seen from another rank", one.cell("straggler", "finding"), "none")
}

func TestStragglerIsCutToTheOthers(t *testing.T) {
	path := shared(t, "captured/ddp-straggler")
	got := ask(t, path, "advise")
	got.is("finding rank op", "straggler 1 load_batch")
	near(t, "the gain", got.figures("finding", "gain_pct")["straggler"], 100*(114.0-53)/114, 1)
	checkRows(t, path, got)
}

func TestReportsCanBeStored(t *testing.T) {
	opened := openTrace(t, shared(t, "public/v100-resnet50-2021")).(verbs.Opened).Trace
	reports, err := advise.FileReports(t.Context(), opened, opened.Files[0], trace.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	var stored []advise.Report
	text, err := json.Marshal(reports)
	if err != nil || json.Unmarshal(text, &stored) != nil || len(reports[0].Findings) == 0 {
		t.Fatalf("%v: %s", err, text)
	}
	equal(t, "the stored reports", stored, reports)
}
